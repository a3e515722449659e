"""What an admin sends to make a key, and what is shown of one."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from longarm.common.errors import InvalidFieldError
from longarm.common.values import MAX_BATCH, Answer, ExperimentName, Name, Strict
from longarm.keys.model import Role


class KeyRequest(Strict):
    """The key to create."""

    role: Role = Field(strict=False)
    """What the key may do."""
    experiments: (
        Annotated[list[ExperimentName], Field(min_length=1, max_length=MAX_BATCH)] | None
    ) = None
    """The experiments that the key is limited to. By default, it may use them all."""
    note: Name | None = None
    """What the key is for."""
    local: bool = False
    """Lets a `client` key read policies and upload the decisions that it made from them."""

    @model_validator(mode="after")
    def _suits_the_role(self) -> Self:
        if self.role is Role.ADMIN and self.experiments:
            raise InvalidFieldError(("experiments",), "an admin key reaches every experiment")
        if self.local and self.role is not Role.CLIENT:
            raise InvalidFieldError(
                ("local",), "it is for client keys; a server key always may upload"
            )
        return self


class KeyDescription(Answer):
    """A key, without its secret."""

    id: str
    role: Role
    experiments: list[str] | None
    """The experiments that the key is limited to, or null if it may use them all."""
    note: str | None
    local: bool
    created_at: datetime


class NewKey(KeyDescription):
    """A key that has just been created, with its secret."""

    key: str
    """The secret, which is shown only this once. The server stores only its hash."""


class KeyList(Answer):
    keys: list[KeyDescription]
