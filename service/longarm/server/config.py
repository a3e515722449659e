"""How one server is set up."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ServerConfig:
    host: str = "127.0.0.1"
    database_url: str = field(default="sqlite:///longarm.db", repr=False)
    admin_key: str | None = field(default=None, repr=False)
    allowed_origins: tuple[str, ...] = ()
    client_rate: int = 100
    """How many requests a second a `client` key may make from one address, in each process."""
    queue_limit: int = 10_000
