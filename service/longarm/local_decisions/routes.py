from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from longarm.common.errors import ExperimentNotFoundError, NotLocalError
from longarm.http.parameters import Name
from longarm.http.problems import documented
from longarm.keys.guard import CurrentContext, DirectRoute, GuardedRoute, for_applications
from longarm.local_decisions import charging, drop_notices, uploading
from longarm.local_decisions.policy import PublishedPolicy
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
    """Read the policy from which an SDK decides by itself."""
    ctx.caller.check_may_decide_locally()
    publisher: Publisher = request.scope["state"]["publisher"]
    published = await publisher.get(ctx.caller, name)
    headers = {"ETag": published.etag, "Cache-Control": "no-cache"}
    if published.etag in if_none_match:
        return Response(status_code=304, headers=headers)
    return Response(published.body, media_type="application/json", headers=headers)


@for_applications
async def upload(body: Upload, ctx: CurrentContext) -> UploadResults:
    """Record up to 1,000 decisions that a policy made, and reports. It is safe to send again."""
    ctx.caller.check_may_decide_locally()
    if ctx.caller.is_public:
        ctx.prepay(charging.cost(body))
    if body.dropped:
        await drop_notices.receive(ctx.engine, ctx.caller, body.experiment, body.dropped)
    return await uploading.receive(ctx.engine, ctx.caller, body)


router.add_api_route(
    "/upload",
    upload,
    methods=["POST"],
    responses=documented([ExperimentNotFoundError]),
    route_class_override=DirectRoute,
)
