"""LiteLLM's router and its proxy, each in a process of the environment that has LiteLLM."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

ROOT = Path(__file__).parents[2]
ENVIRONMENT = Path(os.environ.get("LITELLM_VENV", ROOT / ".venv" / "litellm"))
"""The virtual environment with LiteLLM, which the Makefile installs."""

_START_SECONDS = 240
_DOWNLOADS = "MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS"

Call = dict[str, Any]
Answer = tuple[str | None, str | None]
"""The text of an answer, unless the call failed, and the id of its decision."""
Gateway = Callable[[Sequence[Call]], Sequence[Answer]]


def offline() -> dict[str, str]:
    """Variables with which LiteLLM downloads nothing, sends nothing, and has nobody's keys."""
    local = {f"LITELLM_LOCAL_{name}": "True" for name in (*_DOWNLOADS, "POLICY_TEMPLATES")}
    settings = {"LITELLM_TELEMETRY": "False", "LITELLM_MODE": "PRODUCTION", "HF_HUB_OFFLINE": "1"}
    return local | settings | {"PYTHONPATH": str(ROOT / "clients" / "python")}


@contextmanager
def _running(folder: Path, config: Any, *command: str) -> Iterator["subprocess.Popen[str]"]:
    shutil.copytree(Path(__file__).with_name("inside"), folder, dirs_exist_ok=True)
    (folder / "config.yaml").write_text(json.dumps(config))
    program, pipe = str(ENVIRONMENT / "bin" / command[0]), subprocess.PIPE
    with (
        (folder / "litellm.log").open("w") as log,
        subprocess.Popen(
            [program, *command[1:]],
            cwd=folder,
            env=offline(),
            stdin=pipe,
            stdout=pipe if command[0] == "python" else log,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def _stopped(folder: Path) -> RuntimeError:
    return RuntimeError(f"LiteLLM does not answer:\n{(folder / 'litellm.log').read_text()[-4000:]}")


@contextmanager
def router(folder: Path, config: Any) -> Iterator[Gateway]:
    with _running(folder, config, "python", "application.py") as process:

        def serve(calls: Sequence[Call]) -> Sequence[Answer]:
            assert process.stdout
            print(json.dumps(calls), file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise _stopped(folder)
            return [(text, id_) for text, id_ in json.loads(line)]

        yield serve


@contextmanager
def proxy(folder: Path, config: Any) -> Iterator[Gateway]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    callbacks = ["longarm_client.litellm.callback", "spend_log.spend_log"]
    key = f"sk-{os.urandom(16).hex()}"
    config = config | {"litellm_settings": {"callbacks": callbacks, "telemetry": False}}
    config |= {"general_settings": {"master_key": key}}
    options = "--config", "config.yaml", "--host", "127.0.0.1", "--port", str(port)
    url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {key}"}
    with (
        _running(folder, config, "litellm", *options) as process,
        httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as http,
        ThreadPoolExecutor(16) as threads,
    ):
        deadline = time.monotonic() + _START_SECONDS
        while f"running on {url}" not in (folder / "litellm.log").read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise _stopped(folder)
            time.sleep(0.2)
        yield lambda calls: list(threads.map(lambda call: _ask(http, call), calls))


def _ask(http: httpx.Client, call: Call) -> Answer:
    response = http.post("/v1/chat/completions", json=call | {"model": "auto"})
    with suppress(KeyError):  # An error has no choices.
        if call["stream"] and response.is_success:
            lines = (line for line in response.text.splitlines() if line.startswith("data: {"))
            chunks = (json.loads(line.removeprefix("data: ")) for line in lines)
            text = "".join(c["delta"].get("content") or "" for o in chunks for c in o["choices"])
        else:
            text = response.json()["choices"][0]["message"]["content"]
        return text, response.headers.get("x-longarm-decision-id")
    return None, None
