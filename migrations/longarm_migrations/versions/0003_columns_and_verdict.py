"""From the format of 0.2.0. Each step has a module in `to_0003`, and all share one transaction."""

from alembic import op

from longarm_migrations.to_0003 import auto, evidence, keys, limits, log, routing, steady_clock

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # Running replicas lock these first, so this waits for them and cannot deadlock.
        op.execute("LOCK TABLE experiments, states")
        op.execute("SET LOCAL idle_in_transaction_session_timeout = '5min'")
    evidence.upgrade()
    log.upgrade()
    keys.upgrade()
    steady_clock.upgrade()
    auto.upgrade()
    limits.upgrade()
    routing.upgrade()
