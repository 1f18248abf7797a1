"""What PostgreSQL's planner knows and can imagine, which is the same under every engine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine, IndexDefinition


def table_rows(engine: Engine, names: Sequence[str]) -> dict[str, float]:
    """The planner's row count for each of these tables that has one."""
    query = "SELECT relname, reltuples FROM pg_class WHERE relname = ANY($1) AND reltuples >= 0"
    with shielded(engine):
        return dict(engine.connection.execute(query, (list(names),)).fetchall())


def has_hypopg(engine: Engine) -> bool:
    return _hypopg_schema(engine) is not None


@contextmanager
def hypothetical_index(engine: Engine, definition: IndexDefinition) -> Iterator[None]:
    """Plans made inside see the index. It needs HypoPG."""
    schema, made = _hypopg_schema(engine), []
    try:
        with shielded(engine):
            for sql in definition.sql:
                create = f"SELECT indexrelid::text FROM {schema}.hypopg_create_index($1)"
                made += engine.connection.execute(create, (sql,)).fetchall()
        yield
    finally:
        # They live in the backend's memory, where no rollback reaches them.
        with shielded(engine):
            for row in made:
                engine.connection.execute(f"SELECT {schema}.hypopg_drop_index($1::oid)", row)


def _hypopg_schema(engine: Engine) -> str | None:
    with shielded(engine):
        query = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'hypopg'"
        row = engine.connection.execute(query).fetchone()
    return str(row[0]) if row else None
