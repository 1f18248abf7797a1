"""Indexes and constraints as PostgreSQL objects, and what to say when a write breaks one."""

import json
from dataclasses import replace

import psycopg

from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.builtin.storage import search_indexes
from ontoshell.engines.builtin.storage.connections import one_row
from ontoshell.engines.builtin.storage.extensions import installed, obtain
from ontoshell.engines.builtin.storage.facts import TypedProperty
from ontoshell.engines.builtin.storage.graphs import checked_name
from ontoshell.engines.builtin.storage.layout import (
    SCHEMA,
    Graph,
    Index,
    column_name,
    indexed_forms,
    unqualified,
)
from ontoshell.engines.builtin.storage.search_indexes import Way
from ontoshell.model.errors import StatementError
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import is_too_long_for_index
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import raw
from ontoshell.store import reading

_VIOLATION = "ConstraintValidationFailed"
_NO_SUBSTRINGS = "This index serves = and STARTS WITH, but CONTAINS and ENDS WITH will read the whole label."

_INDEXED_COLUMNS = """
    SELECT i.id, i.provider, p.id, p.key, p.type
    FROM ontoshell.label l
    JOIN ontoshell.typed_property p ON p.graph = l.graph AND p.relation = l.relation
    JOIN ontoshell.index i ON i.graph = l.graph AND i.label = l.name AND i.properties = ARRAY[p.key]
    WHERE l.graph = $1 AND l.relation = $2 AND NOT i.on_relationships
        AND (i.is_unique OR NOT i.is_required) AND i.value_type = ''
        AND i.kind NOT IN ('VECTOR', 'FULLTEXT')"""


def index_sql(table: str, keys: tuple[str, ...], name: str = "", *, unique: bool = False) -> list[str]:
    """One index on the values and, for a single key, one on its strings in code point order."""
    values = ", ".join(f"({indexed_forms(key)[0]})" for key in keys)
    statements = [f"CREATE {'UNIQUE ' if unique else ''}INDEX {name and name + ' '}ON {table} ({values})"]
    if len(keys) == 1:
        text = indexed_forms(keys[0])[1]
        if name:
            statements.append(f"CREATE INDEX {name}_text ON {table} (({text})) WHERE {text} IS NOT NULL")
        else:
            # For HypoPG, which sees a collation only on the key itself, and then matches no predicate.
            bare = text.removesuffix(' COLLATE "C")')
            statements.append(f'CREATE INDEX ON {table} ({bare}) COLLATE "C")')
    return statements


def require_format_for(graph: Graph, index: reading.Index) -> None:
    if index.kind != "RANGE" or index.value_type:
        graph.require_format_2("A type constraint" if index.value_type else f"This {index.kind} index")


def _way(connection: Connection, index: Index) -> Way:
    match index.kind, len(index.properties):
        case "VECTOR", _:
            return search_indexes.vector_way(connection, index)
        case "FULLTEXT", _:
            return Way("tsvector-gin")
        case "TEXT", 1:
            trigrams = obtain(connection, "pg_trgm")
            if trigrams.schema:
                return Way("pg_trgm", f"CONTAINS and ENDS WITH will use pg_trgm. {trigrams.remark}".strip())
            return Way("spgist", f"{_NO_SUBSTRINGS} {trigrams.remark}")
        case "TEXT", _:
            return Way("", f"{_NO_SUBSTRINGS} For those, give each property a TEXT index of its own.")
        case "POINT", _:
            return Way("", "A POINT index serves = here. A distance or a bounding box reads the whole label.")
    return Way("")


def _register(connection: Connection, graph: Graph, index: Index) -> Index:
    name = checked_name(index.name, "an index or a constraint")
    values = [
        graph.id,
        name,
        index.label,
        [*index.properties],
        index.on_relationships,
        index.unique,
        index.required,
    ]
    if graph.format > 1:
        values += [
            index.kind,
            index.value_type,
            [*index.more_labels],
            json.dumps(index.config),
            index.provider,
        ]
    placeholders = ", ".join(f"${at + 1}" for at in range(len(values)))
    (number,) = one_row(
        connection, f"INSERT INTO ontoshell.index VALUES (DEFAULT, {placeholders}) RETURNING id", values
    )
    return replace(index, id=number)


def build_index(connection: Connection, graph: Graph, wanted: Index) -> list[str]:
    """`wanted` has no id yet, and its labels have tables. Call it in a transaction. It gives any notice."""
    require_format_for(graph, wanted)
    provider, notice = _way(connection, wanted)
    index = _register(connection, graph, replace(wanted, provider=provider))
    table = graph.tables(index.on_relationships)[index.label]
    if index.required:
        _require(connection, table, index)
    if index.value_type:
        _require_type(connection, table, index)
    if index.is_search:
        search_indexes.build(connection, graph, index)
    elif index.provider:
        value, text = indexed_forms(index.properties[0])
        connection.execute(f"CREATE INDEX {index.relation} ON {table} USING hash (({value}))")
        _index_strings(connection, table, f"{index.relation}_text", text, index.provider)
    elif index.is_indexed:
        try:
            for statement in index_sql(table, index.properties, index.relation, unique=index.unique):
                connection.execute(statement)
        except psycopg.errors.UniqueViolation as error:
            raise StatementError(
                f"The constraint cannot be made: two {_elements(index)} have {_clash(index, error)}.",
                kind=_VIOLATION,
            ) from None
    if index.is_indexed and graph.format > 1 and not index.on_relationships:
        index_typed_columns(connection, graph, table)
    return [notice] if notice else []


