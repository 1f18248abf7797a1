"""Finding the properties that have one type throughout a table, and giving those of a label columns.

PostgreSQL generates each column from `props`, so no writer needs to know of it. A column is never dropped,
since SQL that another session has compiled may name it. A type's table is a partition, and can have none.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.builtin.storage.connections import acting_as_owner, one_row
from ontoshell.engines.builtin.storage.facts import TypedProperty
from ontoshell.engines.builtin.storage.giving_way import Upkeep
from ontoshell.engines.builtin.storage.indexes import index_typed_columns
from ontoshell.engines.builtin.storage.layout import Graph, column_name, unqualified
from ontoshell.engines.table_sizes import measure
from ontoshell.postgres.connecting import Connection

_MOST_PER_TABLE = 32  # Each adds to the cost of every write.
_SAMPLED_ROWS = 2000
_LEAST_SHARE = 0.05  # of the rows
_LONGEST_MEAN_BYTES = 200  # A column is a second copy, and longer ones would slow every scan of the table.

_COLUMN_TYPES = {"boolean": "boolean", "integer": "bigint", "float": "float8", "string": 'text COLLATE "C"'}

# The value if it has the type, and else NULL. NaN, the infinities and -0.0 don't count as floats.
_IF_OF_TYPE = {
    "boolean": "CASE WHEN jsonb_typeof({0}) = 'boolean' THEN {0}::boolean END",
    "string": "CASE WHEN jsonb_typeof({0}) = 'string' THEN {0} #>> '{{}}' END",
    "integer": "CASE WHEN jsonb_typeof({0}) = 'number' THEN "
    "CASE WHEN scale({0}::numeric) = 0 THEN {0}::bigint END END",
    "float": "CASE WHEN jsonb_typeof({0}) = 'number' THEN CASE "
    "WHEN CASE WHEN {0}::numeric = 0 THEN scale({0}::numeric) NOT IN (0, 20) "
    "ELSE scale({0}::numeric) > 0 AND abs({0}::numeric) < '1e309' END THEN {0}::float8 END END",
}

_UNIFORM = f"""
    SELECT key, min(kind)
    FROM {{sample}}, jsonb_each(t.props), LATERAL (SELECT ontoshell.type_of(value) AS kind) AS typed
    GROUP BY key
    HAVING min(kind) = max(kind) AND min(kind) = ANY ($1) AND count(*) >= $2
        AND avg(pg_column_size(value)) <= {_LONGEST_MEAN_BYTES}
    ORDER BY count(*) DESC, key LIMIT {_MOST_PER_TABLE}"""


def learn_types(upkeep: Upkeep, graph: Graph, table: str) -> bool:
    """Outside a transaction. False if another session was in the way."""
    connection = upkeep.connection
    wanted = _candidates(connection, graph, table)
    # A column that failed before is likely to fail again, which can be seen without a lock.
    if any(each.id for each in wanted):
        wanted = _fitting(connection, wanted)
    if not wanted:
        return True
    has_columns = table in graph.labels.values()
    rewrites = has_columns and any(not each.id for each in wanted)
    mode = "ACCESS EXCLUSIVE" if rewrites else "SHARE ROW EXCLUSIVE"
    return upkeep.alone(table, mode, partial(_establish, connection, graph, wanted, has_columns))


def _candidates(connection: Connection, graph: Graph, table: str) -> list[TypedProperty]:
    """Those that a sample suggests, and that don't hold already. New ones have the id 0."""
    size = measure(connection, [table])[table]
    uniform = connection.execute(
        _UNIFORM.format(sample=size.sample("t", _SAMPLED_ROWS)),
        [list(_COLUMN_TYPES), _LEAST_SHARE * min(size.rows, _SAMPLED_ROWS)],
    ).fetchall()
    known = {(each.key, each.type): each for each in graph.facts.typed.get(table, ())}
    new = [TypedProperty(0, table, *each) for each in uniform if each not in known]
    healed = [known[each] for each in uniform if each in known and not known[each].holds]
    return healed + new[: max(0, _MOST_PER_TABLE - len(known))]


