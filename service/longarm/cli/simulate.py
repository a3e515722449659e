"""`longarm simulate`. The simulator is imported late, so that other commands start quickly."""

import json
import math
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from longarm.cli.errors import CommandError
from longarm.cli.reading import Decimal, Encoding, SkipEmpty, Trials, reading
from longarm_simulator.run_settings import RunSettings

if TYPE_CHECKING:
    from longarm_simulator.environments.base import Scenario
    from longarm_simulator.environments.table import OutcomeTable
    from longarm_simulator.score import LearnerComparison
    from longarm_table_reader import File


_NAME_THE_COLUMNS = (
    "to replay a file, name its columns: --arm with --reward or --loss if a row has one arm's "
    "outcome; or just one of --label, --reward and --loss if it has every arm's"
)


def _panel(name: str) -> Any:
    return lambda help_, *flags, **more: typer.Option(
        *flags, help=help_, rich_help_panel=name, **more
    )


_play, _file, _table, _private, _server, _output = map(
    _panel,
    [
        "The run",
        "Replaying a file",
        "A table of every arm's outcome",
        "Privacy",
        "The server",
        "Output",
    ],
)


def simulate(
    invocation: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(help="A scenario, or a file. Omit to list them."),
    ] = None,
    learner: Annotated[
        list[str] | None, _play("A learner's kind or JSON; repeat to compare several.")
    ] = None,
    rounds: Annotated[
        int, _play("Decisions for each learner. For a table, the default is every row.", min=1)
    ] = RunSettings.rounds,
    seed: Annotated[int, _play("The same seed repeats a run.", min=0)] = RunSettings.seed,
    batch: Annotated[int, _play("Decisions asked for at once.", min=1)] = RunSettings.batch,
    delay: Annotated[int, _play("Rounds by which feedback is late.", min=0)] = RunSettings.delay,
    lost: Annotated[float, _play("The share of feedback lost.", min=0, max=1)] = RunSettings.lost,
    arm: Annotated[str | None, _file("The arm's column, if a row has one arm's outcome.")] = None,
    reward: Annotated[
        list[str] | None,
        _file("The outcome's column, if more is better. Without --arm, each arm's, as in 'y_*'."),
    ] = None,
    loss: Annotated[list[str] | None, _file("Like --reward, if less is better.")] = None,
    failure: Annotated[str | None, _file("A column that marks failed rows.")] = None,
    penalty: Annotated[float | None, _file("The outcome that a failure counts as.")] = None,
    only: Annotated[list[str] | None, _file("Keep this arm; * matches any text.")] = None,
    trials: Trials = None,
    skip_empty: SkipEmpty = False,
    decimal: Decimal = None,
    encoding: Encoding = None,
    label: Annotated[str | None, _table("The column that names each row's right arm.")] = None,
    context: Annotated[
        list[str] | None, _table("Send only this column as context; * matches any text.")
    ] = None,
    shuffle: Annotated[bool, _table("Play the rows in a random order.", "--shuffle")] = False,
    epsilon: Annotated[float | None, _private("Make the experiments private.")] = None,
    low: Annotated[float | None, _private("The lowest outcome; 0 unless given.")] = None,
    high: Annotated[float | None, _private("The highest outcome; 1 unless given.")] = None,
    mechanism: Annotated[
        Literal["laplace", "one-bit"] | None,
        _private("Randomise only the outcome, with this mechanism."),
    ] = None,
    url: Annotated[str | None, _server("Use this server, with the key in LONGARM_KEY.")] = None,
    database: Annotated[str | None, _server("The temporary server's database URL.")] = None,
    json_file: Annotated[Path | None, _output("Write the results here.", "--json")] = None,
    plot: Annotated[Path | None, _output("Draw the regret to a .png, .svg or .pdf.")] = None,
) -> None:
    """Compare learners on a real server, in a built-in scenario or on your own outcomes."""
    if source is None:
        _list_scenarios()
        return
    if url and database:
        raise CommandError("--database is for the temporary server, so it cannot go with --url")
    if math.isnan(lost):
        raise CommandError("--lost must be between 0 and 1")
    _check_outputs(source, json_file, plot)
    plan = RunSettings(rounds, seed, batch, delay, lost, _privacy(epsilon, low, high, mechanism))
    for_log = _given(arm=arm, failure=failure, penalty=penalty, only=only, trials=trials)
    for_table = _given(label=label, context=context, shuffle=shuffle or None)
    if for_log and for_table:
        raise CommandError(
            f"{for_table} is for a table with every arm's outcome, so it cannot go with {for_log}"
        )
    with simulating():
        from longarm_simulator.contenders import CONTEXT_LEARNERS, DEFAULT_LEARNERS

        usual: Sequence[str] = DEFAULT_LEARNERS
        if for_log:
            with reading(Path(source), decimal, encoding, skip_empty, only or ()) as file:
                scenario = _replay(file, arm, reward, loss, failure, penalty, only, trials)
        elif for_table or any((reward, loss, decimal, encoding, skip_empty)):
            with reading(Path(source), decimal, encoding, skip_empty) as file:
                table = _read_table(file, label, reward, loss, context)
            if _is_default(invocation, "rounds"):
                plan = replace(plan, rounds=table.rows)
            table.check_length(plan.rounds)
            scenario = table.scenario(shuffle)
            usual = CONTEXT_LEARNERS if table.context else usual
        else:
            scenario = _built_in(source)
            if scenario.declared_context:
                hides_context = plan.privacy and not mechanism
                usual = ["auto"] if hides_context else CONTEXT_LEARNERS
        _show(_run(scenario, learner or usual, plan, url, database), json_file, plot)


