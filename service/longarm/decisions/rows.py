"""The rows of one experiment's log that are in memory, and the changes to them.

The service keeps the rows for one transaction, and reads missing ones from its database. A `Bandit`
has no database, and keeps all its rows here.
"""

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter

from msgspec import Struct

from longarm.common.instants import Instant
from longarm.decisions.model import Decision, HeldFeedback, OutcomeChange, SeenRequest, Status

NEWEST_OF_SUBJECT = 10
"""How many of a subject's latest requests are searched for a decision that still holds."""

AliasKey = tuple[str, bool]
"""The id that a subject got at a login, and whether a `client` key reported the login."""

_serial = attrgetter("serial")


class LogSource:
    """Supplies the rows that are not in memory. This base class, which `Bandit` uses, has none.

    With `bounded`, a method raises `TooLargeError` instead of reading many megabytes.
    """

    def by_serials(self, serials: Collection[int], bounded: bool) -> Sequence[Decision]:
        return ()

    def of_subjects(self, subjects: Collection[str], bounded: bool) -> Sequence[Decision]:
        """For each subject, the first decision of each of their latest requests."""
        return ()

    def of_subject_until(self, subject: str, time: Instant) -> Sequence[Decision]:
        """Like `of_subjects`, among the decisions that had been made by `time`."""
        return ()

    def requests(self, ids: Collection[str]) -> Iterable[SeenRequest]:
        return ()

    def aliases(self, ids: Collection[str]) -> Iterable[tuple[AliasKey, str]]:
        return ()

    def feedback_targets(self, digests: Collection[bytes]) -> Iterable[tuple[bytes, int]]:
        return ()

    def held(self, awaited: Collection[bytes]) -> Iterable[HeldFeedback]:
        return ()


class Unsaved(Struct):
    """The changes to a `LogCache` that have not been written yet."""

    new: list[Decision] = []
    changed: dict[int, Decision] = {}
    statuses: list[Status] = []
    """The statuses that decisions have moved to, for the Prometheus counters."""
    outcome_changes: list[OutcomeChange] = []
    requests: list[SeenRequest] = []
    aliases: dict[AliasKey, str] = {}
    feedback_targets: dict[bytes, int] = {}
    held: dict[tuple[bytes, bytes], HeldFeedback] = {}
    released: set[tuple[bytes, bytes]] = set()


class LogCache:
    """The rows in memory. Each `load` method fetches all the missing rows with one query."""

    def __init__(self, source: LogSource) -> None:
        self.source = source
        self.unsaved = Unsaved()
        self.decisions: dict[int, Decision] = {}
        self.subjects: dict[str, list[Decision]] = {}
        """The first decision of each of a subject's latest requests, the newest first."""
        self.older: dict[str, list[Decision]] = {}
        """The decisions that newer ones have displaced from `subjects`, the oldest first."""
        self.requests: dict[tuple[str, bool], SeenRequest] = {}
        self.aliases: dict[AliasKey, str] = {}
        """For each subject who got a new id, their first id, under which their decisions are
        stored.
        """
        self.feedback_targets: dict[bytes, int] = {}
        """By a digest of a subject and a `feedback_id`, the serial of the decision that got it."""

    def load(self, serials: Iterable[int], bounded: bool = False) -> None:
        """Load these decisions, and any decisions that they stand in for."""
        if missing := set(serials).difference(self.decisions):
            self.track(self.source.by_serials(missing, bounded), bounded)

    def load_subjects(self, subjects: Iterable[str], bounded: bool = False) -> None:
        if missing := set(subjects).difference(self.subjects):
            found = self.track(self.source.of_subjects(missing, bounded), bounded)
            self.subjects.update({subject: [] for subject in missing})
            for decision in sorted(found, key=_serial, reverse=True):
                self.subjects[str(decision.subject)].append(decision)

    def load_requests(self, ids: Collection[str], bounded: bool = False) -> None:
        """Load the requests with these ids, and their decisions."""
        found = self.source.requests(ids)
        known = [self.requests.setdefault((one.request_id, one.public), one) for one in found]
        self.load(map(_serial, known), bounded)

    def load_aliases(self, ids: Collection[str]) -> None:
        self.aliases.update(self.source.aliases(ids))

    def load_feedback_targets(self, digests: Collection[bytes], bounded: bool = False) -> None:
        """Load these entries of `feedback_targets`, and their decisions."""
        self.feedback_targets.update(found := dict(self.source.feedback_targets(digests)))
        self.load(found.values(), bounded)

    def of_subject_until(self, subject: str, time: Instant) -> list[Decision]:
        """Like `subjects[subject]`, as it was at an earlier time. The subject must be loaded."""
        newest = self.subjects[subject]
        found = [one for one in newest if one.shown_at <= time]
        if found or len(newest) < NEWEST_OF_SUBJECT:
            return found
        older = [one for one in self.older.get(subject, ()) if one.shown_at <= time]
        return older[-NEWEST_OF_SUBJECT:] or self.track(self.source.of_subject_until(subject, time))

    def track(self, read: Sequence[Decision], bounded: bool = False) -> list[Decision]:
        """Cache decisions that were just read, and return the cache's copy of each.

        A copy that was cached before wins, since it may have changes that are not stored yet.
        """
        keep = self.decisions.setdefault
        if own := [one.choice.stands_for for one in read if one.choice.stands_for]:
            self.load(own, bounded)
        return [keep(one.serial, one) for one in read]

    def group(self, decision: Decision) -> list[Decision]:
        """The decisions of the same request, in order, less any that retention has deleted."""
        if not decision.choice.group:
            return [decision]
        self.load(serials := decision.group_serials)
        return [self.decisions[serial] for serial in serials if serial in self.decisions]

    def add(self, made: Sequence[Decision]) -> None:
        """Add new decisions. Their subjects must be loaded."""
        self.decisions.update(zip(map(_serial, made), made, strict=True))
        self.unsaved.new += made
        for one in made:
            if one.subject is not None and not one.position:
                newest = self.subjects[one.subject]
                self.subjects[one.subject] = [one, *newest[: NEWEST_OF_SUBJECT - 1]]
                if len(newest) == NEWEST_OF_SUBJECT:
                    self.older.setdefault(one.subject, []).append(newest[-1])

    def add_requests(self, requests: Sequence[SeenRequest]) -> None:
        self.requests.update({(one.request_id, one.public): one for one in requests})
        self.unsaved.requests += requests

    def take_unsaved(self) -> Unsaved:
        unsaved, self.unsaved = self.unsaved, Unsaved()
        return unsaved
