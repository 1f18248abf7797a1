"""Running a TypeQL write, and counting what it did. The extension keeps no counters for TypeQL."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from ontoshell.postgres.connecting import Connection
from ontoshell.typeql.outline import leading_matches, stages_of, unconnected_parts

# Entities, relations and attributes are nodes. Ownerships and role players count as relationships.
_TALLY = """
SELECT current_setting('track_counts')::bool, array_agg(pg_stat_get_xact_tuples_inserted(id) ORDER BY n)
       || array_agg(pg_stat_get_xact_tuples_deleted(id) ORDER BY n)
FROM unnest('{og_data.og_node, og_data.og_edge, og_data.og_role_player}'::regclass[])
     WITH ORDINALITY t (id, n)
"""
_COUNTERS = [
    f"{noun}-{verb}" for verb in ("created", "deleted") for noun in ("nodes", *["relationships"] * 2)
]
# Only a `sub` makes the extension place new types in its hierarchy. Until then they match nothing.
_PLACE_NEW_TYPES = """
SELECT og_relabel(g.graph_id) FROM og_catalog.graph g WHERE g.name = $1 AND EXISTS (
    SELECT FROM og_catalog.type t WHERE t.graph_id = g.graph_id
    AND NOT EXISTS (SELECT FROM og_catalog.type_label l WHERE l.type_id = t.type_id))
"""


def can_count(connection: Connection) -> bool:
    return bool(connection.execute(_TALLY).fetchall()[0][0])


def write(connection: Connection, graph: str, text: str) -> dict[str, int]:
    """Gives its counters. It raises psycopg's errors."""
    stages = stages_of(text)
    has_parts = len(unconnected_parts(leading_matches(stages))) > 1
    with connection.transaction():
        [(_, before)] = connection.execute(_TALLY).fetchall()
        with _planning_parts_apart(connection) if has_parts else nullcontext():
            replies = connection.execute("SELECT og_typeql($1, $2)", [graph, text]).fetchall()
        [(_, after)] = connection.execute(_TALLY).fetchall()
        counters = dict.fromkeys(_COUNTERS, 0)
        for name, earlier, later in zip(_COUNTERS, before, after, strict=True):
            counters[name] += later - earlier
        counters["definitions-applied"] = sum(reply.get("defined", 0) for (reply,) in replies)
        if any(stage.name == "define" for stage in stages):
            connection.execute(_PLACE_NEW_TYPES, [graph])
    return {name: count for name, count in counters.items() if count}


@contextmanager
def _planning_parts_apart(connection: Connection) -> Iterator[None]:
    """In mid-load statistics lag, and the planner may then multiply whole types before it filters any."""
    swap = "SELECT current_setting('from_collapse_limit'), set_config('from_collapse_limit', $1, true)"
    [(usual, _)] = connection.execute(swap, ["1"]).fetchall()
    yield
    connection.execute(swap, [usual])
