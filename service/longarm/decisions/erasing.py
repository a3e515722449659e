"""Erases a subject from their decisions. The outcomes, and what was learned from them, stay."""

from collections.abc import Collection, Sequence

from msgspec import structs

from longarm.decisions import counting
from longarm.decisions.held import digest_of
from longarm.decisions.ids import erased_form
from longarm.decisions.model import Decision, SeenRequest
from longarm.decisions.readers.learning import Learning
from longarm.decisions.storage import writing
from longarm.decisions.storage.workspaces import StoredWorkspace
from longarm.experiments.candidates import ArmSet, Candidates
from longarm.learners.offers import Arm


def stored_under(space: StoredWorkspace, subject: str) -> set[str]:
    """The ids under which a subject's rows may be stored.

    These are the given id, and any id that the subject had before a login, whichever kind of key
    reported that login.
    """
    return {subject, *(first_id for _, first_id in space.log.aliases([subject]))}


def erase_held(space: StoredWorkspace, ids: Collection[str]) -> None:
    """Delete the feedback that is waiting for an SDK's upload under these subject ids."""
    held = space.log.held([digest_of(one) for one in ids])
    space.rows.unsaved.released.update((one.awaited, one.digest) for one in held)


def erase_page(space: StoredWorkspace, subject: str) -> int:
    """Erase the subject from one page of their decisions, and return how many there were."""
    experiment, decisions = space.experiment, space.rows.track(space.log.page_of_subject(subject))
    if not decisions:
        return 0
    for reader in space.readers.store_all(space.transaction, will_change=True):
        if isinstance(reader, Learning):
            played = [one.candidates.arms[one.choice.index] for one in decisions]
            reader.forget([one.choice.context for one in decisions], played)
    brought = _strip_arms(space, decisions)
    anonymise(space, subject, decisions)
    writing.remove_unused_sets(space.transaction, experiment.log, brought)

    # A retried request must neither bring the subject back nor count twice.
    serials = [one.serial for one in decisions]
    space.rows.requests.clear()
    space.rows.add_requests(
        [
            SeenRequest(erased_form(experiment, one.request_id), one.public, one.serial, b"")
            for one in writing.remove_requests(space.transaction, experiment.log, serials)
        ]
    )
    experiment.state.has_erasures = True
    space.forget_stored_sets()
    return len(decisions)


def _strip_arms(space: StoredWorkspace, decisions: Sequence[Decision]) -> set[bytes]:
    """Remove the payloads and features of arms that came with the subject's requests.

    Returns the digests of the arm sets that the decisions referred to before.
    """
    configured, bare = space.experiment.catalog.active.digest, {}
    for one in decisions:
        one.choice.payload, arm_set = None, one.candidates.arm_set
        if arm_set.digest != configured and any(arm.features for arm in arm_set.arms):
            if arm_set.digest not in bare:
                bare[arm_set.digest] = ArmSet.of([Arm(arm.name) for arm in arm_set.arms])
            one.candidates = Candidates.of(bare[arm_set.digest], one.choice.selection)
            one.choice.arm_set = one.candidates.arm_set.digest
    writing.save_sets(space.transaction, space.experiment.log, bare.values())
    return set(bare)


def anonymise(space: StoredWorkspace, subject: str, decisions: Sequence[Decision]) -> None:
    """Remove the subject, the context and the caller's ids from some of a subject's decisions."""
    experiment, rows = space.experiment, space.rows
    writing.detach(space.transaction, experiment.log, [one.serial for one in decisions])
    counting.forget_subject(experiment, subject)
    for one in decisions:
        one.subject = one.choice.request_id = one.choice.context = None
        one.choice.erased = True
        if by_id := one.received.by_id:
            by_id = {erased_form(experiment, id_): values for id_, values in by_id.items()}
            one.received = structs.replace(one.received, by_id=by_id)
        rows.unsaved.changed[one.serial] = one
    writing.save_choices(space.transaction, experiment.log, decisions)
    rows.subjects[subject] = [one for one in rows.subjects.get(subject, ()) if one.subject]
    if not rows.subjects[subject]:
        del rows.subjects[subject]
    rows.older.pop(subject, None)
    rows.aliases.clear()
    rows.feedback_targets.clear()
