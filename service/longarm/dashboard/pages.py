"""Gathers what the list and an experiment's overview show."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import Request, Response
from pydantic import ValidationError

from longarm.common.errors import ExperimentNotFoundError, InvalidRequestError
from longarm.common.instants import to_datetime
from longarm.common.values import explain
from longarm.dashboard.arm_table import arm_listing, interval_scale
from longarm.dashboard.charts.distribution import distribution_chart
from longarm.dashboard.charts.outcomes import outcome_chart
from longarm.dashboard.charts.scale import Scale
from longarm.dashboard.charts.traffic import arm_styles, traffic_chart
from longarm.dashboard.forms.form import Form
from longarm.dashboard.paging import Listing
from longarm.dashboard.rendering import render
from longarm.dashboard.settings_card import setting_rows
from longarm.dashboard.snippets import Snippets
from longarm.dashboard.summary import Summary
from longarm.experiments import service as experiments
from longarm.experiments.changes import service as changes
from longarm.experiments.jobs import service as jobs
from longarm.experiments.jobs.model import Rebuild
from longarm.experiments.model import Experiment
from longarm.history.exports import service as exports
from longarm.keys.gate import RequestContext
from longarm.reports import service as reports
from longarm.reports.report import reporter_for
from longarm.reports.schemas import Dates
from longarm.reports.snapshot import Snapshot
from longarm.reports.trends import trends
from longarm.runtime.clock import clock

_EXPERIMENTS_A_PAGE = 50
_RECENT_DECISIONS = 10
_RECENT_CHANGES = 50


async def list_page(
    request: Request, ctx: RequestContext, find: str, page: int, deleted: str | None
) -> Response:
    def row(snapshot: Snapshot) -> Summary:
        summary = Summary.of(
            snapshot.experiment, reporter_for(snapshot, clock()).report(), ctx.caller
        )
        # A page of experiments with all their arms' vectors could take hundreds of megabytes.
        return replace(summary, settings=summary.settings.model_copy(update={"arms": []}))

    names = sorted(await experiments.names(ctx.engine, ctx.caller), key=str.casefold)
    listing, summaries = Listing.of(names, str, find, page, _EXPERIMENTS_A_PAGE), []
    for name in listing.rows:
        with suppress(ExperimentNotFoundError):  # It was deleted a moment ago.
            summaries.append(await reports.read(ctx.engine, ctx.caller, name, row))
    return render(
        request,
        "list.html",
        summaries=summaries,
        listing=listing,
        deleted=None if deleted in names else deleted,
    )


def _segment_keys(experiment: Experiment) -> list[str]:
    """A private context is reported by each key, unless its one key's values are the cells."""
    privacy = experiment.settings.privacy
    keys = list(privacy.context or ()) if privacy else []
    return keys if len(keys) > 1 else experiment.settings.segments


async def experiment_page(
    request: Request, ctx: RequestContext, name: str, form: Form, find: str, page: int
) -> Response:
    engine, caller = ctx.engine, ctx.caller
    url, needs_key = str(request.base_url).rstrip("/"), not await ctx.gate.keyring.is_open()

    asked = {end: text for end in ("since", "until") if (text := request.query_params.get(end))}
    try:
        dates = Dates.model_validate(asked)
    except ValidationError as invalid:
        raise InvalidRequestError(explain(invalid.errors())) from None

    def findings(snapshot: Snapshot) -> tuple[Experiment, dict[str, Any]]:
        reporter, experiment = (
            reporter_for(snapshot, clock(), *dates.instants()),
            snapshot.experiment,
        )
        summary, past = Summary.of(experiment, reporter.report(), caller), trends(snapshot, clock())
        report, state = summary.report, experiment.state
        styles, arms = arm_styles(report.arms), arm_listing(report, find, page)
        return experiment, {
            "summary": summary,
            "settings": summary.settings,
            "report": report,
            "reports": state.feedback,
            "last_report": state.last_feedback_at and to_datetime(state.last_feedback_at),
            "dates": asked,
            "arms": arms,
            "scale": interval_scale(arms.rows),
            "configured": {arm.name: arm for arm in experiment.settings.arms},
            "segments": {key: reporter.segments(key) for key in _segment_keys(experiment)},
            "setting_rows": list(setting_rows(summary.settings)),
            "styles": styles,
            "lift_scale": report.lift and Scale.covering([report.lift.low, 0, report.lift.high]),
            "traffic": traffic_chart(past.traffic, styles),
            "outcomes": outcome_chart(past.outcomes),
            "distribution": distribution_chart(past.distribution),
            "snippets": Snippets(url, needs_key, summary).by_language(),
        }

    experiment, found = await reports.read(engine, caller, name, findings, explained=True)
    return render(
        request,
        "experiment.html",
        form=form,
        job=await jobs.latest(engine, experiment, Rebuild),
        decisions=await exports.recent_entries(engine, caller, experiment, _RECENT_DECISIONS),
        changes=(await changes.newest(engine, caller, name, None, _RECENT_CHANGES)).changes,
        **found,
    )
