"""A loopback server that records the bytes that it gets, and misbehaves on request."""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

HANG_UP = "hang up"
STALL = "stall"
SLOW_HEAD = "slow head"
SLOW_BODY = "slow body"


def problem(status, code, **headers):
    body = json.dumps({"status": status, "code": code, "detail": f"because {code}"})
    return status, body, {name.replace("_", "-"): value for name, value in headers.items()}


@dataclass
class Seen:
    path: str
    body: bytes
    key: str | None
    at: float
    headers: Message


class Wire(ThreadingHTTPServer):
    """`mishaps` answer first, one a request. `decision` overrides fields of the answer to /act."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        """All but withdrawals, which come in the background."""
        self.withdrawn = []
        self.mishaps = deque()
        self.decision = {}
        self.table = None
        """The answer to a request for a private policy."""
        self.closing = threading.Event()
        self._numbers = count(1)

    def bodies(self, start):
        return [seen.body for seen in self.seen if seen.path.startswith(start)]

    def reply(self, path, request):
        if "requests" in request:
            single = path.removesuffix("/batch")
            return {"results": [self.reply(single, each) for each in request["requests"]]}
        if path.endswith("/private-policy"):
            return self.table
        if path != "/act":
            return {"status": "accepted"}
        return {
            "decision_id": f"d{next(self._numbers)}",
            "arm": "bold",
            "probability": 0.5,
            "expires_at": (datetime.now(UTC) + timedelta(minutes=5)).isoformat(),
            "added_in_a_later_version": True,
        } | self.decision


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        wire = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        mishap = None
        if self.path == "/withdraw":
            wire.withdrawn += json.loads(body)["requests"]
        else:
            mishap = wire.mishaps.popleft() if wire.mishaps else None
            key = self.headers.get("Authorization")
            wire.seen.append(Seen(self.path, body, key, time.time(), self.headers))
        if mishap == STALL:
            wire.closing.wait()
        if mishap in (SLOW_HEAD, SLOW_BODY):
            self._trickle(b"Content-Length: 9999\r\n\r\n" if mishap == SLOW_BODY else b"Slow: ")
        if isinstance(mishap, str):
            return
        answer = mishap or (200, json.dumps(wire.reply(self.path, json.loads(body or "{}"))), {})
        status, text, headers = answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(text)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def _trickle(self, head):
        with suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n" + head)
            for _ in range(1_000):
                if not self.server.closing.wait(0.02):
                    self.wfile.write(b" ")

    do_GET = do_POST = do_PUT = do_DELETE = _handle  # noqa: N815

    def log_message(self, *_):
        pass


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
