"""Keys for local decisions, the dashboard's sessions, and the times of drop notices."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("local", sa.Boolean))
    op.create_table(
        "sessions",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
    )
    op.add_column("drop_notices", sa.Column("noticed_at", sa.BigInteger))
    # The old notices' times are not known, so they are dated at the start of their experiment.
    run = op.get_bind().execute
    update = sa.text("UPDATE drop_notices SET noticed_at = :created_at WHERE experiment_id = :id")
    for experiment in run(sa.text("SELECT id, created_at FROM experiments")).mappings().all():
        run(update, dict(experiment))
