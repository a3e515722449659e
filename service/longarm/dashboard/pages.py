"""Gathers what the list and an experiment's page show."""

from fastapi import Request, Response

from longarm.dashboard.arm_table import ArmTable
from longarm.dashboard.charts.distribution import distribution_chart
from longarm.dashboard.charts.outcomes import outcome_chart
from longarm.dashboard.charts.scale import Scale
from longarm.dashboard.charts.traffic import arm_styles, traffic_chart
from longarm.dashboard.forms import Form
from longarm.dashboard.rendering import render
from longarm.dashboard.snippets import Snippets
from longarm.dashboard.summary import Summary
from longarm.experiments.changes import service as changes
from longarm.history.exports import service as exports
from longarm.keys.gate import RequestContext
from longarm.reports import service as reports
from longarm.reports.report import Reporter
from longarm.reports.trends import trends
from longarm.runtime.clock import clock

_EXPERIMENTS_A_PAGE = 50
_RECENT_DECISIONS = 10
_RECENT_CHANGES = 50


async def list_page(request: Request, ctx: RequestContext, after: str) -> Response:
    page, next_after = await reports.snapshots(ctx.engine, ctx.caller, after, _EXPERIMENTS_A_PAGE)
    summaries = [
        Summary.of(one.experiment, Reporter(one, clock()).report(), ctx.caller) for one in page
    ]
    return render(request, "list.html", summaries=summaries, after=after, next_after=next_after)


async def experiment_page(
    request: Request, ctx: RequestContext, name: str, form: Form, find: str, page: int
) -> Response:
    engine, caller = ctx.engine, ctx.caller
    snapshot = await reports.snapshot(engine, caller, name)
    reporter, experiment = Reporter(snapshot, clock()), snapshot.experiment
    summary, past = Summary.of(experiment, reporter.report(), caller), trends(snapshot)
    report, styles = summary.report, arm_styles(summary.report.arms)
    url, needs_key = str(request.base_url).rstrip("/"), not await ctx.gate.keyring.is_open()
    return render(
        request,
        "experiment.html",
        summary=summary,
        settings=summary.settings,
        report=report,
        form=form,
        arms=ArmTable.of(report, find, page),
        configured={arm.name: arm for arm in experiment.settings.arms},
        segments={key: reporter.segments(key) for key in experiment.settings.segments},
        styles=styles,
        lift_scale=report.lift and Scale.covering([report.lift.low, 0, report.lift.high]),
        traffic=traffic_chart(past.traffic, styles),
        outcomes=outcome_chart(past.outcomes),
        distribution=distribution_chart(past.distribution),
        decisions=await exports.recent_entries(engine, caller, experiment, _RECENT_DECISIONS),
        changes=(await changes.newest(engine, caller, name, None, _RECENT_CHANGES)).changes,
        snippets=Snippets(url, needs_key, summary.settings, report).by_language(),
    )
