"""Model providers on a loopback port, which speak OpenAI's protocol and keep their own bill."""

import json
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Model(NamedTuple):
    price: float
    """The price of one token of the answer."""
    quality: float
    failures: float


MODELS = {
    "small": Model(0.000002, 0.3, 0.1),
    "medium": Model(0.00001, 0.75, 0.1),
    "large": Model(0.00004, 0.95, 0.02),
}
GOOD = "good"
REFUSE, BREAK_OFF = "refuse", "break off"
"""Prompts at which every model fails: at once, or within its stream."""


class Providers(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.random = f"http://127.0.0.1:{self.server_port}", random.Random(seed)
        self.bill: list[float] = []
        self.failures = 0

    def model_list(self) -> list[dict[str, Any]]:
        def deployment(name: str) -> dict[str, Any]:
            prices = {"input_cost_per_token": 0, "output_cost_per_token": MODELS[name].price}
            return {"model": f"openai/{name}", "api_base": self.url, "api_key": "none", **prices}

        return [{"model_name": name, "litellm_params": deployment(name)} for name in MODELS]


@contextmanager
def providers(seed: int) -> Iterator[Providers]:
    with Providers(seed) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Providers

    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model, rng = MODELS.get(call["model"], MODELS["large"]), self.server.random
        prompt = call["messages"][-1]["content"]
        if prompt == REFUSE or (prompt != BREAK_OFF and rng.random() < model.failures):
            self.server.failures += 1
            self._answer(500, "application/json", json.dumps({"error": {"message": "overloaded"}}))
            return
        tokens, text = rng.randint(50, 150), GOOD if rng.random() < model.quality else "bad"
        usage = {"prompt_tokens": 10, "completion_tokens": tokens, "total_tokens": 10 + tokens}
        head = {"id": f"answer-{rng.getrandbits(64)}", "created": 1, "model": call["model"]}
        message = {"role": "assistant", "content": text}
        if prompt != BREAK_OFF:
            self.server.bill.append(tokens * model.price)
        if not call.get("stream"):
            choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
            body = head | {"object": "chat.completion", "choices": choices, "usage": usage}
            self._answer(200, "application/json", json.dumps(body))
            return
        head["object"] = "chat.completion.chunk"
        events: list[Any] = [head | {"choices": [{"index": 0, "delta": message}]}]
        if prompt == BREAK_OFF:
            self.server.failures += 1
            events.append({"error": {"message": "the stream broke"}})
        else:
            events.append(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
            events.append(head | {"choices": [], "usage": usage})
        lines = (f"data: {one}\n\n" for one in [*map(json.dumps, events), "[DONE]"])
        self._answer(200, "text/event-stream", "".join(lines))

    def _answer(self, status: int, kind: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Suppresses the log of requests."""
