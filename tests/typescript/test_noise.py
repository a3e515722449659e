import json
from functools import cache

import pytest

from tests.client.noise_checks import DRAWS, NoiseChecks
from tests.typescript.commands import run

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def sample(package):
    bundle = ["test/draw.ts", "--bundle", "--outfile=draw.js"]
    run(package / "node_modules/.bin/esbuild", *bundle, cwd=package)

    @cache
    def reports(**job):
        job |= {"low": 0, "high": 1, "count": DRAWS}
        return json.loads(run("node", "draw.js", json.dumps(job), cwd=package))

    return reports


class TestTypeScript(NoiseChecks):
    @pytest.fixture
    def draw(self, sample):
        return lambda mechanism, epsilon, outcome: sample(
            mechanism=mechanism, epsilon=epsilon, outcome=outcome
        )

    @pytest.fixture
    def draw_subsets(self, sample):
        names = "epsilon", "symbols", "size", "pair", "outcome"
        return lambda *case: sample(
            mechanism="subset-selection", **dict(zip(names, case, strict=True))
        )
