from contextlib import suppress
from http import HTTPStatus
from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Depends, Path, Request

from longarm.adapters.personalizer.messages import (
    PersonalizerError,
    PersonalizerFailure,
    RankRequest,
    RankResponse,
    RewardRequest,
)
from longarm.adapters.personalizer.slots import (
    MultiSlotRankRequest,
    MultiSlotRankResponse,
    MultiSlotRewardRequest,
    RewardSlots,
)
from longarm.adapters.route import AdapterRoute, documented, status_of
from longarm.adapters.wire import native
from longarm.common.errors import (
    FeedbackConflictError,
    InvalidRequestError,
    NotFoundError,
    RefusalError,
    WindowClosedError,
)
from longarm.common.values import Name
from longarm.decisions.schemas import DecisionReference, FeedbackRequest
from longarm.decisions.tasks import ActivateTask, FeedbackTask, act, only, run_references
from longarm.http.problems import reason_of
from longarm.keys.guard import CurrentContext, for_servers

# Each official client uses a different prefix. The OpenAPI schema shows only the first.
_PREFIXES = [f"/personalizer{v}" for v in ("/v1.0", *(f"/v1.1-preview.{n}" for n in "123"), "")]


class PersonalizerRoute(AdapterRoute):
    key_header = "Ocp-Apim-Subscription-Key"

    def failure(self, request: Request, refusal: RefusalError) -> PersonalizerFailure:
        status = HTTPStatus(status_of(refusal))
        code = "ResourceNotFound" if status == 404 else status.phrase.replace(" ", "")
        return PersonalizerFailure(error=PersonalizerError(code=code, message=reason_of(refusal)))


async def _loop(request: Request, ctx: CurrentContext) -> str:
    """The experiment that a call is for. In Personalizer, each key belongs to one loop."""
    reach = ctx.caller.experiments or ()
    if len(reach) == 1:
        return next(iter(reach))
    header = PersonalizerRoute.key_header
    if not await ctx.gate.keyring.is_open():
        raise InvalidRequestError(
            f"{header}: the key picks the experiment, so use a `server` key that is limited to one"
        )
    if name := request.headers.get(header):
        return name
    raise InvalidRequestError(f"{header}: this server has no keys, so send the experiment's name")


LoopName = Annotated[str, Depends(_loop)]
EventId = Annotated[Name, Path(alias="eventId")]


@for_servers
async def rank(body: RankRequest, loop: LoopName, ctx: CurrentContext) -> RankResponse:
    """Choose an action, in the one experiment of the key in `Ocp-Apim-Subscription-Key`."""
    event_id = body.event_id or uuid4().hex
    answer = only(await act(ctx.engine, ctx.caller, [body.to_act(loop, event_id)]))
    return body.ranked_by(answer, event_id)


@for_servers
async def reward(
    event_id: EventId, body: RewardRequest, loop: LoopName, ctx: CurrentContext
) -> None:
    """Report a reward. A late reward is dropped, and so is a second one unless rewards
    are summed.
    """
    request = native(FeedbackRequest, loop, request_id=event_id, reward=body.value)
    with suppress(WindowClosedError, FeedbackConflictError):
        only(await run_references(ctx.engine, ctx.caller, [request], FeedbackTask))


@for_servers
async def rank_slots(
    body: MultiSlotRankRequest, loop: LoopName, ctx: CurrentContext
) -> MultiSlotRankResponse:
    """Choose a different action for each slot."""
    event_id = body.event_id or uuid4().hex
    answer = only(await act(ctx.engine, ctx.caller, [body.to_act(loop, event_id)]))
    return body.filled_by(answer, event_id)


@for_servers
async def reward_slots(
    event_id: EventId, body: MultiSlotRewardRequest, loop: LoopName, ctx: CurrentContext
) -> None:
    """Report the rewards of some slots. Late and repeated rewards are dropped, as for one slot."""
    event = native(DecisionReference, loop, request_id=event_id)
    ctx.caller.check_reach(loop)
    await ctx.engine.write(RewardSlots(ctx.caller, loop, [(event, body.reward)]))


@for_servers
async def activate_event(event_id: EventId, loop: LoopName, ctx: CurrentContext) -> None:
    """Say that a deferred event was shown. After its window, this is dropped."""
    reference = native(DecisionReference, loop, request_id=event_id)
    with suppress(WindowClosedError):
        only(await run_references(ctx.engine, ctx.caller, [reference], ActivateTask))


@for_servers
async def activate_slots(event_id: EventId, loop: LoopName, ctx: CurrentContext) -> None:
    """Say that all the slots of a deferred event were shown."""
    await activate_event(event_id, loop, ctx)


@for_servers
async def not_supported() -> None:
    raise NotFoundError(
        "this call is not supported: of Personalizer's API, Longarm has only the POSTs that rank, "
        "reward and activate; /docs has its own routes for settings, reports and logs"
    )


router = APIRouter(
    route_class=PersonalizerRoute,
    tags=["Azure Personalizer"],
    responses=documented(
        PersonalizerFailure,
        {
            400: "The body is not valid, or the key is not limited to one experiment.",
            404: "There is no such experiment or event.",
            409: "The event id was first sent with another body, or no action's arm is active.",
        },
    ),
)
for prefix in _PREFIXES:
    for path, endpoint, status in (
        ("/rank", rank, 201),
        ("/events/{eventId:text}/reward", reward, 204),
        ("/events/{eventId:text}/activate", activate_event, 204),
        ("/multislot/rank", rank_slots, 201),
        ("/multislot/events/{eventId:text}/reward", reward_slots, 204),
        ("/multislot/events/{eventId:text}/activate", activate_slots, 204),
    ):
        shown = prefix == _PREFIXES[0]
        router.post(prefix + path, status_code=status, include_in_schema=shown)(endpoint)
router.add_api_route(
    "/personalizer/{call:text}",
    not_supported,
    methods=["GET", "POST", "PUT", "DELETE"],
    include_in_schema=False,
)
