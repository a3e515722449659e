from typing import Annotated

from fastapi import APIRouter, Path

from longarm.common.errors import LastAdminKeyError
from longarm.common.values import Name
from longarm.http.problems import documented
from longarm.keys.guard import ChangingRoute, CurrentContext
from longarm.keys.schemas import KeyList, KeyRequest, NewKey

router = APIRouter(route_class=ChangingRoute, prefix="/keys", tags=["Keys"])


@router.post("", status_code=201)
async def create_key(body: KeyRequest, ctx: CurrentContext) -> NewKey:
    """Create a key. This answer is the only place where its secret is shown."""
    return await ctx.gate.keyring.create(body)


@router.get("")
async def list_keys(ctx: CurrentContext) -> KeyList:
    """List the keys, without their secrets."""
    return await ctx.gate.keyring.describe_all()


@router.delete("/{key_id}", status_code=204, responses=documented([LastAdminKeyError]))
async def revoke_key(key_id: Annotated[Name, Path()], ctx: CurrentContext) -> None:
    """Revoke a key. Every replica refuses it within 2 seconds."""
    await ctx.gate.keyring.revoke(key_id)
