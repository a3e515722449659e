"""The reference: a bare FastAPI route that sends its body back, on the same uvicorn."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Message(BaseModel):
    experiment: str


@app.post("/echo")
async def echo(message: Message) -> Message:
    return message


@contextmanager
def echo_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        command = [sys.executable, __file__, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                url = f"http://127.0.0.1:{listener.getsockname()[1]}"
                httpx.post(f"{url}/echo", json={"experiment": "up"}, timeout=60).raise_for_status()
                yield url
            finally:
                process.terminate()


if __name__ == "__main__":
    config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
