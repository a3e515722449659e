"""Finds the decisions that feedback and activations refer to."""

from collections.abc import Sequence

from longarm.common.instants import Instant, from_datetime
from longarm.decisions import subjects
from longarm.decisions.model import Decision
from longarm.decisions.preparing import Reference
from longarm.decisions.retries import load_requests, seen_request
from longarm.decisions.workspace import Workspace


def happened_at(space: Workspace, reference: Reference) -> Instant:
    """When the event happened. A time slightly in the future is put down to clock skew."""
    if time := reference.get("at"):
        return min(from_datetime(time), space.now)
    return space.now - reference.get("age", 0)


def find_decisions(space: Workspace, references: Sequence[Reference]) -> list[Decision | None]:
    """The decision that each reference names, or None. All rows are loaded at once."""
    rows, bounded = space.rows, len(references) > 1
    ids = [one.get("parsed_id") for one in references]
    rows.load([id_[2] for id_ in ids if id_], bounded)
    if None in ids:
        _load_others(space, [one for one in references if "parsed_id" not in one], bounded)

    found: list[Decision | None] = []
    log, name, decisions = space.experiment.log, space.experiment.name, rows.decisions
    for reference, id_ in zip(references, ids, strict=True):
        if reference.get("log", log) != log or (reference.get("experiment") or name) != name:
            found.append(None)
        elif id_:
            decision = decisions.get(id_[2])
            found.append(decision if decision and decision.choice.token == id_[3] else None)
        elif subject := reference.get("subject"):
            [first_id] = subjects.first_ids(space, [subject], public=False)
            is_dated = "age" in reference or reference.get("at")
            at = happened_at(space, reference) if is_dated else None
            found.append(subjects.served_last(space, first_id, at))
        else:
            found.append(_of_request(space, reference))
    return found


def _load_others(space: Workspace, references: Sequence[Reference], bounded: bool) -> None:
    ids = [id_ for one in references if (id_ := one.get("decision_id") or one.get("request_id"))]
    if ids:
        load_requests(space, ids, bounded)
    if named := [subject for one in references if (subject := one.get("subject"))]:
        subjects.load_subjects(space, named, False, bounded)


def _of_request(space: Workspace, reference: Reference) -> Decision | None:
    """Find a decision by an id that an SDK made, or by a `request_id`.

    An SDK's id still works after an erasure, as any `decision_id` does. A `request_id` does not.
    """
    requests = space.rows.requests
    if local_id := reference.get("decision_id"):
        seen = seen_request(space, local_id, False) or seen_request(space, local_id, True)
    else:
        request_id = reference.get("request_id") or ""
        seen = requests.get((request_id, False)) or requests.get((request_id, True))
    return space.rows.decisions.get(seen.serial) if seen else None
