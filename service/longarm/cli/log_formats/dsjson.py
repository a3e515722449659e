"""DSJSON: the log format of Azure Personalizer and Vowpal Wabbit, which Longarm also writes."""

from collections.abc import Iterator
from typing import Any

from longarm.adapters.personalizer.features import merged
from longarm.cli.errors import CommandError
from longarm.cli.log_formats.base import Columns, HistoryFile, HistoryRecord
from longarm.common.values import ids_as_text
from longarm.experiments.settings import Objective
from longarm_table_reader import File
from longarm_table_reader.errors import quoted

MARKS = "_label_cost", "_outcomes"

_KEYS = [*MARKS, "_label_probability", "_labelIndex", "_skipLearn", "_longarm", "a", "c", "p"]
_KEYS += ["_original_label_cost", "pdrop"]
_READ = frozenset(["_multi", "_slots", "_tag", "_inc"])
"""The keys beginning with _ that are read. The others are left out, with a note."""
_MOST_NOTED = 10


class DsjsonHistory(HistoryFile):
    def __init__(
        self, file: File, columns: Columns, names: list[str], objective: Objective | None
    ) -> None:
        if columns.names() != list(columns.choices):
            raise CommandError("a DSJSON log takes no column options")
        super().__init__(file, columns)
        self._wanted = [*(key for key in _KEYS if key in names), *columns.choices]
        own = next(file.rows(self._wanted)).cells.get("_longarm")
        self.objective = "reward" if objective is None else objective
        if isinstance(own, dict):
            self.objective = "loss" if "loss" in own else "reward"

    def records(self) -> Iterator[HistoryRecord]:
        for row in self.file.rows(self._wanted):
            try:
                is_apprentice = _is_apprentice(row.cells)
                decisions = list(self._decisions(row.cells))
            except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
                cause = "it is not DSJSON: `c._multi` must list the actions that the others number"
                raise row.error(None, cause) from None
            if is_apprentice:
                raise row.error(
                    None,
                    "it is from Apprentice mode, where only the baseline was shown and the other "
                    "actions' costs are not real; leave out all the lines from that mode's time",
                )
            for fields in decisions:
                place = fields.pop("order", None) or self._next_place(row)
                yield HistoryRecord(row, self._checked(row, fields | {"row": place}))

    def _decisions(self, line: dict[str, Any]) -> Iterator[dict[str, Any]]:
        own = {k: v for k, v in (line.get("_longarm") or {}).items() if k != self.objective}
        if not line.get("c"):
            self.left_out["not a decision"] += 1
            return
        if line.get("_skipLearn") and not own:
            self.left_out["not to be learned"] += 1
            return
        shared = line["c"]
        actions = [_action(number, one) for number, one in enumerate(shared["_multi"], 1)]
        self._note_unused(line)
        for cost, places, probabilities, played, more in _labels(line):
            if cost is None:
                self.left_out["without an outcome"] += 1
                continue
            if min(places) < 0:
                raise ValueError
            offer = _offer(actions, places, probabilities, played)
            yield (
                {
                    "arm": actions[played]["name"],
                    "outcome": cost if self.objective == "loss" else 0.0 - cost,
                    "probability": offer[played],
                    "context": _features(shared, "FromUrl", "context"),
                    "arms": [actions[place] for place in offer],
                    "probabilities": list(offer.values()),
                }
                | more
                | own
            )

    def _note_unused(self, line: dict[str, Any]) -> None:
        source, slots = self.file.source, line["c"].get("_slots") or ()
        if line.get("pdrop"):
            source.note("`pdrop` says that some events were not logged; each line counts once")
        if any(not key.startswith("_") for slot in slots for key in slot):
            source.note("left out the features of `_slots`, such as `sj`")
        for key in () if line.get("_longarm") else _instructions(line["c"]):
            if key not in _READ and len(source.notes) < _MOST_NOTED:
                source.note(f"left out {quoted(key)}, since its name begins with _")


def _instructions(value: Any) -> Iterator[str]:
    """The keys that begin with _, at any depth."""
    if isinstance(value, dict):
        yield from (key for key in value if key.startswith("_"))
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        if isinstance(item, dict | list):
            yield from _instructions(item)


def _is_apprentice(line: dict[str, Any]) -> bool:
    """In Apprentice mode, a cost says whether the model chose the baseline, and not
    what happened.
    """
    labels = [line, *(line.get("_outcomes") or ())]
    return any(
        one.get("_original_label_cost") not in (None, one.get("_label_cost")) for one in labels
    )


def _offer(
    actions: list[dict[str, Any]], places: list[int], probabilities: list[float], played: int
) -> dict[int, float]:
    """Each candidate's probability, by index. An action that is listed twice gets the
    sum of both.
    """
    place_of = {actions[played]["name"]: played}
    offer: dict[int, float] = {}
    for place, probability in sorted(zip(places, probabilities, strict=True)):
        first = place_of.setdefault(actions[place]["name"], place)
        offer[first] = min(offer.get(first, 0) + probability, 1) if first in offer else probability
    return offer


def _labels(line: dict[str, Any]) -> Iterator[tuple[Any, list[int], list[float], int, Any]]:
    """Yield each decision's cost, candidate indexes, probabilities, played index and
    extra fields.
    """
    if not line.get("_outcomes"):
        first_number = 0 if 0 in line["a"] else 1
        places = [number - first_number for number in line["a"]]
        played = places[0] if line.get("_labelIndex") is None else line["_labelIndex"]
        yield line.get("_label_cost"), places, line["p"], played, {}
        return
    # Slots count actions from 0.
    slots = line["c"].get("_slots") or []
    for at, slot in enumerate(line["_outcomes"]):
        has_own_arms = at < len(slots) and "_inc" in slots[at]
        learned = {"in_order": False, "ranked": True, "has_slot": has_own_arms}
        more = {"position": at + 1, "learned": learned}
        yield slot.get("_label_cost"), slot["_a"], slot["_p"], slot["_a"][0], more


def _action(number: int, action: dict[str, Any]) -> dict[str, Any]:
    """Read an action as an arm. In a log of Vowpal Wabbit's, its only name may be its number."""
    identity = action["i"] if isinstance(action.get("i"), dict) and "id" in action["i"] else {}
    rest = {key: value for key, value in action.items() if value is not identity}
    name = action.get("_tag") or identity.get("id") or number
    return {"name": str(name), "features": _features(rest, "j", "features")}


def _features(namespaces: dict[str, Any], personalizers: str, longarms: str) -> Any:
    """The features as `/act`, or the Personalizer routes, would have received them."""
    rest = {key: value for key, value in namespaces.items() if not key.startswith("_")}
    if list(rest) == [longarms] and isinstance(rest[longarms], dict | list):
        return rest[longarms]
    listed = rest.pop(personalizers) if isinstance(rest.get(personalizers), list) else []
    return merged(ids_as_text([*listed, rest]))
