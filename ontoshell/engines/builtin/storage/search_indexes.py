"""Vector and full-text indexes. Each is a table of what is searched, which triggers keep in step.

So a vector is parsed, and a text split into words, once: when that property is written.
"""

from typing import NamedTuple

from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.builtin.storage.connections import acting_as_owner, one_row
from ontoshell.engines.builtin.storage.extensions import installed, obtain
from ontoshell.engines.builtin.storage.layout import Graph, Index
from ontoshell.postgres.connecting import Connection

_TRIGGERS = ("added", "changed", "removed")
_MOST_IN_HNSW, _MOST_IN_HALF_PRECISION = 2000, 4000
_HAS_HNSW, _HAS_HALF_PRECISION = (0, 5), (0, 7)  # versions of pgvector


class Way(NamedTuple):
    """How an index is served on this server."""

    provider: str
    notice: str = ""


def vector_way(connection: Connection, index: Index) -> Way:
    pgvector, size = obtain(connection, "vector"), index.config.get("vector.dimensions")
    if not pgvector.schema:
        return Way("exact-scan", f"Searches will compare every vector: exact, but slow. {pgvector.remark}")
    halves = _is_cosine(index) and pgvector.version >= _HAS_HALF_PRECISION
    most = _MOST_IN_HALF_PRECISION if halves else _MOST_IN_HNSW
    if not isinstance(size, int):
        obstacle = "the option `vector.dimensions`"
    elif pgvector.version < _HAS_HNSW:
        obstacle = "a later pgvector"
    elif size > most:
        obstacle = f"at most {most:,} dimensions"
    else:
        notice = f"Searches will use pgvector's HNSW index, which is approximate. {pgvector.remark}"
        return Way("pgvector-hnsw", notice.strip())
    notice = f"Searches will compare every vector, with pgvector. Its faster HNSW index needs {obstacle}."
    return Way("pgvector-scan", f"{notice} {pgvector.remark}".strip())


def build(connection: Connection, graph: Graph, index: Index) -> None:
    """Call it in a transaction. The triggers come first, so that no write is missed."""
    table, sources = graph.search_table(index), _sources(graph, index)
    columns, rows, access = (_vectors if index.kind == "VECTOR" else _words)(connection, index)

    def rows_where(condition: str) -> str:
        """A node with two of the labels is in two tables."""
        elements = " UNION ALL ".join(f"SELECT id, props FROM {each} WHERE {condition}" for each in sources)
        if len(sources) > 1:
            elements = f"SELECT DISTINCT ON (id) * FROM ({elements}) copies"
        return rows.replace("<elements>", f"({elements}) element", 1)

    action = f"EXECUTE FUNCTION ontoshell.index_for_search('{table}', {quote(rows_where('id = ANY ($1)'))})"
    differs = " OR ".join(
        f"OLD.props -> {key} IS DISTINCT FROM NEW.props -> {key}" for key in map(quote, index.properties)
    )
    # A statement on all relationships fires only the row triggers of their types' tables.
    deleted = "FOR EACH ROW" if index.on_relationships else "REFERENCING OLD TABLE AS written"
    with acting_as_owner(connection):
        connection.execute(f"CREATE TABLE {table} ({columns}) WITH (toast_tuple_target = 8160)")
        for source in sources:
            events = (
                f"INSERT ON {source} REFERENCING NEW TABLE AS written",
                f"UPDATE ON {source} FOR EACH ROW WHEN ({differs})",
                f"DELETE ON {source} {deleted}",
            )
            for name, event in zip(_TRIGGERS, events, strict=True):
                connection.execute(f"CREATE TRIGGER i{index.id}_{name} AFTER {event} {action}")
        connection.execute(f"INSERT INTO {table} {rows_where('true')}")
        if access:
            connection.execute(f"CREATE INDEX ON {table} USING {access}")
        connection.execute(f"ANALYZE {table} (id{', key' * (index.kind == 'FULLTEXT')})")


def drop(connection: Connection, graph: Graph, index: Index) -> None:
    for source in _sources(graph, index):
        for name in _TRIGGERS:
            connection.execute(f"DROP TRIGGER IF EXISTS i{index.id}_{name} ON {source}")
    connection.execute(f"DROP TABLE IF EXISTS {graph.search_table(index)}")


class _Contents(NamedTuple):
    columns: str
    rows: str  # a query that starts from <elements>
    access: str  # the method and key of the table's own index, if it has one


def _vectors(connection: Connection, index: Index) -> _Contents:
    """A value that is no vector of the right size is left out, as in Neo4j."""
    size, cosine = index.config.get("vector.dimensions"), _is_cosine(index)
    pgvector = None if index.provider == "exact-scan" else installed(connection, "vector")
    access = ""
    if pgvector and index.provider == "pgvector-hnsw":
        (key,) = one_row(connection, "SELECT ontoshell.hnsw_key('vector', $1, $2)", [size, pgvector.schema])
        operators = f"{'halfvec' if 'halfvec(' in key else 'vector'}_{'cosine' if cosine else 'l2'}_ops"
        links = _within(index, "vector.hnsw.m", 2, 100)  # pgvector's bounds
        breadth = _within(index, "vector.hnsw.ef_construction", 2 * links, 1000)
        access = f"hnsw ({key} {pgvector.schema}.{operators}) WITH (m = {links}, ef_construction = {breadth})"
    type_ = f"{pgvector.schema}.vector" if pgvector else "float4[]"
    squares = "NULL" if pgvector else "(SELECT sum(x * x) FROM unnest(vector::float8[]) x)"
    return _Contents(
        f"id bigint PRIMARY KEY, size integer, squares float8, vector {type_}",
        f"SELECT id, cardinality(vector), {squares}, vector FROM <elements>, "
        f"ontoshell.if_vector(props -> {quote(index.properties[0])}, {cosine}) vector "
        f"WHERE cardinality(vector) {f'= {size}' if size else '<= 4096'}",
        access,
    )


def _words(_: Connection, index: Index) -> _Contents:
    keys, analyzer = ", ".join(map(quote, index.properties)), quote(str(index.config["fulltext.analyzer"]))
    return _Contents(
        'id bigint, key text, length integer, words text[] COLLATE "C", lexemes tsvector, '
        "PRIMARY KEY (id, key)",
        "SELECT id, key, cardinality(kept), words, array_to_tsvector(kept) FROM <elements>, "
        f"unnest(ARRAY[{keys}]) key, ontoshell.words_of(props -> key, {analyzer}) words, "
        "array_remove(words, '') kept WHERE cardinality(kept) > 0",
        "gin (lexemes)",
    )


def _sources(graph: Graph, index: Index) -> list[str]:
    return [graph.tables(index.on_relationships)[label] for label in index.labels]


def _is_cosine(index: Index) -> bool:
    return index.config["vector.similarity_function"] == "COSINE"


def _within(index: Index, setting: str, least: int, most: int) -> int:
    return min(max(int(str(index.config[setting])), least), most)
