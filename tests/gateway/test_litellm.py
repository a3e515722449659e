"""A real LiteLLM router, with mock providers. `benchmarks.gateway --proxy` runs the proxy."""

import json
import re
import subprocess
from collections import Counter

import pytest

from benchmarks.gateway import processes
from benchmarks.gateway.providers import GOOD, providers
from benchmarks.gateway.run import LIMIT, PROMPT, run
from tests.support.api import eventually
from tests.support.requirements import require

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def python():
    require((found := processes.ENVIRONMENT / "bin" / "python").exists(), "LiteLLM")
    return found


@pytest.fixture(scope="module")
def result(python, tmp_path_factory):
    return run(processes.router, tmp_path_factory.mktemp("router"), calls=1000, seed=0)


def test_it_learns_the_better_models_within_the_budget(result):
    """An even split spends 1.08 of the limit and gets 0.67; the medium model alone, 0.74."""
    late = [text == GOOD for text, _ in result.answers[-500:]]
    assert sum(late) / len(late) > 0.7
    assert result.report["arms"][0]["share"] < 0.2
    assert result.spend == pytest.approx(result.billed, rel=0.001)
    assert result.spend == pytest.approx(LIMIT, rel=0.05)
    assert result.report["metrics"]["cost"]["limit"]["mean"] == pytest.approx(
        result.spend, rel=0.03
    )


def test_every_failed_attempt_is_reported_and_a_backup_answers(result):
    attempts = [one for one in result.log if one["metrics"]]
    failed = [one for one in attempts if one["metrics"]["failed"]]
    assert len(failed) == result.failures
    assert {one["reward"] for one in failed} == {0}
    assert Counter(one["metrics"].get("cost") for one in failed) == {0: len(failed) - 2, None: 2}
    answered = [id_ for text, id_ in result.answers if text]
    assert len(answered) > 0.99 * len(result.answers)
    assert set(answered) == {one["decision_id"] for one in attempts if not one["metrics"]["failed"]}
    assert set(result.spoiled) == {(None, None)}


def test_calls_go_through_while_longarm_is_down(result):
    assert sum(text is not None for text, _ in result.during_outage) >= 9
    assert {id_ for _, id_ in result.during_outage} == {None}


def test_no_prompt_is_sent(result):
    assert PROMPT not in json.dumps(result.log)
    measures = {"characters": len(PROMPT), "messages": 1, "tools": False, "media": False}
    context = result.log[0]["context"]
    assert context == measures | {"structured": False, "stream": context["stream"], "task": "chat"}


def test_the_guides_example_runs(python, sqlite_api, tmp_path):
    guide = (processes.ROOT / "docs" / "guides" / "gateway.md").read_text()
    blocks = re.findall(r"```python( litellm)?\n(.*?)```", guide, re.DOTALL)
    code = blocks[0][1] + "".join(code for needs_litellm, code in blocks if needs_litellm)
    with providers(seed=0) as models:
        keys = {"OPENAI_BASE_URL": models.url, "OPENAI_API_KEY": "none"}
        environment = processes.offline() | keys | {"LONGARM_URL": sqlite_api.url}
        command = [python, "-c", code.replace("http://127.0.0.1:8000", sqlite_api.url)]
        subprocess.run(command, env=environment, cwd=tmp_path, check=True)
    eventually(lambda: sqlite_api.report("router")["metrics"]["cost"]["mean"], seconds=5)
    assert sqlite_api.report("router")["metrics"]["seconds"]["mean"] > 0
