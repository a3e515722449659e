from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from longarm.common.errors import (
    ExperimentNotFoundError,
    NotLocalError,
    RequestIdReusedError,
    WindowClosedError,
)
from longarm.decisions.routes import FeedbackResults
from longarm.decisions.schemas import Receipt
from longarm.decisions.tasks import only
from longarm.experiments.model import Experiment
from longarm.http.parameters import Name
from longarm.http.problems import documented, with_failures
from longarm.keys.gate import RequestContext
from longarm.keys.guard import CurrentContext, DirectRoute, GuardedRoute, for_applications
from longarm.local_decisions import charging, drop_notices, uploading
from longarm.local_decisions.making import check_is_local
from longarm.local_decisions.policy import PublishedPolicy
from longarm.local_decisions.private.making import check_has_private_context
from longarm.local_decisions.private.recording import receive_reports
from longarm.local_decisions.private.schemas import PrivatePolicy, PrivateReport, PrivateReportBatch
from longarm.local_decisions.publishing import Publisher
from longarm.local_decisions.schemas import Upload, UploadResults

router = APIRouter(route_class=GuardedRoute, tags=["Deciding locally"])


@router.get(
    "/experiments/{name}/policy",
    response_model=PublishedPolicy,
    responses={304: {"description": "It still has that `ETag`."}, **documented([NotLocalError])},
)
@for_applications
async def get_policy(
    name: Name,
    request: Request,
    ctx: CurrentContext,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """Read the policy from which an SDK makes its own decisions."""
    return await _policy_response(name, request, ctx, if_none_match, check_is_local)


@router.get(
    "/experiments/{name}/private-policy",
    response_model=PrivatePolicy,
    responses={304: {"description": "It still has that `ETag`."}, **documented([NotLocalError])},
)
@for_applications
async def get_private_policy(
    name: Name,
    request: Request,
    ctx: CurrentContext,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """Read the table from which a device draws its arm, where the context is private."""
    return await _policy_response(name, request, ctx, if_none_match, check_has_private_context)


async def _policy_response(
    name: str,
    request: Request,
    ctx: RequestContext,
    known_etags: str,
    check: Callable[[Experiment], None],
) -> Response:
    ctx.caller.check_may_decide_locally()
    publisher: Publisher = request.scope["state"]["publisher"]
    published = await publisher.get(ctx.caller, name, check)
    headers = {"ETag": published.etag, "Cache-Control": "no-cache"}
    if published.etag in known_etags:
        return Response(status_code=304, headers=headers)
    return Response(published.body, media_type="application/json", headers=headers)


@for_applications
async def upload(body: Upload, ctx: CurrentContext) -> UploadResults:
    """Record up to 1,000 locally made decisions and items of feedback. It is safe to send again."""
    ctx.caller.check_may_decide_locally()
    if ctx.caller.is_public:
        ctx.prepay(charging.cost(body))
    if body.dropped:
        await drop_notices.receive(ctx.engine, ctx.caller, body.experiment, body.dropped)
    return await uploading.receive(ctx.engine, ctx.caller, body)


@for_applications
async def report_privately(body: PrivateReport, ctx: CurrentContext) -> Receipt:
    """Record one randomised report, where the context is private. It is safe to send again."""
    ctx.caller.check_may_decide_locally()
    return only(await receive_reports(ctx.engine, ctx.caller, [body]))


@for_applications
async def report_privately_batch(body: PrivateReportBatch, ctx: CurrentContext) -> FeedbackResults:
    """Record up to 1,000 randomised reports. A failed item does not touch the others."""
    ctx.caller.check_may_decide_locally()
    ctx.prepay(len(body.requests))
    return {"results": with_failures(await receive_reports(ctx.engine, ctx.caller, body.requests))}


_post = partial(router.add_api_route, methods=["POST"], route_class_override=DirectRoute)
_post("/upload", upload, responses=documented([ExperimentNotFoundError]))
_post(
    "/private-report",
    report_privately,
    responses=documented([ExperimentNotFoundError, RequestIdReusedError, WindowClosedError]),
)
_post("/private-report/batch", report_privately_batch)
