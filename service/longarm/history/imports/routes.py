from fastapi import APIRouter

from longarm.common.errors import AlreadyImportedError, WouldForgetError
from longarm.experiments.jobs.model import Job
from longarm.history.imports import service
from longarm.history.imports.model import ImportedRows
from longarm.history.imports.schemas import ImportEnd, ImportStart, StartedImport
from longarm.http.parameters import Name, RowId
from longarm.http.problems import documented
from longarm.keys.guard import ChangingRoute, CurrentContext

router = APIRouter(
    route_class=ChangingRoute, prefix="/experiments/{name}", tags=["Changing history"]
)


@router.post("/imports", status_code=201, responses=documented([AlreadyImportedError]))
async def start_import(name: Name, body: ImportStart, ctx: CurrentContext) -> StartedImport:
    """Start to import a file of history."""
    return await service.start(ctx.engine, name, body)


@router.post(
    "/imports/{import_id}/rows", status_code=204, responses=documented([AlreadyImportedError])
)
async def add_rows(name: Name, import_id: RowId, body: ImportedRows, ctx: CurrentContext) -> None:
    """Send some of an import's rows. Sending a row again does no harm."""
    await service.add_rows(ctx.engine, name, import_id, body)


@router.post(
    "/imports/{import_id}/finish", status_code=202, responses=documented([WouldForgetError])
)
async def finish_import(name: Name, import_id: RowId, body: ImportEnd, ctx: CurrentContext) -> Job:
    """Start a job that learns from all the import's rows. They count once the job is done."""
    return await service.finish(ctx.engine, ctx.caller, name, import_id, body)
