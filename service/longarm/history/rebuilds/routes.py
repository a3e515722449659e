from fastapi import APIRouter

from longarm.common.errors import AlreadyImportedError
from longarm.experiments.jobs.model import Job
from longarm.history.deletion import service as forgetting
from longarm.history.deletion.service import Erased, EraseRequest
from longarm.history.imports import service as importing
from longarm.history.imports.model import ImportedRows
from longarm.history.imports.service import ImportEnd, ImportStart, StartedImport
from longarm.history.rebuilds import service as rebuilding
from longarm.history.rebuilds.service import VoidRequest
from longarm.http.parameters import Name, RowId
from longarm.http.problems import documented
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers

router = APIRouter(
    route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Changing history"]
)


@router.post("/rebuild", status_code=202)
async def rebuild(name: Name, ctx: CurrentContext) -> Job:
    """Train the learner anew from the log, while it keeps serving."""
    return await rebuilding.rebuild(ctx.engine, name)


@router.post("/void", status_code=202)
async def void(name: Name, body: VoidRequest, ctx: CurrentContext) -> Job:
    """Take the outcomes of a time range out of the learner and the report."""
    return await rebuilding.void(ctx.engine, name, body)


@router.get("/jobs/{job_id}")
@for_readers
async def get_job(name: Name, job_id: RowId, ctx: CurrentContext) -> Job:
    """See how far a rebuild, a void, an import or a change of learner has come."""
    return await rebuilding.get_job(ctx.engine, ctx.caller, name, job_id)


@router.post("/imports", status_code=201, responses=documented([AlreadyImportedError]))
async def start_import(name: Name, body: ImportStart, ctx: CurrentContext) -> StartedImport:
    """Start to import a file of history."""
    return await importing.start(ctx.engine, name, body)


@router.post(
    "/imports/{import_id}/rows", status_code=204, responses=documented([AlreadyImportedError])
)
async def add_rows(name: Name, import_id: RowId, body: ImportedRows, ctx: CurrentContext) -> None:
    """Send some of its rows. Sending one again does no harm."""
    await importing.add_rows(ctx.engine, name, import_id, body)


@router.post("/imports/{import_id}/finish", status_code=202)
async def finish_import(name: Name, import_id: RowId, body: ImportEnd, ctx: CurrentContext) -> Job:
    """Learn from all its rows. They count from the moment that the job is done."""
    return await importing.finish(ctx.engine, name, import_id, body)


@router.post("/erase")
async def erase(name: Name, body: EraseRequest, ctx: CurrentContext) -> Erased:
    """Take a subject's identifier, contexts and request ids out of the log."""
    return await forgetting.erase(ctx.engine, name, body)
