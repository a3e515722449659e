"""A throw-away PgBouncer in transaction mode, with its other settings as they come."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.api import eventually
from tests.support.postgres import free_port
from tests.support.requirements import require


@contextmanager
def pgbouncer(postgres, pool_size=3):
    """Gives the function that turns a database's URL into its URL through the pooler."""
    program = shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    require(program, "PgBouncer")
    port = free_port()
    settings = postgres.folder / f"pgbouncer-{port}.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=longarm\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {pool_size}\n"
        "server_login_retry = 1\n"
    )
    user = "nobody" if os.geteuid() == 0 else None
    with subprocess.Popen([program, "--quiet", settings], user=user) as process:
        try:
            eventually(lambda: is_listening(port))
            yield lambda url: url.replace(f":{postgres.port}/", f":{port}/")
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
