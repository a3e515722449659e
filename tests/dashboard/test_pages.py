"""What the pages say."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.dashboard.reading import text_of
from tests.private_context import devices
from tests.private_context.test_service import report_on_even_play
from tests.support.api import Api
from tests.support.requirements import require

AWKWARD = """it's "$(exit 1)" \\ `x`\n</code><img src=x>"""
PRIVACY = {"epsilon": 1.5, "low": 2, "high": 5}


@pytest.fixture
def list_of(admin_api):
    def read(name):
        key = admin_api.ok("POST", "/keys", {"role": "reader", "experiments": [name]})["key"]
        with Api(admin_api.url, key) as reader:
            return reader.get("/dashboard/")

    return read


@pytest.mark.parametrize("path", ["/", "/dashboard"])
def test_the_short_addresses_lead_to_the_list(admin_api, path):
    assert admin_api.get(path).headers["location"] == "/dashboard/"


@pytest.mark.parametrize("name", ["new", "static", "login", "sign-in", "decisions", "base.css"])
def test_any_name_gets_its_own_page(admin_api, name):
    admin_api.create(name)
    assert f"<h1>{name}</h1>" in admin_api.get(f"/dashboard/{name}").text


def test_an_empty_list_says_so(list_of, unique_name):
    assert "No experiments yet" in list_of(unique_name).text


def test_the_list_shows_the_arm_with_the_least_loss_as_leading(admin_api, list_of):
    name = admin_api.create(arms=["slow", "fast"], objective="loss", seed=1)
    admin_api.play(name, 200, lambda arm: {"loss": 9 if arm == "slow" else 1})
    row = text_of(list_of(name), f"experiment-{name}")
    assert all(words in row for words in ("Running", "200", "fast", "clearly best"))
    assert "slow" not in row


def test_the_list_shows_a_pause_and_warnings(admin_api, list_of):
    name = admin_api.create(paused_on="a")
    admin_api.act_many(name, 500)
    row = text_of(list_of(name), f"experiment-{name}")
    assert "Paused" in row
    assert admin_api.report(name)["warnings"][0]["message"] in row


def test_a_private_experiment_shows_its_settings(admin_api):
    page = admin_api.get(f"/dashboard/{admin_api.create(privacy=PRIVACY)}")
    assert "ε = 1.5 a report, laplace mechanism, outcomes from 2 to 5" in page.text


def test_a_private_context_shows_its_cells_and_nothing_that_the_server_cannot_know(admin_api):
    name = devices.create(admin_api, devices.FAINT)
    report_on_even_play(admin_api, name, 80)
    page = admin_api.get(f"/dashboard/{name}")
    cells = " ".join(text_of(page, "cells").split())
    assert "age young, condition migraine 17% gentle gentle is best" in cells
    assert "age elderly, condition asthma 17% strict strict is best" in cells
    assert "6 of 6" in text_of(page, "totals")
    assert "protects the context" in text_of(page, "settings")
    for absent in ("Pending", "No outcome", "Evaluate", "DSJSON", "curl", "Traffic share"):
        assert absent not in page.text


@pytest.mark.parametrize("outcomes", [[0], [5e-324], [-1e15, 1e15, 0, 1e-300], [1e15, 1e15 - 1]])
def test_extreme_outcomes_are_drawn(admin_api, outcomes):
    name, turns = admin_api.create(arms=["only"]), iter(outcomes * 50)
    admin_api.play(name, 50, lambda _: {"reward": next(turns)})
    page = admin_api.get(f"/dashboard/{name}").raise_for_status()
    assert page.text.count('class="plot"') == 3


@pytest.mark.parametrize(
    ("language", "settings"),
    [
        ("curl", {"objective": "loss", "feedback": {"bounds": [10, 20]}}),
        ("curl", {"arms": []}),
        ("python", {"arms": []}),
        ("python", {"privacy": PRIVACY}),
    ],
)
@pytest.mark.thorough
def test_a_snippet_runs_as_it_is_shown(admin_api, language, settings):
    require(language != "curl" or shutil.which("curl"), "curl")
    name = admin_api.create(**{"arms": [AWKWARD]} | settings)
    admin_api.act(name, arms=[AWKWARD])
    page = admin_api.get(f"/dashboard/{name}")
    assert "<img src=x>" not in page.text
    code = text_of(page, f"snippet-{language}").removeprefix("Copy").strip()
    environment = os.environ | {"LONGARM_KEY": admin_api.key, "no_proxy": "127.0.0.1"}
    interpreter = sys.executable if language == "python" else "sh"
    for _ in range(2):
        subprocess.run([interpreter, "-c", code], env=environment, check=True, capture_output=True)
    assert {arm: each["learned"] for arm, each in admin_api.arms(name).items()} == {AWKWARD: 2}


@pytest.mark.thorough
def test_the_snippet_of_a_private_context_runs_as_it_is_shown(admin_api):
    context = {AWKWARD: [AWKWARD, 7], "member": [True, None]}
    name = devices.create(admin_api, PRIVACY | {"context": context})
    code = text_of(admin_api.get(f"/dashboard/{name}"), "snippet-python").removeprefix("Copy")
    environment = os.environ | {"LONGARM_KEY": admin_api.key, "no_proxy": "127.0.0.1"}
    subprocess.run([sys.executable, "-c", code.strip()], env=environment, check=True)
    assert admin_api.report(name)["learned"] == 1


def test_the_first_card_says_what_to_do_next(admin_api):
    name = admin_api.create(arms=[], factors={"tone": ["calm", "bold"], "size": [1, 2]}, seed=1)

    def card():
        return text_of(admin_api.get(f"/dashboard/{name}"), "summary")

    assert "Next: paste the code" in card()
    admin_api.play(name, 300, lambda arm: {"reward": float("bold" in arm)})
    assert "Already proven: the best tone is bold." in card()
    assert "Next: keep the experiment running." in card()


def test_metrics_positions_and_a_shadow_are_shown(admin_api):
    metrics = {"<cost>": {"better": "lower", "limit": 4}}
    name = admin_api.create(learner={"kind": "auto"}, metrics=metrics, shadow=True)
    for slot in admin_api.act(name, count=2, baseline=["b", "a"])["ranking"]:
        admin_api.feedback(slot, reward=7, metrics={"<cost>": 3})
    page = admin_api.get(f"/dashboard/{name}")
    assert all(words in text_of(page, "metrics") for words in ("<cost>", "75% of the limit"))
    assert " ".join(text_of(page, "positions").split()).endswith("1 1 – 7 100% 2 1 – 7 –")
    assert "would have agreed with 75% of 2 decisions" in text_of(page, "shadow")


def test_the_first_examples_of_the_api_docs_work_in_turn(sqlite_api):
    paths = sqlite_api.ok("GET", "/openapi.json")["paths"]
    for method, path in [("put", "/experiments/{name}"), ("post", "/act"), ("post", "/feedback")]:
        examples = paths[path][method]["requestBody"]["content"]["application/json"]["examples"]
        sqlite_api.ok(method, path.format(name="checkout"), next(iter(examples.values()))["value"])