def _fitting(connection: Connection, wanted: Sequence[TypedProperty]) -> list[TypedProperty]:
    tests = ", ".join(f"bool_or({_is_misfit(each, 't', has_column=False)})" for each in wanted)
    misfits = one_row(connection, f"SELECT {tests} FROM {wanted[0].table} t")
    return [each for each, has_misfit in zip(wanted, misfits, strict=True) if not has_misfit]


def _establish(
    connection: Connection, graph: Graph, wanted: Sequence[TypedProperty], has_columns: bool
) -> None:
    """The table is locked against writes."""
    table, relation = wanted[0].table, unqualified(wanted[0].table)
    listing = "SELECT key, type FROM ontoshell.typed_property WHERE graph = $1 AND relation = $2"
    present = set(connection.execute(listing, [graph.id, relation]))  # Another session may have come first.
    new = [_register(connection, graph, each) for each in wanted if (each.key, each.type) not in present]
    with acting_as_owner(connection):
        if new and has_columns:
            connection.execute(f"ALTER TABLE {table} {', '.join(map(_column_definition, new))}")
            index_typed_columns(connection, graph, table)
        for each in new:
            connection.execute(
                f"CREATE TRIGGER {column_name(each)} AFTER INSERT OR UPDATE ON {table} FOR EACH ROW "
                f"WHEN ({_is_misfit(each, 'NEW', has_columns)}) "
                f"EXECUTE FUNCTION ontoshell.observe_misfit({graph.id}, {each.id})"
            )
    for each in (*new, *(each for each in wanted if each.id)):
        _record_whether_it_holds(connection, graph, each, has_columns)


def _register(connection: Connection, graph: Graph, wanted: TypedProperty) -> TypedProperty:
    (number,) = one_row(
        connection,
        "INSERT INTO ontoshell.typed_property VALUES (nextval('ontoshell.catalogue_id'), $1, $2, $3, $4) "
        "RETURNING id",
        [graph.id, unqualified(wanted.table), wanted.key, wanted.type],
    )
    return replace(wanted, id=number)


def _record_whether_it_holds(
    connection: Connection, graph: Graph, typed: TypedProperty, has_column: bool
) -> None:
    arguments = [graph.id, unqualified(typed.table), [str(typed.id)]]
    connection.execute(
        "DELETE FROM ontoshell.observation WHERE graph = $1 AND relation = $2 AND kind = 'misfit' "
        "AND names = $3",
        arguments,
    )
    connection.execute(
        "SELECT ontoshell.observe($1, $2, 'misfit', $3) "
        f"FROM {typed.table} t WHERE {_is_misfit(typed, 't', has_column)} LIMIT 1",
        arguments,
    )


def _column_definition(typed: TypedProperty) -> str:
    value = _IF_OF_TYPE[typed.type].format(f"(props -> {quote(typed.key)})")
    return f"ADD {column_name(typed)} {_COLUMN_TYPES[typed.type]} GENERATED ALWAYS AS ({value}) STORED"


def _is_misfit(typed: TypedProperty, row: str, has_column: bool) -> str:
    has_key = f"{row}.props ? {quote(typed.key)}"
    if has_column:
        return f"{row}.{column_name(typed)} IS NULL AND {has_key}"
    value = f"({row}.props -> {quote(typed.key)})"
    if typed.type == "float":
        return f"{has_key} AND {_IF_OF_TYPE['float'].format(value)} IS NULL"
    if typed.type == "integer":  # It is tested for every row, so it looks the key up as seldom as it can.
        return f"CASE jsonb_typeof{value} WHEN 'number' THEN scale({value}::numeric) > 0 ELSE {has_key} END"
    return f"jsonb_typeof{value} <> '{typed.type}'"
