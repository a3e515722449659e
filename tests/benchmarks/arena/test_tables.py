"""The arena on tables, which the tests make up."""

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.arena import matches
from benchmarks.arena.cli import app
from benchmarks.arena.events import events
from benchmarks.arena.matches import Match, Result
from benchmarks.arena.standings import MEAN_OF_TABLES, standings

ROWS = 400


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "tables").mkdir()
    rows = list(enumerate(np.random.default_rng(0).integers(100, size=ROWS)))
    for name, header, lines in (
        ("magic", "size,label", (f"{x},{'big' if x >= 50 else 'small'}" for _, x in rows)),
        ("pings", "t,x_n,y_a,y_b", (f"{t},{t},{x},50" for t, x in rows)),
        ("sales-reward", "x_n,y_a,y_b", (f"{t},{x},50" for t, x in rows)),
    ):
        (folder / "tables" / f"{name}.csv").write_text("\n".join([header, *lines]))
    return folder


def build(data, scenario):
    return events(data)[scenario].scenario.build(ROWS, np.random.default_rng(0))


def test_every_table_in_the_folder_is_played_once_in_batches(data, tmp_path):
    results = tmp_path / "results.jsonl"
    options = ["-s", "tables", "-l", "linucb-per-arm:1", "--data", data, "--results", results]
    assert MEAN_OF_TABLES in CliRunner().invoke(app, list(map(str, options))).stdout
    assert [(m.scenario, m.rounds, m.batch) for m, _, _ in matches.load(results)] == [
        (f"table-{name}", ROWS, 20) for name in ("magic", "pings", "sales-reward")
    ]


def test_time_order_is_kept_and_is_no_feature(data):
    in_order = [{"x_n": n} for n in range(ROWS)]
    pings, sales = build(data, "table-pings"), build(data, "table-sales-reward")
    assert (pings.objective, sales.objective) == ("loss", "reward")
    assert [round_.context for round_ in pings.rounds] == in_order
    assert [round_.context for round_ in sales.rounds] != in_order


@pytest.mark.parametrize("noise", ["clicks", "student", "revenue"])
def test_noise_hides_the_right_arm_and_keeps_its_mean(data, noise):
    world = build(data, f"noisy-magic-{noise}")
    rounds = list(world.rounds)
    best = min if world.objective == "loss" else max
    for round_ in rounds:
        assert round_.means[int(round_.context["size"] < 50)] == round_.target == best(round_.means)
    errors = np.array([np.subtract(round_.outcomes, round_.means) for round_ in rounds])
    assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(errors.size)


@pytest.mark.parametrize(
    ("peer", "package"),
    [("linucb-per-arm", "numpy"), ("lightgbm", "lightgbm"), ("vw-regcb", "vowpalwabbit")],
)
def test_a_peer_learns_from_the_context(data, peer, package):
    pytest.importorskip(package)
    assert matches.run(Match("table-magic", peer, ROWS, 20, 0), data).share < 0.5


def test_only_a_learner_that_played_every_table_has_a_geometric_mean():
    shares = {"auto": [0.9, 0.1], "lightgbm": [0.1, 0.4], "vw-cover": [0.01]}
    scores = standings(
        Result(Match(f"table-{table}", learner, 1, 1, 0), value, 0)
        for learner, values in shares.items()
        for table, value in enumerate(values)
    )
    means = {learner: score.mean for learner, score in scores[MEAN_OF_TABLES].items()}
    assert means == pytest.approx({"auto": 0.3, "lightgbm": 0.2})
