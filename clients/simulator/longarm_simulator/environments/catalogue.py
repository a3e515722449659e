"""Every built-in scenario, by name."""

from collections.abc import Mapping

from longarm_simulator.environments import (
    adversarial,
    awkward,
    contaminated,
    contextual,
    factors,
    heavy_tailed,
    linear,
    patients,
    rankings,
    tame,
)
from longarm_simulator.environments.base import Scenario

_FAMILIES = (
    *(tame, heavy_tailed, contaminated, adversarial, awkward),
    *(linear, contextual, rankings, factors, patients),
)

SCENARIOS: Mapping[str, Scenario] = {
    scenario.name: scenario for family in _FAMILIES for scenario in family.SCENARIOS
}
