import random

import pytest

from tests.support.api import serving
from tests.support.experiments import ARMS_WITH_VECTORS, every_learner


class Player:
    """Always leaves some decisions pending. Arm "a" only ever wins, and "b" only ever loses."""

    def __init__(self, api, learner):
        self.name = api.create(
            arms=ARMS_WITH_VECTORS, learner=learner, holdout={"arm": "a", "share": 0.1}, seed=5
        )
        self.choices, self._pending, self._draw = [], [], random.Random(0)

    def play(self, api, rounds):
        for turn in range(rounds // 50):
            made = api.act_many(self.name, 50, context={"turn": turn % 3})
            self.choices += [(one["arm"], one["probability"], one["holdout"]) for one in made]
            api.batch("/feedback", [self._report(one) for one in self._pending[::-1]])
            self._pending = made

    def finish(self, api):
        """While feedback is outstanding, a report depends on how long it has taken."""
        api.batch("/feedback", [self._report(one) for one in self._pending])

    def _report(self, decision):
        reward = {"a": 1, "b": 0, "c": self._draw.paretovariate(1.5) - 2}[decision["arm"]]
        return {"decision_id": decision["decision_id"], "reward": reward}


@pytest.mark.thorough
def test_a_killed_experiment_makes_the_same_choices_as_its_twin(database_url):
    with serving(database_url) as api:
        pairs = [(Player(api, learner), Player(api, learner)) for learner in every_learner()]
        for twin, killed in pairs:
            twin.play(api, 500)
            twin.play(api, 100)
            killed.play(api, 500)
        api.server.process.kill()

    # A new interpreter orders its sets differently, which must not change any choice.
    with serving(database_url, forked=False) as api:
        for twin, killed in pairs:
            killed.play(api, 100)
            assert killed.choices == twin.choices
            for player in (twin, killed):
                player.finish(api)
            reports = api.report(killed.name), api.report(twin.name)
            for report in reports:
                # These give times of day, and the twins were played one after the other.
                for field in ("since", "until", "sentence"):
                    del report["verdict"][field]
            assert reports[0] == reports[1]
