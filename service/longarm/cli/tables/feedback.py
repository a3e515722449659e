"""`longarm feedback`: reports each row of a table as an outcome."""

from typing import Annotated

import typer

from longarm.cli.connection import DEFAULT_URL, ExperimentOption, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.log_formats.options import LossColumn, RewardColumn, column_option
from longarm.cli.reading import Decimal, Encoding, TableFile, reading_in_stages
from longarm.cli.tables.file_table import FileTable
from longarm.cli.terminal import AsJson, announce
from longarm_client._tables.feedback import summary

_CONFLICTS = (
    " A conflicting row's decision or id already has another outcome, which stands. To add up a "
    "subject's orders, set feedback.combine=sum."
)


def feedback(
    path: TableFile,
    name: ExperimentOption,
    reward: RewardColumn = None,
    loss: LossColumn = None,
    subject: Annotated[str | None, column_option("The id of the person in each row.")] = None,
    decision: Annotated[
        str | None, column_option("The decision's id, instead of --subject.")
    ] = None,
    at: Annotated[str | None, column_option("When the event happened.")] = None,
    id_: Annotated[
        str | None,
        typer.Option("--id", metavar="COLUMN", help="The event's own id, such as an order number."),
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME=COLUMN", help="A metric; repeat for more.")
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The zone of times that name none, such as UTC."),
    ] = None,
    time_format: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="For times not in ISO 8601, such as '%d/%m/%Y %H:%M'."),
    ] = None,
    skip_empty: Annotated[
        bool, typer.Option("--skip-empty", help="Leave out rows with no subject or no outcome.")
    ] = False,
    sample_rate: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="If the table is a random sample, the share that it holds."
        ),
    ] = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Report each row of a table as an outcome. A row that was sent before counts once."""
    metrics = _metrics(metric or [])
    with connect(url) as client, reading_in_stages(path, decimal, encoding) as (file, stage):
        counts = client.feedback_table(
            name,
            FileTable(file),
            reward=reward,
            loss=loss,
            metrics=metrics,
            subject=subject,
            decision=decision,
            at=at,
            id=id_,
            timezone=timezone,
            time_format=time_format,
            skip_empty=skip_empty,
            sample_rate=sample_rate,
            progress=stage("Reporting"),
        )
    sentence = f"{path}: {summary(counts)}.{_CONFLICTS if counts['conflicting'] else ''}"
    announce(sentence, counts, as_json)


def _metrics(given: list[str]) -> dict[str, str]:
    metrics: dict[str, str] = {}
    for one in given:
        name, _, column = one.partition("=")
        if not (name and column):
            raise CommandError(f"--metric: {one!r} is not NAME=COLUMN")
        if name in metrics:
            raise CommandError(f"--metric: {name!r} is given twice")
        metrics[name] = column
    return metrics
