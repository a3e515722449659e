"""A throw-away PgBouncer in transaction mode, with otherwise default settings."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager

from psycopg.conninfo import conninfo_to_dict

from tests.support.api import eventually
from tests.support.cluster import on_node
from tests.support.postgres import free_port
from tests.support.requirements import require


@contextmanager
def pgbouncer(postgres, pool_size=3):
    """Yields a function that turns a database's URL into its URL through the pooler."""
    program = shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    require(program, "PgBouncer")
    port, server = free_port(), conninfo_to_dict(postgres.url)
    login = " ".join(f"{key}={value}" for key, value in server.items() if key != "dbname")
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as settings:
        settings.write(
            f"[databases]\n* = {login}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {pool_size}\n"
            "server_login_retry = 1\n"
        )
        settings.flush()
        if user:
            shutil.chown(settings.name, user)
        with subprocess.Popen([program, "--quiet", settings.name], user=user) as process:
            try:
                eventually(lambda: is_listening(port))
                yield lambda url: on_node(url, ("127.0.0.1", port))
            finally:
                process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
