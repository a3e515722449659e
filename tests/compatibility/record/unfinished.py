"""The work that a server leaves undone when it is killed: jobs, an upload, unswept rows."""

from sqlalchemy import text

from longarm.experiments.jobs.repository import LEASE
from tests.compatibility.record.lifecycle import (
    EVER,
    FTPL,
    LINUCB,
    VECTORS,
    imported_rows,
    start_import,
)
from tests.support.stored import execute

WAITING = ("waiting-void", "waiting-import", "waiting-learner", "interrupted")

_UNSWEPT = ("decisions", "discarded_logs")


def fill_and_kill(api):
    made = {}
    for name in (*WAITING, "uploading", "reset", "deleted"):
        api.create(name, arms=VECTORS, learner=LINUCB)
        made[name] = api.play(name, 20, lambda arm: {"reward": ord(arm) % 3}, batch=5)[-1]
    upload = start_import(api, "uploading", "half", imported_rows(range(3)))
    waiting = start_import(api, "waiting-import", "file", imported_rows(range(4)))

    for name in WAITING:
        api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild"))
    for method, path, body in [
        ("POST", "/experiments/interrupted/rebuild", None),
        ("POST", "/experiments/waiting-void/void", EVER),
        ("POST", f"{waiting}/finish", {"rows": 4}),
        ("PATCH", "/experiments/waiting-learner", {"learner": FTPL}),
    ]:
        _hold_up_jobs(api)
        api.ok(method, path, body)
    for table in _UNSWEPT:
        ignoring = f"CREATE TRIGGER keep_{table} BEFORE DELETE ON {table}"
        execute(api.database_url, text(f"{ignoring} BEGIN SELECT RAISE(IGNORE); END"))
    _hold_up_jobs(api)
    api.ok("POST", "/experiments/reset/reset")
    api.ok("DELETE", "/experiments/deleted")
    api.server.process.kill()
    return {"upload": upload, "discarded": [made["reset"], made["deleted"]]}


def _hold_up_jobs(api):
    """An experiment's jobs run in turn, so a first job that seems to run keeps the next queued."""
    statement = f"""
        UPDATE jobs SET status = 'running', leased_until = {round(api.clock.time() * 1e6) + LEASE}
        WHERE status != 'queued'
        AND experiment_id IN (SELECT id FROM experiments WHERE name IN {WAITING})
    """
    execute(api.database_url, text(statement))


def check_and_list_jobs(connection, now):
    """Removes what held the work up, checks that it is undone, and returns all jobs' paths."""
    connection.execute("UPDATE jobs SET status = 'done' WHERE status = 'running'")
    for table in _UNSWEPT:
        connection.execute(f"DROP TRIGGER keep_{table}")
    jobs = "SELECT name, jobs.id, status FROM jobs JOIN experiments e ON e.id = experiment_id"
    jobs = connection.execute(jobs).fetchall()
    assert {name for name, _, status in jobs if status == "queued"} == set(WAITING), jobs
    unswept = connection.execute("SELECT * FROM discarded_logs").fetchall()
    assert len(unswept) == 2, unswept
    # A job ends too soon to be killed while it runs, so its row is set as a server would set it.
    connection.execute(
        """UPDATE jobs SET status = 'running', attempt = 1, leased_until = ?
        WHERE status = 'queued'
        AND experiment_id = (SELECT id FROM experiments WHERE name = 'interrupted')""",
        [round(now * 1e6)],
    )
    return [f"/experiments/{name}/jobs/{id_}" for name, id_, _ in jobs]
