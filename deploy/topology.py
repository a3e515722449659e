"""The services of docker-compose.yml as plain processes, each on a loopback address of its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

# PostgreSQL refuses to run as root.
_DATABASE_USER = "nobody"


def wait_until(check: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not check():
        if time.monotonic() > deadline:
            raise TimeoutError("it did not happen within a minute")
        time.sleep(0.05)


class Topology:
    """Stands in for the container engine, and for what each image does when it starts."""

    def __init__(self, folder: Path, variables: dict[str, str]) -> None:
        config = ["docker-compose", "--env-file=/dev/null", "--profile=simulator", "config"]
        resolved = subprocess.check_output([*config, "--format=json"], env=os.environ | variables)
        self._services = json.loads(resolved)["services"]
        self._folder = folder
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        postgres = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self._path = f"{Path(sys.executable).parent}:{postgres}:{os.environ['PATH']}"

    def __enter__(self) -> Self:
        shutil.chown(self._folder, _DATABASE_USER)
        addresses = {name: f"127.0.1.{at}" for at, name in enumerate(self._services, start=1)}
        hosts = self._folder / "hosts"
        hosts.write_text("".join(f"{address} {name}\n" for name, address in addresses.items()))
        subprocess.run(["mount", "--bind", hosts, "/etc/hosts"], check=True)
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        # Otherwise the proxy would call from 127.0.0.1, which uvicorn trusts without being told.
        for address in addresses.values():
            subprocess.run(["ip", "address", "add", f"{address}/32", "dev", "lo"], check=True)
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes.values()):
            process.terminate()
            process.wait()

    def start_database(self) -> None:
        service = self._services["database"]
        user, name, password = (
            service["environment"][f"POSTGRES_{part}"] for part in ("USER", "DB", "PASSWORD")
        )
        (self._folder / "password").write_text(password)
        options = [f"--username={user}", "--pwfile=password", "--encoding=UTF8", "--no-sync"]
        self._start("database", "initdb", "-D", "data", *options, user=_DATABASE_USER).wait()
        (self._folder / "data" / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
        self._start("database", "postgres", "-D", "data", "-h", "*", "-k", "", user=_DATABASE_USER)

        environment = {"PATH": self._path, "PGPASSWORD": password}
        _, *health_check = service["healthcheck"]["test"]
        wait_until(lambda: not subprocess.call([*health_check, "--quiet"], env=environment))
        subprocess.run(
            ["createdb", "-h", "database", "-U", user, name], env=environment, check=True
        )

    def start_replica(self, name: str) -> None:
        self._start(name, "longarm", "serve", "--host", name)

    def start_proxy(self) -> None:
        [caddyfile] = self._services["proxy"]["volumes"]
        self._start("proxy", "caddy", "run", "--adapter=caddyfile", "--config", caddyfile["source"])

    def run_simulator(self) -> int:
        return self._start("simulator", "longarm", *self._services["simulator"]["command"]).wait()

    def kill(self, name: str) -> None:
        self._processes[name].kill()
        self._processes[name].wait()

    def logs(self) -> str:
        return "".join(f"== {log.stem}\n{log.read_text()}" for log in self._folder.glob("*.log"))

    def _start(self, name: str, *command: str, user: str | None = None) -> subprocess.Popen[bytes]:
        environment = {"PATH": self._path, "HOME": str(self._folder)}
        environment |= self._services[name].get("environment", {})
        with (self._folder / f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(
                command, env=environment, cwd=self._folder, user=user, stdout=log, stderr=log
            )
        return self._processes[name]
