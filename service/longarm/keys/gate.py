"""Admits a request, or refuses it because of its key, its origin or its rate."""

from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request

from longarm.common.errors import ForbiddenError
from longarm.keys.model import ADMIN, Caller, Role, Session
from longarm.keys.rate_limit import RateLimit, Sender, network_of
from longarm.keys.service import Keyring
from longarm.runtime.engine import Engine

_BYTES_AN_ITEM = 4_096
_SECONDS_AN_ITEM = 0.002


@dataclass(slots=True)
class RequestContext:
    """What a route works with, once its request has been admitted."""

    gate: "Gate"
    engine: Engine
    caller: Caller
    sender: Sender | None
    """Set only for a client key, since other keys have no rate limit."""
    charged: int = 0

    def charge(self, items: int) -> None:
        """Charge the rate limit before the work, and refuse if the caller's allowance
        is used up.
        """
        if self.sender:
            self.gate.rate_limit.take(self.sender, items)
            self.charged += items

    def prepay(self, items: int) -> None:
        """Like `charge`, for work that must not overdraw the allowance."""
        if self.sender:
            self.charged += items
            self.gate.rate_limit.prepay(self.sender, items)

    def settle_up(self, body_bytes: int, seconds: float) -> None:
        """After the work, charge the rest if the request was larger or slower than its items
        suggest.
        """
        if self.sender:
            cost = max(body_bytes / _BYTES_AN_ITEM, seconds / _SECONDS_AN_ITEM)
            if cost > self.charged:
                self.gate.rate_limit.charge(self.sender, cost - self.charged)


class Gate:
    def __init__(
        self, engine: Engine, keyring: Keyring, rate_limit: RateLimit, origins: Collection[str]
    ) -> None:
        self.engine = engine
        self.keyring = keyring
        self.rate_limit = rate_limit
        self._allowed_origins = origins

    async def admit(
        self, request: Request, key: str | Session | None, roles: Collection[Role]
    ) -> RequestContext:
        if await self.keyring.is_open():
            self._check_is_local(request)
            caller = ADMIN
        else:
            caller = await self.keyring.identify(key)
        if not caller.is_admin and caller.role not in roles:
            raise ForbiddenError(f"a {caller.role} key may not use this route")
        sender = None
        if caller.is_public:
            sender = caller.key_id, network_of((request.scope.get("client") or ("",))[0])
            self.rate_limit.check(sender)
        ctx = RequestContext(self, self.engine, caller, sender)
        ctx.charge(1)
        return ctx

    def _check_is_local(self, request: Request) -> None:
        """With no key required, any web page could otherwise reach a server on its visitor's
        machine.
        """
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not is_loopback(_host_name(host)):
            raise ForbiddenError(
                "Host: with no key configured, only localhost is served; set LONGARM_ADMIN_KEY"
            )
        if origin not in (None, f"http://{host}", *self._allowed_origins):
            raise ForbiddenError("Origin: it is not among LONGARM_ALLOWED_ORIGINS")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
