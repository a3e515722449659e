"""The Python SDK for Longarm."""

import typing as _typing
from importlib import import_module as _import_module

from longarm_client import types as types
from longarm_client._decision import Decision
from longarm_client._errors import (
    AccessError,
    ConflictError,
    InvalidRequestError,
    LongarmError,
    NotFoundError,
    PrivacyError,
    UnavailableError,
    WindowClosedError,
)

__all__ = [
    "AccessError",
    "AsyncClient",
    "AsyncPrivateClient",
    "Client",
    "ConflictError",
    "Decision",
    "InvalidRequestError",
    "LocalClient",
    "LongarmError",
    "NotFoundError",
    "PrivacyError",
    "PrivateClient",
    "UnavailableError",
    "WindowClosedError",
]

# The clients are imported on first use. They load httpx, which the server and `longarm.Bandit` do
# not need.
_LOADED_ON_USE = {
    "AsyncClient": "_async_client",
    "AsyncPrivateClient": "_private.async_client",
    "Client": "_client",
    "LocalClient": "_local.client",
    "PrivateClient": "_private.client",
}

if _typing.TYPE_CHECKING:
    from longarm_client._async_client import AsyncClient
    from longarm_client._client import Client
    from longarm_client._local.client import LocalClient
    from longarm_client._private.async_client import AsyncPrivateClient
    from longarm_client._private.client import PrivateClient
else:

    def __getattr__(name: str) -> object:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f"{__name__}.{_LOADED_ON_USE[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_LOADED_ON_USE]