def _index_strings(connection: Connection, table: str, name: str, text: str, provider: str) -> None:
    """For a TEXT index. Unlike a B-tree, these hold strings of any length."""
    connection.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {table} USING spgist (({text}))")
    if provider == "pg_trgm" and (trigrams := installed(connection, "pg_trgm")):
        key = f"({text}) {trigrams.schema}.gin_trgm_ops"
        connection.execute(f"CREATE INDEX IF NOT EXISTS {name}_gin ON {table} USING gin ({key})")


def index_typed_columns(connection: Connection, graph: Graph, table: str) -> None:
    """An index on one key of a label covers that key's columns too. Call it with the table locked."""
    rows = connection.execute(_INDEXED_COLUMNS, [graph.id, unqualified(table)]).fetchall()
    for index_id, provider, id_, key, type_ in rows:
        column = column_name(TypedProperty(id_, table, key, type_))
        if provider and type_ == "string":
            _index_strings(connection, table, f"i{index_id}_{column}", column, provider)
        else:
            connection.execute(f"CREATE INDEX IF NOT EXISTS i{index_id}_{column} ON {table} ({column})")


def _require(connection: Connection, table: str, index: Index) -> None:
    keys = ", ".join(map(quote, index.properties))
    connection.execute(
        f"CREATE CONSTRAINT TRIGGER {index.relation} AFTER INSERT OR UPDATE ON {table} "
        f"DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (NOT NEW.props ?& ARRAY[{keys}]) "
        f"EXECUTE FUNCTION ontoshell.require_properties({keys})"
    )
    (lacking,) = one_row(connection, f"SELECT count(*) FROM {table} WHERE NOT props ?& ARRAY[{keys}]")
    if lacking:
        raise StatementError(
            f"The constraint cannot be made: {' or '.join(index.properties)} is missing from {lacking:,} "
            f"of the {_elements(index)}.",
            kind=_VIOLATION,
        )


def _require_type(connection: Connection, table: str, index: Index) -> None:
    from ontoshell.compiler.values.entities import stored  # Opening a database should not wait for these.
    from ontoshell.compiler.values.operators import is_type
    from ontoshell.cypher import syntax as s
    from ontoshell.cypher.parser import parse_expression

    test = parse_expression(f"null IS :: {index.value_type}")
    if not isinstance(test, s.IsType):
        raise StatementError(f"{index.value_type} is not a type.")
    holds = generate(is_type(stored(raw("props"), index.properties[0]), test.type).sql).text
    (misfits,) = one_row(connection, f"SELECT count(*) FROM {table} WHERE NOT {holds}")
    if misfits:
        raise StatementError(
            f"The constraint cannot be made: {index.properties[0]} is not of the type {index.value_type} in "
            f"{misfits:,} of the {_elements(index)}.",
            kind=_VIOLATION,
        )
    connection.execute(f"ALTER TABLE {table} ADD CONSTRAINT {index.relation} CHECK ({holds})")


def drop_index(connection: Connection, graph: Graph, index: Index) -> None:
    """Call it in a transaction."""
    connection.execute("DELETE FROM ontoshell.index WHERE id = $1", [index.id])
    if index.is_search:
        search_indexes.drop(connection, graph, index)
    table = graph.tables(index.on_relationships)[index.label]
    columns = (f"i{index.id}_{column_name(each)}" for each in graph.facts.typed.get(table, ()))
    names = [index.relation, f"{index.relation}_text", *columns]
    names += [f"{name}_gin" for name in names if index.provider == "pg_trgm"]
    connection.execute(f"DROP INDEX IF EXISTS {', '.join(f'{SCHEMA}.{name}' for name in names)}")
    if index.value_type:
        connection.execute(f"ALTER TABLE {table} DROP CONSTRAINT IF EXISTS {index.relation}")
    if index.required:
        connection.execute(f"DROP TRIGGER IF EXISTS {index.relation} ON {table}")


def check_required_properties(connection: Connection, graph: Graph) -> None:
    """Check now and not at the commit, so that the statement at fault is the one to fail."""
    names = ", ".join(f"{SCHEMA}.{index.relation}" for index in graph.indexes if index.required)
    connection.execute(f"SET CONSTRAINTS {names} IMMEDIATE; SET CONSTRAINTS {names} DEFERRED")


def violation(graph: Graph, error: psycopg.Error) -> StatementError | None:
    """The error in the graph's words, if one of its indexes or constraints caused it."""
    relation = (error.diag.constraint_name or "").removesuffix("_text")
    index = next((index for index in graph.indexes if index.relation == relation), None)
    if is_too_long_for_index(error):
        return StatementError(
            "A value is too long for the index on its property, which holds about 2,700 bytes once "
            "compressed. Shorten the value, or do without the index."
        )
    if index is None:
        return None
    if isinstance(error, psycopg.errors.UniqueViolation):
        fault = f"two {_elements(index)} would have {_clash(index, error)}"
    elif index.value_type:
        fault = f"{index.properties[0]} must be of the type {index.value_type} in all {_elements(index)}"
    else:
        fault = f"all {_elements(index)} must have {' and '.join(index.properties)}"
    return StatementError(f"The constraint {index.name} forbids this: {fault}.", kind=_VIOLATION)


def _elements(index: Index) -> str:
    return f":{index.label} {'relationships' if index.on_relationships else 'nodes'}"


def _clash(index: Index, error: psycopg.Error) -> str:
    """PostgreSQL's detail is `Key (…)=(values) …`, in any language. Some users may not see it."""
    values = (error.diag.message_detail or "").partition(")=(")[2].rpartition(")")[0]
    keys = " and ".join(index.properties)
    return f"the same {keys}, {values}" if values else f"the same {keys}"
