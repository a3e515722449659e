"""The Python SDK for Longarm."""

from longarm_client._async_client import AsyncClient
from longarm_client._client import Client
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
from longarm_client._local.client import LocalClient
from longarm_client._private.client import AsyncPrivateClient, PrivateClient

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
