"""Making, revoking and recognising API keys."""

import asyncio
import hmac
import secrets
import time
from hashlib import sha256

from longarm.common.errors import InvalidRequestError, NotFoundError, UnauthorizedError
from longarm.common.instants import to_datetime
from longarm.keys import repository as keys
from longarm.keys.model import ADMIN, Caller, Role
from longarm.keys.repository import StoredKey
from longarm.keys.schemas import KeyDescription, KeyList, KeyRequest, NewKey
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine, database_deadline
from longarm.runtime.tasks import unchecked

_PREFIX = "longarm"
_FRESH_SECONDS = 2.0
"""A key that was revoked by another process is honoured for no longer than this."""


class Keyring:
    def __init__(self, engine: Engine, admin_key: str | None, may_be_open: bool) -> None:
        self._engine = engine
        self._admin_digest = None if admin_key is None else _digest(admin_key)
        self._may_be_open = may_be_open and admin_key is None
        self._keys: dict[str, StoredKey] = {}
        self._read_at = -float("inf")
        self._reading = asyncio.Lock()

    async def is_open(self) -> bool:
        """Whether no key is configured, so that none is asked for."""
        return self._may_be_open and not await self._stored(_FRESH_SECONDS)

    async def identify(self, key: str | None) -> Caller:
        if not key:
            raise UnauthorizedError("send a key, as `Authorization: Bearer KEY`")
        digest = _digest(key)
        if self._admin_digest and hmac.compare_digest(digest, self._admin_digest):
            return ADMIN
        prefix, _, rest = key.partition("_")
        if prefix == _PREFIX:
            key_id = rest.partition("_")[0]
            # Another process may have made it a moment ago.
            stored = (await self._stored(_FRESH_SECONDS)).get(key_id)
            stored = stored or (await self._stored(0)).get(key_id)
            if stored and hmac.compare_digest(digest, stored.digest):
                return stored.caller
        raise UnauthorizedError("the key is wrong, or was revoked")

    async def create(self, request: KeyRequest) -> NewKey:
        if request.role is not Role.ADMIN and await self.is_open():
            raise InvalidRequestError(
                "role: once there is a key, every request needs one, so make an admin key first "
                "or set LONGARM_ADMIN_KEY"
            )
        key_id = secrets.token_hex(6)
        key = f"{_PREFIX}_{key_id}_{secrets.token_hex(24)}"
        reach = frozenset(request.experiments) if request.experiments else None
        caller = Caller(request.role, reach, key_id, request.note)
        stored = StoredKey(key_id, _digest(key), caller, clock())
        await self._engine.write(unchecked(None, lambda work: keys.add(work.transaction, stored)))
        await self._stored(0)
        return NewKey(key=key, **dict(_describe(stored)))

    async def revoke(self, key_id: str) -> None:
        removal = unchecked(None, lambda work: keys.remove(work.transaction, key_id))
        if not await self._engine.write(removal):
            raise NotFoundError("there is no key with this id")
        await self._stored(0)

    async def describe_all(self) -> KeyList:
        return KeyList(keys=[_describe(key) for key in (await self._stored(0)).values()])

    async def _stored(self, max_age: float) -> dict[str, StoredKey]:
        oldest = time.monotonic() - max_age
        if self._read_at <= oldest:
            async with database_deadline(), self._reading:
                if self._read_at <= oldest:
                    started = time.monotonic()
                    found = await self._engine.read(keys.every, is_quick=True)
                    self._keys = {key.id: key for key in found}
                    self._read_at = started
        return self._keys


def _describe(key: StoredKey) -> KeyDescription:
    reach = key.caller.experiments
    return KeyDescription(
        id=key.id,
        role=key.caller.role,
        experiments=None if reach is None else sorted(reach),
        note=key.caller.note,
        created_at=to_datetime(key.created_at),
    )


def _digest(key: str) -> bytes:
    # A key is long and random, so a slow hash would add nothing.
    return sha256(key.encode(errors="replace")).digest()
