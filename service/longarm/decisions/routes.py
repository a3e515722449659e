from functools import partial

from fastapi import APIRouter

from longarm.common import errors
from longarm.decisions.acting import Act
from longarm.decisions.batches import (
    ActBatch,
    ActResults,
    FeedbackBatch,
    FeedbackResults,
    WithdrawBatch,
    run_each,
    with_failures,
)
from longarm.decisions.feedback import Activate, Feedback
from longarm.decisions.schemas import (
    ActAnswer,
    ActRequest,
    DecisionReference,
    FeedbackRequest,
    Receipt,
)
from longarm.decisions.weights import AnswerRoom
from longarm.decisions.withdrawing import Withdraw
from longarm.http import examples
from longarm.http.problems import documented
from longarm.keys.guard import CurrentContext, DirectRoute, for_applications

router = APIRouter(route_class=DirectRoute, tags=["Acting and learning"])

_ACT_REFUSALS = [
    errors.ExperimentNotFoundError,
    errors.RequestIdReusedError,
    errors.NoActiveArmError,
]
_DECISION_REFUSALS = [
    errors.ExperimentNotFoundError,
    errors.DecisionNotFoundError,
    errors.WindowClosedError,
]


@router.post("/act", responses=documented(_ACT_REFUSALS), openapi_extra=examples.ACT)
@for_applications
async def act(body: ActRequest, ctx: CurrentContext) -> ActAnswer:
    """Choose an arm, or a ranking of several."""
    if body.size > 1:
        ctx.charge(body.size - 1)
    return await ctx.engine.write(Act(ctx.caller, body))


@router.post(
    "/feedback",
    responses=documented([*_DECISION_REFUSALS, errors.FeedbackConflictError]),
    openapi_extra=examples.FEEDBACK,
)
@for_applications
async def feedback(body: FeedbackRequest, ctx: CurrentContext) -> Receipt:
    """Report a decision's outcome."""
    return await ctx.engine.write(Feedback(ctx.caller, body))


@router.post("/act/batch", openapi_extra=examples.ACT_BATCH)
@for_applications
async def act_batch(body: ActBatch, ctx: CurrentContext) -> ActResults:
    """Choose up to 1,000 arms. A failed item does not touch the others."""
    ctx.charge(sum(one.size if isinstance(one, ActRequest) else 1 for one in body.requests))
    results = await run_each(ctx.engine, ctx.caller, partial(Act, room=AnswerRoom()), body.requests)
    return ActResults(results=with_failures(results))


@router.post("/feedback/batch", openapi_extra=examples.FEEDBACK_BATCH)
@for_applications
async def feedback_batch(body: FeedbackBatch, ctx: CurrentContext) -> FeedbackResults:
    """Report up to 1,000 outcomes. A failed item does not touch the others."""
    ctx.charge(len(body.requests))
    results = await run_each(ctx.engine, ctx.caller, Feedback, body.requests)
    return FeedbackResults(results=with_failures(results))


@router.post("/activate", responses=documented(_DECISION_REFUSALS))
@for_applications
async def activate(body: DecisionReference, ctx: CurrentContext) -> Receipt:
    """Say that a deferred decision was put to use. A `request_id` names a whole ranking."""
    return await ctx.engine.write(Activate(ctx.caller, body))


@router.post("/withdraw")
@for_applications
async def withdraw(body: WithdrawBatch, ctx: CurrentContext) -> FeedbackResults:
    """Take back up to 1,000 acts whose answers never arrived. The SDKs do it by themselves."""
    ctx.charge(len(body.requests))
    results = await run_each(ctx.engine, ctx.caller, Withdraw, body.requests)
    return FeedbackResults(results=with_failures(results))
