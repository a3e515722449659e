"""Who is asking, and what their role allows."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from longarm.common.errors import ForbiddenError


class Role(StrEnum):
    ADMIN = "admin"
    READER = "reader"
    EDITOR = "editor"
    SERVER = "server"
    CLIENT = "client"


@dataclass(frozen=True)
class Caller:
    """Who sent a request, as their key shows."""

    role: Role
    experiments: frozenset[str] | None = None
    """The experiments that the key is limited to. None stands for all of them."""
    key_id: str | None = None
    note: str | None = None
    local: bool = False
    """Whether a client key may read policies and upload."""

    @property
    def is_admin(self) -> bool:
        return self.role is Role.ADMIN

    @property
    def may_edit(self) -> bool:
        return self.role in (Role.ADMIN, Role.EDITOR)

    @cached_property
    def is_public(self) -> bool:
        return self.role is Role.CLIENT

    def check_reach(self, experiment: str) -> None:
        if self.experiments is not None and experiment not in self.experiments:
            raise ForbiddenError("this key is limited to other experiments")

    def check_may_decide_locally(self) -> None:
        """A caller who uploads picks the arms, so a client key needs an admin's explicit trust."""
        if self.is_public and not self.local:
            raise ForbiddenError(
                "a client key may read policies and upload only if it was made with `local`"
            )


class Session(NamedTuple):
    """What the dashboard's cookie holds in place of a key."""

    token: str


ADMIN = Caller(Role.ADMIN)
