import json
import signal
import socket
import sys

import pytest
import typer
from typer.testing import CliRunner

from longarm.cli.errors import CommandError
from longarm.cli.simulate import simulate, simulating

CALLS = "Provider;Seconds;Error\n[red]\x1b$x$;1,5;\nslow;4;\nquick;0;429\n"
REPLAY = ["calls.csv", "--arm", "provider", "--loss", "seconds"]
PLANS = "visit,team,plan\n" + "".join(
    f"{n},{('yes', 'no')[n % 2]},{('pro', 'solo')[n % 2]}\n" for n in range(400)
)
TABLE = ["plans.csv", "--label", "plan"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "calls.csv").write_text(CALLS)
    (tmp_path / "plans.csv").write_text(PLANS)
    app = typer.Typer()
    app.command()(simulate)
    return lambda *args: CliRunner().invoke(app, args, catch_exceptions=False).stdout


@pytest.mark.thorough
def test_it_replays_a_file_on_a_server_of_its_own(run, tmp_path):
    failures = ["--failure", "error", "--penalty", "30"]
    outputs = ["--json", "out.json", "--plot", "out.svg", "--database", "sqlite:///kept.db"]
    printed = run(*REPLAY, *failures, *outputs, "--rounds", "200")

    results = json.loads((tmp_path / "out.json").read_text())
    assert results["best"] == {"arm": "[red]\x1b$x$", "mean": 1.5}
    assert results["uniform"]["regret"] == pytest.approx(200 * (2.5 + 28.5) / 3)
    for learner in results["learners"]:
        assert learner["learned"] == sum(learner["plays"].values()) == 200
        assert learner["curve"][-1] == pytest.approx(learner["regret"])
        assert learner["label"] in printed
    assert r"best arm: [red]\x1b$x$" in printed
    assert "uniform play" in (tmp_path / "out.svg").read_text()
    assert (tmp_path / "kept.db").exists()


@pytest.mark.thorough
def test_it_plays_a_whole_table_with_its_context(run, server_url, tmp_path):
    printed = run(*TABLE, "--context", "team", "--url", server_url, "--json", "out.json")
    assert "400 rows of 2 arms, in order" in printed
    assert "'team'" in printed
    auto, blind = json.loads((tmp_path / "out.json").read_text())["learners"]
    assert (auto["label"], blind["label"]) == ("auto", "thompson")
    assert auto["learned"] == blind["learned"] == 400
    assert auto["share_of_uniform"] < 0.6 < blind["share_of_uniform"]


def test_it_plays_part_of_a_table_of_outcomes(run, server_url, tmp_path):
    (tmp_path / "sales.csv").write_text("red,blue\n" + "1,4\n" * 30)
    outcomes = ["--reward", "red", "--reward", "blue", "--shuffle", "--rounds", "10"]
    printed = run("sales.csv", *outcomes, "--url", server_url, "--json", "out.json")
    assert "shuffled; no context" in printed
    results = json.loads((tmp_path / "out.json").read_text())
    assert (results["rounds"], results["best"]) == (10, {"arm": "blue", "mean": 4})


def test_it_plays_a_scenario_privately_on_a_given_server(run, server_url):
    printed = run("clicks", "--url", server_url, "--rounds", "20", "--epsilon", "2")
    assert "private: laplace, epsilon 2" in printed


def test_it_lists_the_scenarios(run):
    assert "polluted-revenue" in run()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["clics"], "neither a file nor a scenario"),
        (["calls.csv"], "name its columns"),
        ([*REPLAY, "--reward", "seconds"], "one of --reward and --loss"),
        ([*REPLAY, "--failure", "error"], "together"),
        ([*REPLAY[:-1], "latency"], "no column 'latency'"),
        ([*REPLAY, "--json", "calls.csv"], "would overwrite"),
        ([*REPLAY, "--shuffle"], "--shuffle is for a table .* cannot go with --arm"),
        ([*TABLE, "--only", "pro"], "cannot go with --only"),
        ([*TABLE, "--loss", "visit"], "just one of --label, --reward and --loss"),
        ([*TABLE, "--rounds", "5000"], "has 400 rows .* cannot fill 5,000 rounds"),
        (["calls.csv", "--loss", "seconds"], "name the arm's column with --arm"),
        (["clicks", "--json", "nowhere/out.json"], "cannot write"),
        (["clicks", "--plot", "out.txt"], "must end in"),
        (["clicks", "--high", "5"], "needs --epsilon"),
        (["clicks", "--epsilon", "0"], "epsilon"),
        (["clicks", "--learner", "ftlp"], "no learner 'ftlp'; the server has .*ftpl"),
        (["clicks", "--learner", "{kind}"], "not valid JSON"),
        (["clicks", "--database", "sqlite:///x.db"], "cannot go with --url"),
    ],
)
def test_a_mistake_gets_one_line(run, server_url, args, message):
    with pytest.raises(CommandError, match=f"^.*{message}.*$"):
        run(*args, "--url", server_url)


def test_a_server_that_is_not_there(run):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(CommandError, match="cannot reach"):
            run("clicks", "--url", f"http://127.0.0.1:{unheard.getsockname()[1]}")


def test_a_server_that_wants_a_key(run, admin_api):
    with pytest.raises(CommandError, match="set LONGARM_KEY"):
        run("clicks", "--url", admin_api.url)


def test_being_terminated_unwinds_like_an_interrupt():
    with pytest.raises(KeyboardInterrupt), simulating():
        signal.raise_signal(signal.SIGTERM)


def test_a_missing_matplotlib_is_named_before_the_run(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(CommandError, match="`plot` extra"):
        run("no such scenario", "--plot", "out.png")
