"""Parameters that several routes take."""

from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Field

from longarm.common.values import ExperimentName

Name = Annotated[ExperimentName, Path(examples=["checkout"])]
RowId = Annotated[int, Path(ge=1, lt=2**31)]


class Options(BaseModel):
    """A query string. As in a body, an unknown name is refused."""

    model_config = ConfigDict(extra="forbid")


class Page(Options):
    limit: int = Field(default=100, ge=1, le=1_000)
