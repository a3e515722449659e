"""A transcript is the requests that a release got on its recorded database, with its answers.

It is data, so a later recording may ask other questions without touching an earlier one. A step
is one of:

    {"topic", "method", "path", "body", "key", "fresh", "status", "answer"}
    {"finish": [job paths]}        waits for these jobs, and for all that were started
    {"skip": seconds, "settle": [experiments]}    moves the clock, and waits for their windows

`fresh` names the fields of an answer that differ from run to run, such as a new decision's id.
"""

import csv
import io
import json

from tests.support.api import eventually


class Player:
    def __init__(self, api, clock):
        self.api, self._clock = api, clock
        self._started_jobs = []

    def play(self, step):
        """The step, with this server's `status` and `answer` if it is a request."""
        if "finish" in step:
            self._finish(step["finish"])
        elif "skip" in step:
            self._clock.move(step["skip"])
            for name in step["settle"]:
                self.api.settle(name)
        else:
            return step | self._ask(step)
        return step

    def _ask(self, step):
        headers = {"Authorization": f"Bearer {step['key']}"} if step["key"] else {}
        response = self.api.request(
            step["method"], step["path"], json=step["body"], headers=headers
        )
        answer = _parsed(response)
        if response.status_code == 202:
            experiment = step["path"].split("/")[2]
            self._started_jobs.append(f"/experiments/{experiment}/jobs/{answer['id']}")
        return {"status": response.status_code, "answer": answer}

    def _finish(self, jobs):
        def ended(path):
            return self.api.get(path).json()["status"] not in ("queued", "running")

        for path in jobs + self._started_jobs:
            eventually(lambda path=path: ended(path))
        self._started_jobs = []


def _parsed(response):
    if response.status_code == 204:
        return None
    match response.headers.get("content-type", "").partition(";")[0]:
        case "application/jsonl":
            return [json.loads(line) for line in response.content.splitlines()]
        case "text/csv":
            # A program may read a column by its place, so new ones must come last.
            header, *rows = csv.reader(io.StringIO(response.text, newline=""))
            columns = [f"{at}:{name}" for at, name in enumerate(header)]
            return [dict(zip(columns, row, strict=True)) for row in [header, *rows]]
        case "application/json" | "application/problem+json":
            return response.json()
    return response.text
