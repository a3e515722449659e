"""Creates, revokes and recognises API keys, and the dashboard's sessions."""

import asyncio
import hmac
import re
import secrets
import time
from functools import partial
from hashlib import sha256

from longarm.common.errors import (
    InvalidRequestError,
    LastAdminKeyError,
    NotFoundError,
    RefusalError,
    UnauthorizedError,
)
from longarm.common.instants import SECOND, to_datetime
from longarm.keys import repository as keys
from longarm.keys.model import ADMIN, Caller, Role, Session
from longarm.keys.repository import StoredKey
from longarm.keys.schemas import KeyDescription, KeyList, KeyRequest, NewKey
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine, database_deadline
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork

SESSION_SECONDS = 12 * 3_600

_PREFIX = "longarm"
_KEY_ID = re.compile("[0-9a-f]{12}")
_FRESH_SECONDS = 2.0
"""A key that another process has revoked is accepted here for no longer than this."""


class Keyring:
    """The stored keys and the admin key from the environment, cached for a short time."""

    def __init__(self, engine: Engine, admin_key: str | None, may_be_open: bool) -> None:
        self._engine = engine
        self._admin = None if admin_key is None else StoredKey("", _digest(admin_key), ADMIN, 0)
        self._may_be_open = may_be_open and admin_key is None
        self._keys: dict[str, StoredKey] = {}
        self._read_at = -float("inf")
        self._reading = asyncio.Lock()

    async def is_open(self) -> bool:
        """Whether no key is configured, so that requests need none."""
        return self._may_be_open and not await self._stored(_FRESH_SECONDS)

    async def identify(self, key: str | Session | None) -> Caller:
        if isinstance(key, Session):
            return await self._signed_in(key)
        return (await self._recognise(key)).caller

    async def sign_in(self, key: str) -> Session:
        """Start a session. Its token does not reveal the key, and its stored row
        reveals neither.
        """
        stored = await self._recognise(key)
        session = Session(f"{stored.id}.{secrets.token_hex(24)}")

        def add(work: UnitOfWork) -> None:
            end = work.now + SESSION_SECONDS * SECOND
            keys.add_session(work.transaction, _session_digest(stored, session), work.now, end)

        await self._engine.write(unchecked(None, add))
        return session

    async def sign_out(self, session: Session) -> None:
        if stored := await self._key_of(session):
            digest = _session_digest(stored, session)
            await self._engine.write(
                unchecked(None, lambda work: keys.remove_session(work.transaction, digest))
            )

    async def create(self, request: KeyRequest) -> NewKey:
        if request.role is not Role.ADMIN and await self.is_open():
            raise InvalidRequestError.at(
                ("role",),
                "once there is a key, every request needs one, so make an admin key first "
                "or set LONGARM_ADMIN_KEY",
            )
        key_id = secrets.token_hex(6)
        key = f"{_PREFIX}_{key_id}_{secrets.token_hex(24)}"
        reach = frozenset(request.experiments) if request.experiments else None
        caller = Caller(request.role, reach, key_id, request.note, request.local)
        stored = StoredKey(key_id, _digest(key), caller, clock())
        await self._engine.write(unchecked(None, lambda work: keys.add(work.transaction, stored)))
        await self._stored(0)
        return NewKey(key=key, **dict(_describe(stored)))

    async def revoke(self, key_id: str) -> None:
        def remove(work: UnitOfWork) -> RefusalError | None:
            if not self._admin and keys.lock_admins(work.transaction) == [key_id]:
                return LastAdminKeyError(
                    "this is the last admin key; make another first, or set LONGARM_ADMIN_KEY"
                )
            if not keys.remove(work.transaction, key_id):
                return NotFoundError("there is no key with this id")
            return None

        # `write` raises a refusal that the task returns.
        await self._engine.write(unchecked(None, remove))
        await self._stored(0)

    async def describe_all(self) -> KeyList:
        return KeyList(keys=[_describe(key) for key in (await self._stored(0)).values()])

    async def _recognise(self, key: str | None) -> StoredKey:
        if not key:
            raise UnauthorizedError("send a key, as `Authorization: Bearer KEY`")
        digest = _digest(key)
        if self._admin and hmac.compare_digest(digest, self._admin.digest):
            return self._admin
        prefix, _, rest = key.partition("_")
        stored = await self._by_id(rest.partition("_")[0]) if prefix == _PREFIX else None
        if stored and hmac.compare_digest(digest, stored.digest):
            return stored
        raise UnauthorizedError("the key is wrong, or was revoked")

    async def _signed_in(self, session: Session) -> Caller:
        if stored := await self._key_of(session):
            query = partial(keys.session_end, digest=_session_digest(stored, session))
            if clock() < (await self._engine.read(query, is_quick=True) or 0):
                return stored.caller
        raise UnauthorizedError("the session has ended; sign in again")

    async def _key_of(self, session: Session) -> StoredKey | None:
        key_id = session.token.partition(".")[0]
        return await self._by_id(key_id) if key_id else self._admin

    async def _by_id(self, key_id: str) -> StoredKey | None:
        if key_id in self._keys:
            return (await self._stored(_FRESH_SECONDS)).get(key_id)
        # Another process may have just made this key. A made-up key must cost only this one query.
        if not _KEY_ID.fullmatch(key_id):
            return None
        is_new = await self._engine.read(partial(keys.exists, key_id=key_id), is_quick=True)
        return (await self._stored(0)).get(key_id) if is_new else None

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
        local=key.caller.local,
        created_at=to_datetime(key.created_at),
    )


def _session_digest(key: StoredKey, session: Session) -> bytes:
    """The digest depends on the key, so replacing LONGARM_ADMIN_KEY ends the old key's sessions."""
    return sha256(key.digest + _digest(session.token)).digest()


def _digest(key: str) -> bytes:
    # A key is long and random, so a slow hash would add nothing.
    return sha256(key.encode(errors="replace")).digest()
