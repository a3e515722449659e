from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Path, Request

from longarm.adapters.ofrep.evaluating import FlagTask
from longarm.adapters.ofrep.messages import (
    BulkEvaluation,
    EvaluationFailure,
    EvaluationRequest,
    EvaluationSuccess,
)
from longarm.adapters.route import AdapterRoute, documented
from longarm.common.errors import ForbiddenError, InvalidRequestError, RefusalError
from longarm.common.values import MAX_BATCH
from longarm.decisions.tasks import act, only
from longarm.experiments import service as experiments
from longarm.keys.gate import RequestContext
from longarm.keys.guard import CurrentContext, for_applications


class OfrepRoute(AdapterRoute):
    key_header = "X-API-Key"

    def failure(self, request: Request, refusal: RefusalError) -> EvaluationFailure:
        return EvaluationFailure.of(request.path_params.get("key"), refusal)


router = APIRouter(
    prefix="/ofrep/v1/evaluate",
    route_class=OfrepRoute,
    tags=["OpenFeature"],
    responses=documented(
        EvaluationFailure,
        {
            400: "The body is not valid, or the experiment has no arms of its own.",
            404: "There is no such experiment.",
            429: "This client key is used too often from this address. See `Retry-After`.",
        },
    ),
)


@router.post("/flags/{key:text}")
@for_applications
async def evaluate_flag(
    key: Annotated[str, Path(examples=["checkout"])], body: EvaluationRequest, ctx: CurrentContext
) -> EvaluationSuccess:
    """Get the subject's arm in one experiment, and count it as shown."""
    results = await act(ctx.engine, ctx.caller, [body.to_act(key, deferred=False)], FlagTask)
    return EvaluationSuccess.of(key, only(results))


@router.post("/flags")
@for_applications
async def evaluate_flags(body: EvaluationRequest, ctx: CurrentContext) -> BulkEvaluation:
    """Get the subject's arm in each of the key's experiments. None counts until it is activated."""
    flags = await _flags_of(ctx)
    ctx.charge(len(flags))
    requests = [body.to_act(flag, deferred=True) for flag in flags]
    results = await act(ctx.engine, ctx.caller, requests, FlagTask)
    return BulkEvaluation(
        flags=[
            EvaluationFailure.of(flag, result)
            if isinstance(result, RefusalError)
            else EvaluationSuccess.of(flag, result)
            for flag, result in zip(flags, results, strict=True)
        ]
    )


async def _flags_of(ctx: RequestContext) -> Sequence[str]:
    if ctx.caller.experiments is not None:
        return sorted(ctx.caller.experiments)
    if ctx.caller.is_public:
        raise ForbiddenError(
            "a client key may not list the experiments: for bulk evaluation, use one that is "
            "limited to those that the page needs"
        )
    if len(names := await experiments.names(ctx.engine, ctx.caller, MAX_BATCH + 1)) > MAX_BATCH:
        raise InvalidRequestError(
            f"bulk evaluation takes at most {MAX_BATCH} experiments: use a key that is limited"
        )
    return names
