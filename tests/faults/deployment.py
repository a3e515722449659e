"""Two replicas and their database, and the faults that each kind of database can be given."""

import os
import time
from contextlib import ExitStack

from longarm_simulator.server import ServerProcess
from tests.faults.locks import write_lock
from tests.support.cluster import on_node, restarting, run
from tests.support.postgres import free_port
from tests.support.processes import frozen

_DROP_CONNECTIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type LIKE 'client%'
"""
_SHARD_OF_EXPERIMENT = """
    SELECT shardid, nodename, nodeport FROM pg_dist_shard_placement WHERE shardid = (
        SELECT get_shard_id_for_distribution_column('longarm.states', %s::integer)
    )
"""


class Deployment(ExitStack):
    """`faults` names its methods, each with its weight. They take a `Random` and a duration."""

    def __init__(self, database):
        super().__init__()
        self.database, self.faults = database, {"kill": 6, "freeze": 30}
        self.ports = [free_port(), free_port()]
        self.replicas = [self.start(at) for at in range(2)]
        self.urls = [replica.url for replica in self.replicas]

    def start(self, at):
        return self.enter_context(ServerProcess(self.database, "--port", str(self.ports[at])))

    def kill(self, draw, _):
        at = draw.randrange(2)
        assert "Unexpected" not in self.replicas[at].log(), self.replicas[at].log()
        self.replicas[at].process.kill()
        self.replicas[at].process.wait()
        self.replicas[at] = self.start(at)

    def freeze(self, draw, seconds):
        with frozen([draw.choice(self.replicas).process.pid]):
            time.sleep(seconds)


class OnSqlite(Deployment):
    def __init__(self, folder):
        super().__init__(f"sqlite:///{folder / 'longarm.db'}")
        self.faults |= {"lock_database": 20}

    def lock_database(self, _, seconds):
        with write_lock(self.database):
            time.sleep(seconds)


class OnPostgres(Deployment):
    def __init__(self, postgres):
        super().__init__(postgres.new_database())
        self.postgres = postgres
        self.faults |= {"restart_database": 4, "freeze_database": 20, "drop_connections": 40}

    def freeze_database(self, _, seconds):
        with self.postgres.frozen():
            time.sleep(seconds)

    def drop_connections(self, *_):
        run(self.database, _DROP_CONNECTIONS)

    def restart_database(self, *_):
        self.postgres.stop()
        self.postgres.start()


class OnCluster(Deployment):
    def __init__(self, cluster, experiments):
        super().__init__(cluster.new_database())
        self.cluster, self.experiments = cluster, experiments
        self.faults |= {"drop_connections": 40}
        if len(cluster.workers) > 1:
            self.faults |= {"move_shard": 8}
        if command := os.environ.get("LONGARM_TEST_RESTART"):
            self.restart = restarting(command)
            self.faults |= {"restart_coordinator": 3, "restart_worker": 8 * bool(cluster.workers)}

    def drop_connections(self, draw, _):
        node = draw.choice([self.cluster.coordinator, *self.cluster.workers])
        run(on_node(self.database, node), _DROP_CONNECTIONS)

    def restart_coordinator(self, *_):
        self.restart(self.cluster.coordinator)

    def restart_worker(self, draw, _):
        self.restart(draw.choice(self.cluster.workers))

    def move_shard(self, draw, _):
        """One that is being written to."""
        experiment_id = draw.randint(1, self.experiments)
        [(shard, *source)] = run(self.database, _SHARD_OF_EXPERIMENT, experiment_id)
        target = draw.choice([node for node in self.cluster.workers if [*node] != source])
        mode = draw.choice(["force_logical", "block_writes"])
        move = "SELECT citus_move_shard_placement(%s, %s, %s, %s, %s, %s)"
        run(self.database, move, shard, *source, *target, mode)