def _given(**options: object) -> str | None:
    """The flag of the first of these options that was given."""
    return next((f"--{name}" for name, value in options.items() if value is not None), None)


def _is_default(invocation: typer.Context, option: str) -> bool:
    source = invocation.get_parameter_source(option)
    return source is None or source.name == "DEFAULT"


@contextmanager
def simulating() -> Iterator[None]:
    """Turn a failure into one line, and make sure that SIGTERM leaves no server or experiment."""
    from longarm_client import AccessError, LongarmError
    from longarm_simulator.server import ServerStartError

    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except AccessError as error:
        raise CommandError(f"set LONGARM_KEY to an admin key; the server said: {error}") from None
    except (LongarmError, ServerStartError, ValueError, OSError) as error:
        raise CommandError(str(error)) from None
    finally:
        signal.signal(signal.SIGTERM, previous)


def _list_scenarios() -> None:
    from longarm_simulator.environments.catalogue import SCENARIOS

    width = max(map(len, SCENARIOS))
    for name, scenario in SCENARIOS.items():
        typer.echo(f"{name:{width}}  {scenario.summary}")


def _built_in(name: str) -> "Scenario":
    from longarm_simulator.environments.catalogue import SCENARIOS

    if name in SCENARIOS:
        return SCENARIOS[name]
    if Path(name).exists():
        raise CommandError(_NAME_THE_COLUMNS)
    raise CommandError(f"{name!r} is neither a file nor a scenario ({', '.join(SCENARIOS)})")


def _replay(
    file: "File",
    arm: str | None,
    reward: list[str] | None,
    loss: list[str] | None,
    failure: str | None,
    penalty: float | None,
    only: list[str] | None,
    trials: str | None,
) -> "Scenario":
    from longarm_simulator.environments.replay import Failures, replay

    outcome = reward or loss
    if not arm or not outcome or (reward and loss):
        raise CommandError("to replay a file, give --arm and one of --reward and --loss")
    if (failure is None) != (penalty is None):
        raise CommandError("give --failure and --penalty together")
    if not math.isfinite(penalty or 0):
        raise CommandError("--penalty must be a finite number")
    if failure and trials:
        raise CommandError("--failure marks single outcomes, so it cannot go with --trials")
    return replay(
        file,
        arm=arm,
        outcome=outcome[-1],
        objective="reward" if reward else "loss",
        failures=Failures(failure, penalty) if failure else None,
        only=only or (),
        trials=trials,
    )


def _read_table(
    file: "File",
    label: str | None,
    reward: list[str] | None,
    loss: list[str] | None,
    context: list[str] | None,
) -> "OutcomeTable":
    from longarm_simulator.environments.table_file import OutcomeTableFile

    if sum(map(bool, (label, reward, loss))) != 1:
        raise CommandError(_NAME_THE_COLUMNS)
    table = OutcomeTableFile(file, context or ())
    if label:
        return table.with_label(label)
    return table.with_outcomes(reward or loss or (), "reward" if reward else "loss")


def _privacy(
    epsilon: float | None, low: float | None, high: float | None, mechanism: str | None
) -> dict[str, Any] | None:
    options = {"epsilon": epsilon, "low": low, "high": high, "mechanism": mechanism}
    given = {name: value for name, value in options.items() if value is not None}
    if given and epsilon is None:
        raise CommandError(f"--{next(iter(given))} is for private runs, so it needs --epsilon")
    return {"low": 0.0, "high": 1.0} | given if given else None


def _check_outputs(source: str, json_file: Path | None, plot: Path | None) -> None:
    """Check the output files before the run, so that a run is not wasted."""
    for path in filter(None, (json_file, plot)):
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise CommandError(f"cannot write {path}: it must be a file in a writable folder")
        if path.exists() and path.resolve() == Path(source).resolve():
            raise CommandError(f"writing {path} would overwrite the file that is replayed")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CommandError("the name after --plot must end in .png, .svg or .pdf")
    if plot and find_spec("matplotlib") is None:
        raise CommandError("--plot needs the `plot` extra; to add it, run: pip install matplotlib")


def _run(
    scenario: "Scenario",
    learners: Sequence[str],
    plan: RunSettings,
    url: str | None,
    database: str | None,
) -> "LearnerComparison":
    from longarm_simulator.driver import compare
    from longarm_simulator.server import temporary_server
    from longarm_table_reader.display import progress_bar

    key = None if url else ""  # LONGARM_KEY belongs to the user's own server
    server = nullcontext(url) if url else temporary_server(database)
    with progress_bar(scenario.name) as progress, server as address:
        return compare(address, key, scenario, learners, plan, progress)


def _show(comparison: "LearnerComparison", json_file: Path | None, plot: Path | None) -> None:
    from rich.console import Console

    from longarm_simulator.display import summary

    Console().print(summary(comparison))
    if json_file:
        json_file.write_text(json.dumps(comparison.as_json(), indent=2) + "\n")
    if plot:
        from longarm_simulator.plot import save_plot

        save_plot(comparison, plot)
