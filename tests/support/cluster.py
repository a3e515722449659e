"""A PostgreSQL server or Citus cluster that is already running. See deploy/check-cluster."""

import os
import shlex
import subprocess
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

import psycopg

Node = tuple[str, int]

CLUSTER_URL = os.environ.get("LONGARM_TEST_CLUSTER")


def run(url: str, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []


def workers(url: str) -> list[Node]:
    """Returns Citus's worker nodes, or an empty list for plain PostgreSQL."""
    if not run(url, "SELECT 1 FROM pg_extension WHERE extname = 'citus'"):
        return []
    return run(url, "SELECT * FROM citus_get_active_worker_nodes() ORDER BY 1, 2")


def on_node(url: str, node: Node) -> str:
    user, _, _ = urlsplit(url).netloc.rpartition("@")
    return urlsplit(url)._replace(netloc=f"{user}@{node[0]}:{node[1]}").geturl()


class Cluster(ExitStack):
    """Creates databases on every node as a superuser, and drops them when the context ends."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.url, self.workers = url, workers(url)
        address = urlsplit(url)
        assert not address.query, "give options as variables, like PGSSLMODE"
        self.coordinator = address.hostname or "localhost", address.port or 5432

    def new_database(self, options: str = "") -> str:
        """Creates a database, and adds the Citus extension if the cluster has workers."""
        url = self.new_plain_database(options)
        if self.workers and not options:
            self.add_citus(url)
        return url

    def new_plain_database(self, options: str = "") -> str:
        name = f"longarm_test_{uuid.uuid4().hex[:12]}"
        for node in (self.coordinator, *self.workers):
            run(on_node(self.url, node), f"CREATE DATABASE {name} {options}")
        self.callback(self._drop, name)
        return urlsplit(self.url)._replace(path=name).geturl()

    def _drop(self, name: str) -> None:
        # Citus's own processes would otherwise connect again from the other nodes.
        for sql in ("ALTER DATABASE {} ALLOW_CONNECTIONS false", "DROP DATABASE {} WITH (FORCE)"):
            for node in (self.coordinator, *self.workers):
                run(on_node(self.url, node), sql.format(name))

    def add_citus(self, url: str) -> None:
        for node in (self.coordinator, *self.workers):
            run(on_node(url, node), "CREATE EXTENSION citus")
        run(url, "SELECT citus_set_coordinator_host(%s, %s)", *self.coordinator)
        for node in self.workers:
            run(url, "SELECT citus_add_node(%s, %s)", *node)


def restarting(command: str) -> Callable[[Node], object]:
    """`command` gets a node's host and port, and returns once the node runs again."""
    return lambda node: subprocess.run([*shlex.split(command), *map(str, node)], check=True)
