"""A `Bandit` with a simulated clock, and visitors who arrive in batches."""

from random import Random

from longarm import Bandit
from tests.support.seeds import shifted

START = 1_767_225_600  # 2026-01-01
DAY = 86_400


class Shop:
    def __init__(self, seed=0, **settings):
        """Two arms and an even split, unless the settings say otherwise."""
        seed = shifted(seed)
        usual = {"learner": {"kind": "uniform"}} | (
            {} if "factors" in settings else {"arms": ["a", "b"]}
        )
        self.now, self.draw, self.made = START, Random(seed), 0
        self.decisions = []
        self.key = settings.get("objective", "reward")
        self.bandit = Bandit(clock=lambda: self.now, seed=seed, **usual | settings)

    def play(self, count, outcome, request=lambda number: {}, batch=100, seconds=10):
        """`outcome(decision, request)` returns a number, a feedback's fields, or None for none."""
        decisions = []
        for _ in range(count // batch):
            requests = [request(self.made + at) for at in range(batch)]
            made = self.bandit.act_batch(requests)
            told = [(one, outcome(one, asked)) for one, asked in zip(made, requests, strict=True)]
            self.report_on((one, value) for one, value in told if value is not None)
            self.made, self.now = self.made + batch, self.now + seconds
            decisions += made
        self.decisions += decisions
        return decisions

    def report_on(self, outcomes):
        statuses = self.bandit.feedback_batch(
            {"decision": one} | (value if isinstance(value, dict) else {self.key: value})
            for one, value in outcomes
        )
        assert set(statuses) <= {"accepted"}

    def normal(self, deviation=1, **means):
        return lambda decision, _: self.draw.gauss(means[decision.arm], deviation)

    def clicks(self, **rates):
        return lambda decision, _: float(self.draw.random() < rates[decision.arm])

    def report(self, **options):
        return self.bandit.report(**options)

    def arms(self, **options):
        return {arm["name"]: arm for arm in self.report(**options)["arms"]}

    def warned(self):
        return [(one["code"], one["arm"]) for one in self.report()["warnings"]]


def width(interval):
    return interval["high"] - interval["low"]


def holds(interval, value):
    return interval["low"] <= value <= interval["high"]
