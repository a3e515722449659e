"""What `act` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from longarm_client._errors import unreadable


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The arm to play. A fallback decision has only its `arm`, `ranking` and `backups`."""

    arm: str
    decision_id: str | None = None
    payload: Any = None
    probability: float | None = None
    expires_at: datetime | None = None
    holdout: bool = False
    objective: str | None = None
    privacy: Mapping[str, Any] | None = None
    distribution: Mapping[str, float] | None = field(default=None, hash=False)
    """Every candidate's chance, where `act` asked for it."""
    ranking: list["Decision"] = field(default_factory=list, hash=False)
    """With `count`, a decision for each position. The first is this one."""
    backups: list["Decision"] = field(default_factory=list, hash=False)
    """With `backups`, what to try if this arm fails, the best first."""

    @property
    def is_fallback(self) -> bool:
        return self.decision_id is None

    @classmethod
    def _from_answer(cls, answer: Any, **more: Any) -> Self:
        try:
            shared = {name: answer.get(name) for name in ("objective", "privacy")}
            shared["holdout"] = answer.get("holdout", False)
            shared["expires_at"] = datetime.fromisoformat(answer["expires_at"])
            ranking, backups = (
                [Decision(**_own(each), **shared) for each in answer.get(name) or ()]
                for name in ("ranking", "backups")
            )
            own = _own(answer) | {"distribution": answer.get("distribution")}
            return cls(**own, **shared, ranking=ranking, backups=backups, **more)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise unreadable("a decision") from None

    @classmethod
    def _from_fallback(cls, arms: Sequence[str], count: int | None, backups: int | None) -> Self:
        each, shown = [Decision(arm=arm) for arm in arms], count or 1
        ranking = each[:count] if count else []
        return cls(arm=arms[0], ranking=ranking, backups=each[shown : shown + (backups or 0)])


def _own(answer: Any) -> dict[str, Any]:
    required = {name: answer[name] for name in ("arm", "decision_id", "probability")}
    return required | {"payload": answer.get("payload")}
