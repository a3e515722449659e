from fastapi import APIRouter

from longarm.history.deletion import service
from longarm.history.deletion.schemas import Erased, EraseRequest
from longarm.http.parameters import Name
from longarm.keys.guard import ChangingRoute, CurrentContext

router = APIRouter(
    route_class=ChangingRoute, prefix="/experiments/{name}", tags=["Changing history"]
)


@router.post("/erase")
async def erase(name: Name, body: EraseRequest, ctx: CurrentContext) -> Erased:
    """Erase a subject's identifier, contexts and request ids from the log."""
    return await service.erase(ctx.engine, ctx.caller, name, body)
