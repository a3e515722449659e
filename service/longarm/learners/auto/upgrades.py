"""Converts the states that earlier versions of `auto` stored."""

from longarm.learners.base import State


def from_version_1(state: State) -> State:
    """Only names differ."""
    state = _renamed(state, ruler="scaler", roster="arms")
    arms = _renamed(state["arms"], body="clipped", account="forced_pulls", stranger="new_arm_prior")
    arms["population"] = _renamed(arms["population"], entry_debt="new_arm_pulls")
    return state | {"arms": arms, "context": _renamed(state["context"], scouts="trackers")}


def _renamed(state: State, **names: str) -> State:
    return {names.get(name, name): value for name, value in state.items()}
