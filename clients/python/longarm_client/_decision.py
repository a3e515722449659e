"""What `act` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from longarm_client._errors import LongarmError, unreadable


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The arm to play. A fallback decision has only its `arm`, `ranking` and `backups`."""

    arm: str
    decision_id: str | None = None
    payload: Any = field(default=None, hash=False)
    probability: float | None = None
    expires_at: datetime | None = None
    holdout: bool = False
    objective: str | None = None
    privacy: Mapping[str, Any] | None = field(default=None, hash=False)
    distribution: Mapping[str, float] | None = field(default=None, hash=False)
    """Every candidate's probability, if `act` was called with `distribution=True`."""
    ranking: list["Decision"] = field(default_factory=list, hash=False)
    """With `count`, a decision for each position. The first has this decision's arm."""
    backups: list["Decision"] = field(default_factory=list, hash=False)
    """With `backups`, the decisions to try if this arm fails, the best first."""

    @property
    def is_fallback(self) -> bool:
        return self.decision_id is None


_new, _set = object.__new__, object.__setattr__


def make_decision(
    arm: str,
    decision_id: str,
    payload: Any,
    probability: float,
    expires_at: datetime,
    holdout: bool,
    objective: str | None,
    privacy: Mapping[str, Any] | None = None,
    distribution: Mapping[str, float] | None = None,
) -> Decision:
    """Builds a `Decision` a few times faster than the frozen class's own constructor."""
    decision = _new(Decision)
    fields = {
        "arm": arm,
        "decision_id": decision_id,
        "payload": payload,
        "probability": probability,
        "expires_at": expires_at,
        "holdout": holdout,
        "objective": objective,
        "privacy": privacy,
        "distribution": distribution,
        "ranking": [],
        "backups": [],
    }
    _set(decision, "__dict__", fields)
    return decision


def from_answer(answer: Any) -> Decision | LongarmError:
    """The decision in an answer of `/act`."""
    try:
        get = answer.get
        decision = make_decision(
            answer["arm"],
            answer["decision_id"],
            get("payload"),
            answer["probability"],
            datetime.fromisoformat(answer["expires_at"]),
            get("holdout", False),
            get("objective"),
            get("privacy"),
            get("distribution"),
        )
        if ranking := get("ranking"):
            decision.ranking.extend(_beside(decision, ranking))
        if backups := get("backups"):
            decision.backups.extend(_beside(decision, backups))
    except (AttributeError, KeyError, TypeError, ValueError):
        return unreadable("a decision")
    return decision


def from_fallback(arms: Sequence[str], count: int | None, backups: int | None) -> Decision:
    each, shown = [Decision(arm=arm) for arm in arms], count or 1
    ranking = each[:count] if count else []
    return Decision(arm=arms[0], ranking=ranking, backups=each[shown : shown + (backups or 0)])


def _beside(first: Decision, answers: list[Any]) -> list[Decision]:
    assert first.expires_at
    shared = first.expires_at, first.holdout, first.objective, first.privacy
    return [
        make_decision(
            one["arm"], one["decision_id"], one.get("payload"), one["probability"], *shared
        )
        for one in answers
    ]
