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
    # When they came is not known, so they count from the start of their experiment.
    op.execute(
        "UPDATE drop_notices SET noticed_at = "
        "(SELECT created_at FROM experiments WHERE experiments.id = experiment_id)"
    )
