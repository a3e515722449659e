"""The rows of one experiment's log that are in memory, and those of them that have changed.

The service keeps these for the length of a transaction, and reads what is missing from its
database. A `Bandit` keeps them for good, and has nothing behind them.
"""

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter

from msgspec import Struct

from longarm.common.instants import Instant
from longarm.decisions.model import Decision, HeldFeedback, OutcomeChange, SeenRequest, Status

NEWEST_OF_SUBJECT = 10
"""How many of a subject's groups of decisions are searched for one that is still theirs."""

AliasKey = tuple[str, bool]
"""The id that a subject got at a login, and whether a `client` key said so."""

_serial = attrgetter("serial")


class LogSource:
    """Where the rows are that are not in memory. This one has none.

    With `bounded`, a source raises `TooLargeError` in place of reading many megabytes.
    """

    def by_serials(self, serials: Collection[int], bounded: bool) -> Sequence[Decision]:
        return ()

    def of_subjects(self, subjects: Collection[str], bounded: bool) -> Sequence[Decision]:
        """Of each, the first decisions of their newest groups."""
        return ()

    def of_subject_until(self, subject: str, time: Instant) -> Sequence[Decision]:
        """Likewise, of those that were made by then."""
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
    new: list[Decision] = []
    changed: dict[int, Decision] = {}
    statuses: list[Status] = []
    """Those that decisions have moved to, for the process's own figures."""
    outcome_changes: list[OutcomeChange] = []
    requests: list[SeenRequest] = []
    aliases: dict[AliasKey, str] = {}
    feedback_targets: dict[bytes, int] = {}
    held: dict[tuple[bytes, bytes], HeldFeedback] = {}
    released: set[tuple[bytes, bytes]] = set()


class LogCache:
    """Each `load` method reads a whole column's worth at once, and only what is not yet known."""

    def __init__(self, source: LogSource) -> None:
        self.source = source
        self.unsaved = Unsaved()
        self.decisions: dict[int, Decision] = {}
        self.subjects: dict[str, list[Decision]] = {}
        """The first decisions of a subject's newest groups, the newest first."""
        self.older: dict[str, list[Decision]] = {}
        """Those that have made room there, the oldest first."""
        self.requests: dict[tuple[str, bool], SeenRequest] = {}
        self.aliases: dict[AliasKey, str] = {}
        """The first id of each subject who got another. Their decisions are stored under that."""
        self.feedback_targets: dict[bytes, int] = {}
        """By a digest of a subject and a `feedback_id`, the decision which that report went to."""

    def load(self, serials: Iterable[int], bounded: bool = False) -> None:
        """With the decisions that they stand in for."""
        if missing := set(serials).difference(self.decisions):
            self.track(self.source.by_serials(missing, bounded), bounded)

    def load_subjects(self, subjects: Iterable[str], bounded: bool = False) -> None:
        if missing := set(subjects).difference(self.subjects):
            found = self.track(self.source.of_subjects(missing, bounded), bounded)
            self.subjects.update({subject: [] for subject in missing})
            for decision in sorted(found, key=_serial, reverse=True):
                self.subjects[str(decision.subject)].append(decision)

    def load_requests(self, ids: Collection[str], bounded: bool = False) -> None:
        """With their decisions."""
        found = self.source.requests(ids)
        known = [self.requests.setdefault((one.request_id, one.public), one) for one in found]
        self.load(map(_serial, known), bounded)

    def load_aliases(self, ids: Collection[str]) -> None:
        self.aliases.update(self.source.aliases(ids))

    def load_feedback_targets(self, digests: Collection[bytes], bounded: bool = False) -> None:
        """With their decisions."""
        self.feedback_targets.update(found := dict(self.source.feedback_targets(digests)))
        self.load(found.values(), bounded)

    def of_subject_until(self, subject: str, time: Instant) -> list[Decision]:
        """Like `subjects`, as of an earlier time. The subject has been loaded."""
        newest = self.subjects[subject]
        found = [one for one in newest if one.shown_at <= time]
        if found or len(newest) < NEWEST_OF_SUBJECT:
            return found
        older = [one for one in self.older.get(subject, ()) if one.shown_at <= time]
        return older[-NEWEST_OF_SUBJECT:] or self.track(self.source.of_subject_until(subject, time))

    def track(self, read: Sequence[Decision], bounded: bool = False) -> list[Decision]:
        """The one copy of each, which may have changed since it was stored."""
        keep = self.decisions.setdefault
        if own := [one.choice.stands_for for one in read if one.choice.stands_for]:
            self.load(own, bounded)
        return [keep(one.serial, one) for one in read]

    def group(self, decision: Decision) -> list[Decision]:
        """Those that were made with it, in order, less any that retention has deleted."""
        if not decision.choice.group:
            return [decision]
        self.load(serials := decision.group_serials)
        return [self.decisions[serial] for serial in serials if serial in self.decisions]

    def add(self, made: Sequence[Decision]) -> None:
        """Their subjects have been loaded."""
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
