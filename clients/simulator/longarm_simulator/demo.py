"""What `longarm demo` plays."""

from dataclasses import dataclass

from longarm_simulator.contenders import DEFAULT_LEARNERS
from longarm_simulator.environments.base import Scenario
from longarm_simulator.environments.catalogue import SCENARIOS
from longarm_simulator.run_settings import RunSettings


@dataclass(frozen=True)
class DemoRun:
    scenario: Scenario
    learners: tuple[str, ...]
    plan: RunSettings
    note: str


DEMO_RUNS = (
    DemoRun(
        SCENARIOS["polluted-revenue"],
        DEFAULT_LEARNERS,
        RunSettings(rounds=5_000, batch=50),
        "thompson is a plain bandit, and takes the fake orders for real ones. auto, Longarm's "
        "default, is told that 1% of the reports may be false, but not which.",
    ),
    DemoRun(
        SCENARIOS["reminders"],
        ("auto",),
        RunSettings(rounds=8_000, batch=200, privacy={"epsilon": 4.0, "low": 0.0, "high": 1.0}),
        "Each device picks its own reminder. The server never sees an age, a condition, a reminder "
        "or an answer, only one randomised report, and still learns what suits whom. The best "
        "single reminder would have 0.75 of uniform play's regret.",
    ),
)
