"""The work that a server leaves undone when it is killed: jobs, an upload, unswept rows."""

import time
from contextlib import suppress

import httpx

from tests.compatibility.record.lifecycle import (
    EVER,
    FTPL,
    LINUCB,
    VECTORS,
    imported_rows,
    start_import,
)

WAITING = ("waiting-void", "waiting-import", "waiting-learner", "interrupted")

_RACE = "the server's background work came first: record again"


def fill_and_kill(api):
    made = {}
    for name in (*WAITING, "uploading", "reset", "deleted"):
        api.create(name, arms=VECTORS, learner=LINUCB)
        made[name] = api.play(name, 20, lambda arm: {"reward": ord(arm) % 3}, batch=5)[-1]
    upload = start_import(api, "uploading", "half", imported_rows(range(3)))
    waiting = start_import(api, "waiting-import", "file", imported_rows(range(4)))

    # Once a job has ended, the server rests for a moment before it looks for the next.
    job = api.ok("POST", "/experiments/uploading/rebuild")
    while api.ok("GET", f"/experiments/uploading/jobs/{job['id']}")["status"] != "done":
        pass
    time.sleep(0.02)
    api.ok("POST", "/experiments/interrupted/rebuild")
    api.ok("POST", "/experiments/waiting-void/void", EVER)
    api.ok("POST", f"{waiting}/finish", {"rows": 4})
    api.ok("POST", "/experiments/reset/reset")
    api.ok("DELETE", "/experiments/deleted")
    with suppress(httpx.TimeoutException):  # its answer would wait for the job
        api.patch("/experiments/waiting-learner", json={"learner": FTPL}, timeout=0.05)
    api.server.process.kill()
    return {"upload": upload, "discarded": [made["reset"], made["deleted"]]}


def check_and_list_jobs(connection, now):
    """Checks that the kill left the work undone, and returns the paths of all jobs."""
    jobs = "SELECT name, jobs.id, status FROM jobs JOIN experiments e ON e.id = experiment_id"
    jobs = connection.execute(jobs).fetchall()
    assert {name for name, _, status in jobs if status == "queued"} == set(WAITING), (_RACE, jobs)
    unswept = connection.execute("SELECT * FROM discarded_logs").fetchall()
    assert len(unswept) == 2, (_RACE, unswept)
    # A job ends too soon to be killed while it runs, so its row is set as a server would set it.
    connection.execute(
        """UPDATE jobs SET status = 'running', attempt = 1, leased_until = ?
        WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'interrupted')""",
        [round(now * 1e6)],
    )
    return [f"/experiments/{name}/jobs/{id_}" for name, id_, _ in jobs]
