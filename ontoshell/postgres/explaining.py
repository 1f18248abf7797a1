"""Asking PostgreSQL for a plan."""

from collections.abc import Sequence

from ontoshell.model.plans import RawPlan
from ontoshell.postgres.connecting import Connection


def explain_sql(
    connection: Connection, sql: str, arguments: Sequence[str | None] = (), *, analyze: bool = False
) -> RawPlan:
    """The object that has the key "Plan". With `analyze` the SQL is run. It raises psycopg's errors."""
    options = "FORMAT JSON, ANALYZE, BUFFERS" if analyze else "FORMAT JSON"
    cursor = connection.execute(f"EXPLAIN ({options}) {sql}", arguments, prepare=False)
    plan: RawPlan = cursor.fetchall()[0][0][0]
    return plan
