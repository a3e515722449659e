"""What an experiment's recent requests had, which decides whether a change would make them fail."""

from longarm.common.instants import SECOND, Instant
from longarm.experiments.model import Experiment
from longarm.experiments.state import State

_RECENT_REQUESTS = 100
_POLICY_IN_USE = 2 * 3_600 * SECOND
"""The time of the last request for a policy is only kept to within an hour."""


def brought_arms(experiment: Experiment, now: Instant) -> list[str]:
    """The arms that have been played, if all recent requests brought their own. Otherwise none."""
    state = experiment.state
    if not _all_recent(state.requests_with_arms, state, now):
        return []
    return [arm for arm in experiment.traffic.by_arm if arm not in state.removed]


def all_have_baselines(state: State, now: Instant) -> bool:
    """True before the first request."""
    return _all_recent(state.requests_with_baseline, state, now)


def _all_recent(in_a_row: int, state: State, now: Instant) -> bool:
    # An SDK that decides locally uses the configured arms, and has no baseline.
    is_local = now < state.local.published_at + _POLICY_IN_USE
    return in_a_row >= min(_RECENT_REQUESTS, state.draws) and not is_local
