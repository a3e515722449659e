"""`python -m tests.storage.record_release` records today's formats, for later versions to open.

Run it for a release that changes what is stored. Never record over a released one.
"""

import gzip
import json
import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from longarm.storage.migrations import VERSION_TABLE

from tests.support.api import serving
from tests.support.experiments import ARMS_WITH_VECTORS, every_learner

RELEASED = Path(__file__).with_name("released")


def fill(api):
    draw, names = random.Random(0), []
    for learner in every_learner():
        name = api.create(
            "-".join(map(str, learner.values())),
            arms=ARMS_WITH_VECTORS,
            learner=learner,
            holdout={"arm": "a", "share": 0.2},
        )
        for plan in ("free", "pro", "free"):
            context = {"plan": plan, "visits": draw.randrange(9)}
            api.play(name, 30, lambda _: {"reward": draw.paretovariate(1.2)}, 10, context=context)
        names.append(name)

    shop = api.create("shop", feedback={"combine": "sum", "default": 0, "bounds": [-9, 99]})
    order = api.act(shop, arms=[{"name": "own", "payload": {"é": 1}}], subject="s", request_id="r")
    api.feedback(order, reward=5, feedback_id="order", scale=2)
    api.act(shop, deferred=True)
    imports = f"/experiments/{shop}/imports"
    imports += f"/{api.ok('POST', imports, {'digest': 'file'})['id']}"
    api.ok(
        "POST",
        f"{imports}/rows",
        {"rows": [{"row": 2, "arm": "a", "outcome": 3, "context": {"n": 1}}]},
    )
    api.finish(shop, api.ok("POST", f"{imports}/finish", {"rows": 1}))
    span = {"start": api.log(names[0])[80]["made_at"], "end": "2999-01-01T00:00:00Z"}
    api.finish(names[0], api.ok("POST", f"/experiments/{names[0]}/void", span))

    private = api.create("private", privacy={"epsilon": 1, "low": 0, "high": 9})
    api.feedback(api.act(private), noised=-312)
    return [*names, shop, private]


def record():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "longarm.db")
        with serving(f"sqlite:///{path}", admin_key="secret") as api:
            seen = {
                name: {
                    "settings": api.ok("GET", f"/experiments/{name}"),
                    "report": api.report(name),
                    "history": api.ok("GET", f"/experiments/{name}/history"),
                    "log": api.log(name),
                }
                for name in fill(api)
            }
            key = api.ok("POST", "/keys", {"role": "reader", "experiments": ["shop"]})
        with closing(sqlite3.connect(path)) as connection:
            [(revision,)] = connection.execute(f"SELECT version_num FROM {VERSION_TABLE}")
            release = {"sql": "\n".join(connection.iterdump()), "experiments": seen, "key": key}
    with (RELEASED / f"{revision}.json.gz").open("xb") as file:
        file.write(gzip.compress(json.dumps(release).encode(), mtime=0))


if __name__ == "__main__":
    record()
