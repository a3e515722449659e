"""The table of the clock by which data is deleted. The first server to start fills it."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "steady_clock",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *(
            sa.Column(name, sa.BigInteger, nullable=False)
            for name in ("time", "lag", "lagging_since")
        ),
    )
