from functools import partial

from fastapi import APIRouter
from typing_extensions import TypedDict

from longarm.common import errors
from longarm.common.values import Strict
from longarm.decisions import tasks
from longarm.decisions.batches import Items, each
from longarm.decisions.preparing import decisions_in
from longarm.decisions.schemas import (
    ActAnswer,
    ActRequest,
    DecisionReference,
    FeedbackRequest,
    Receipt,
    WithdrawRequest,
)
from longarm.decisions.tasks import ActivateTask, FeedbackTask, only
from longarm.decisions.withdrawing import WithdrawTask, prepare_withdrawal
from longarm.http import examples
from longarm.http.problems import Failed, documented, with_failures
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


class ActBatch(Strict):
    requests: Items[ActRequest]


class FeedbackBatch(Strict):
    requests: Items[FeedbackRequest]


class WithdrawBatch(Strict):
    requests: Items[WithdrawRequest]


class ActResults(TypedDict):
    results: list[ActAnswer | Failed]


class FeedbackResults(TypedDict):
    results: list[Receipt | Failed]


@router.post("/act", responses=documented(_ACT_REFUSALS), openapi_extra=examples.ACT)
@for_applications
async def act(body: ActRequest, ctx: CurrentContext) -> ActAnswer:
    """Choose an arm, or a ranking of several."""
    if (size := decisions_in(body)) > 1:
        ctx.charge(size - 1)
    return only(await tasks.act(ctx.engine, ctx.caller, [body]))


@router.post(
    "/feedback",
    responses=documented([*_DECISION_REFUSALS, errors.FeedbackConflictError]),
    openapi_extra=examples.FEEDBACK,
)
@for_applications
async def feedback(body: FeedbackRequest, ctx: CurrentContext) -> Receipt:
    """Report a decision's outcome."""
    return only(await tasks.run_references(ctx.engine, ctx.caller, [body], FeedbackTask))


@router.post("/act/batch", openapi_extra=examples.ACT_BATCH)
@for_applications
async def act_batch(body: ActBatch, ctx: CurrentContext) -> ActResults:
    """Make up to 1,000 decisions. An item that fails does not affect the others."""
    if ctx.caller.is_public:
        ctx.charge(sum(decisions_in(one) if isinstance(one, dict) else 1 for one in body.requests))
    return {"results": with_failures(await tasks.act(ctx.engine, ctx.caller, body.requests))}


@router.post("/feedback/batch", openapi_extra=examples.FEEDBACK_BATCH)
@for_applications
async def feedback_batch(body: FeedbackBatch, ctx: CurrentContext) -> FeedbackResults:
    """Report up to 1,000 outcomes. An item that fails does not affect the others."""
    ctx.charge(len(body.requests))
    results = await tasks.run_references(ctx.engine, ctx.caller, body.requests, FeedbackTask)
    return {"results": with_failures(results)}


@router.post("/activate", responses=documented(_DECISION_REFUSALS))
@for_applications
async def activate(body: DecisionReference, ctx: CurrentContext) -> Receipt:
    """Say that a deferred decision was shown. A `request_id` activates a whole ranking."""
    return only(await tasks.run_references(ctx.engine, ctx.caller, [body], ActivateTask))


@router.post("/withdraw")
@for_applications
async def withdraw(body: WithdrawBatch, ctx: CurrentContext) -> FeedbackResults:
    """Take back up to 1,000 decisions whose answers never arrived. The SDKs do this themselves."""
    ctx.charge(len(body.requests))
    requests = each(partial(prepare_withdrawal, ctx.caller), body.requests)
    results = await tasks.run_batch(ctx.engine, partial(WithdrawTask, ctx.caller), requests)
    return {"results": with_failures(results)}
