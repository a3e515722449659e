"""What a request costs, in bytes, and the limits on that."""

from collections.abc import Sequence

from longarm.common.errors import InvalidRequestError
from longarm.common.values import MIB, json_size
from longarm.decisions.questions import Slot
from longarm.decisions.schemas import ActRequest
from longarm.experiments.candidates import Catalog
from longarm.experiments.model import Experiment

_ROW = 1_000
"""What any decision costs, however little it holds."""
_MOST_STORED = 4 * MIB
_MOST_ANSWERED = 16 * MIB
_MOST_SCORED = 2_500
_SMALL_ANSWER = 2_000


class ActWeight:
    def __init__(self, request: ActRequest, slots: Sequence[Slot]) -> None:
        self._request, self._context = request, json_size(request.context)
        self._arms = request.arms and json_size([list(arm) for arm in request.arms])
        # Slots with features of their own are scored one by one.
        have_features = slots and any(slot.context is not request.context for slot in slots)
        self._scorings, self._size = len(slots) if have_features else 1, request.size
        if self._scorings * len(request.arms or ()) > _MOST_SCORED:
            raise InvalidRequestError(
                f"slots: where they have features, slots times actions may be {_MOST_SCORED:,}"
            )
        if self._context * self._size > _MOST_STORED:
            raise InvalidRequestError(
                "context: it is stored with each position and backup, in 4 MiB at most"
            )

    def of(self, experiment: Experiment | None) -> int:
        if experiment is None:
            return _ROW
        request, catalog = self._request, experiment.catalog
        arms = len(request.arms or catalog.active.arms)
        scoring = (self._arms or 0) + catalog.active.size + arms * self._context
        found = of_decision(experiment) if request.subject or request.request_id else 0
        stored = self._size * (_ROW + self._context + 16 * arms)
        return scoring * self._scorings * catalog.models + stored + found

    def of_answer(self, catalog: Catalog) -> int:
        """At the most, and without what the request itself brought."""
        request = self._request
        listed = self._size + (request.count is not None)
        return listed * catalog.payload_bytes + request.distribution * catalog.names_bytes


def of_decision(experiment: Experiment | None) -> int:
    """Of reading or writing one, and of learning from it."""
    return _ROW + experiment.traffic.heaviest if experiment else _ROW


class AnswerRoom:
    """What is left of the limit on one answer. A task that is run again takes no more of it."""

    def __init__(self) -> None:
        self._taken: dict[int, int] = {}

    def take(self, task: object, size: int) -> None:
        if size <= _SMALL_ANSWER:
            return
        self._taken.pop(id(task), None)
        if size + sum(self._taken.values()) > _MOST_ANSWERED:
            raise InvalidRequestError(
                "the answer could be over 16 MiB, with these arms' payloads or distributions; ask "
                "for fewer decisions at once"
            )
        self._taken[id(task)] = size
