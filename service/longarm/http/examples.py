"""The example bodies that the OpenAPI docs offer."""

from typing import Any

_ACT = {"experiment": "checkout", "context": {"country": "DE"}, "request_id": "r-17"}
_FEEDBACK = {"experiment": "checkout", "request_id": "r-17", "reward": 12.5}


def _offering(**bodies: Any) -> dict[str, Any]:
    examples = {name: {"value": body} for name, body in bodies.items()}
    return {"requestBody": {"content": {"application/json": {"examples": examples}}}}


CREATE = _offering(
    simple={"arms": ["control", "bold"]},
    revenue={
        "arms": ["control", {"name": "bold", "payload": {"colour": "red"}}],
        "feedback": {"window_seconds": 3600, "default": 0, "combine": "sum"},
        "holdout": {"arm": "control", "share": 0.1},
    },
    latency={
        "arms": ["east", "west"],
        "objective": "loss",
        "learner": {"kind": "ftpl", "horizon": 20000, "moment": 1.5, "scale": 300},
    },
)
PATCH = _offering(
    add_an_arm={"arms": ["quiet"]},
    pause_an_arm={"arms": [{"name": "bold", "status": "paused"}]},
    pause_on_one_arm={"paused_on": "control"},
)
ACT = _offering(with_context=_ACT, simple={"experiment": "checkout"})
ACT_BATCH = _offering(two={"requests": [{"experiment": "checkout"}, _ACT]})
FEEDBACK = _offering(
    by_request_id=_FEEDBACK, by_decision_id={"decision_id": "from the answer", "reward": 12.5}
)
FEEDBACK_BATCH = _offering(one={"requests": [_FEEDBACK]})
