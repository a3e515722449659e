"""The application that `outage` runs under gunicorn, which loads it before it forks."""

import json
import time
from collections.abc import Iterable
from random import random
from wsgiref.types import StartResponse, WSGIEnvironment

from longarm_client import LocalClient

local = LocalClient(experiments=["shop"], timeout=30)
local.ready()


def application(_: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    started = time.perf_counter()
    decision = local.act("shop", context={"basket": random()})
    seconds = time.perf_counter() - started
    local.feedback(decision, reward=random() + (decision.arm == "b"))
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps([decision.decision_id, seconds]).encode()]
