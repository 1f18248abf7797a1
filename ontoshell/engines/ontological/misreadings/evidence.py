"""What the guard may ask beyond the catalogue: whether this build has a fault, and a few facts of the data.

Later builds mend faults under the same version number, so each is probed once a connection, by a read.
"""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import psycopg

from ontoshell.cypher.text import parameters_in
from ontoshell.engines.ontological.catalogue import (
    SERIAL_BITS,
    TYPE_MASK,
    Catalogue,
    StoredType,
    literal,
    quoted,
)
from ontoshell.engines.ontological.recent import Recent
from ontoshell.engines.ontological.replies import bound, encode_parameters
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Parameters, Value
from ontoshell.postgres.connecting import Connection
from ontoshell.store.reading import Index


class Probe(NamedTuple):
    """A build has mended the fault if the read gives `answer` in its column, or compiles as said."""

    query: str
    answer: list[Value] | None = None
    sql_has: str | None = None
    sql_lacks: str | None = None
    sql_differs_from: str | None = None


class Suspect(NamedTuple):
    """The values whose text matches just one of two patterns, which Python and PostgreSQL read alike."""

    pattern: str
    other: str = "^x^"  # matches nothing

    def fits(self, value: Value) -> bool:
        one, two = (bool(re.search(pattern, str(value), re.DOTALL)) for pattern in self)
        return isinstance(value, str | int | float) and one != two

    def sql(self, text: str) -> str:
        return f"({text} ~ {literal(self.pattern)}) <> ({text} ~ {literal(self.other)})"


class Uniqueness(NamedTuple):
    name: str
    label: str
    keys: tuple[str, ...]
    indexed: frozenset[str]  # the types whose own table enforces it; none for an existence constraint


PROBES = {
    "union": Probe("RETURN 1 AS x UNION ALL RETURN 1 AS x", [1, 1]),
    "other-graphs": Probe("MATCH (n) RETURN n", sql_has="graph_id"),
    "id": Probe("MATCH (n) WHERE n.id > 0 RETURN 1 AS x", sql_has="'id'"),
    "element-in": Probe("RETURN {k: 1} IN [{k: 1}] AS x", [True]),
    "bare-star": Probe("MATCH (a)-[*]->(b) RETURN b", sql_differs_from="MATCH (a)-[*1..1]->(b) RETURN b"),
    "open-range": Probe("MATCH (a)-[*1..]->(b) RETURN b", sql_differs_from="MATCH (a)-[*1..8]->(b) RETURN b"),
    "hop-map": Probe("MATCH (a)-[{probed: 'x'}]->(b) RETURN b", sql_has="probed"),
    "opening-optional": Probe("OPTIONAL MATCH (n:`no such label`) RETURN 1 AS x", [1]),
    "null-equality": Probe("RETURN null = null AS x", [None]),
    "null-inequality": Probe("RETURN null <> 1 AS x", [None]),
    "null-in": Probe("RETURN 1 IN [2, null] AS x", [None]),
    "null-item": Probe("UNWIND [null] AS v RETURN v IS NULL AS x", [True]),
    "chain": Probe("RETURN false = false = false AS x", [True]),
    "predicate": Probe("RETURN false = true IS NULL AS x", [True]),
    "power": Probe("RETURN 2 ^ 3 ^ 2 = 64 AS x", [True]),
    "wildcard": Probe("RETURN 'ab' STARTS WITH '_' OR 'ab' ENDS WITH '%' AS x", [False]),
    "regex": Probe("RETURN 'abc' =~ 'b' AS x", [False]),
    "escape": Probe(r"RETURN '\u0041' AS x", ["A"]),
    "timestamp": Probe("RETURN timestamp() > 100000000000 AS x", [True]),
    "datetime": Probe("RETURN datetime('2001-01-01T00:00:00Z') < datetime() AS x", [True]),
    "parameter-text": Probe("RETURN [$n] AS x", [[5]]),
    "carried-text": Probe("UNWIND [{k: 9}, {k: 10}] AS m RETURN max(m.k) AS x", [10]),
    "carried-quotes": Probe("UNWIND ['a'] AS s RETURN toUpper(s) AS x", ["A"]),
    "carried-float": Probe("WITH 3.0 AS f RETURN f / 2 AS x", [1.5]),
    "to-integer": Probe("RETURN toInteger(2.7) AS x", [2]),
    "round": Probe("RETURN round(2.718, 2) AS x", [2.72]),
    "columns": Probe("RETURN 1 + 1, 2 + 2", sql_lacks="'expr'"),
}
_PROBE_PARAMETERS = '{"n": 5}'

_ROWS_READ_FOR_A_HINT = 20_000
_HOPS_READ_FOR_A_HINT = 100_000
_MATCHED_ROWS_READ = 100_000

_CONSTRAINTS = """
SELECT i.name, i.type_name, i.props FROM og_catalog.compat_index i JOIN og_catalog.graph g USING (graph_id)
WHERE g.name = $1 AND i.kind = 'constraint' AND i.type_name = ANY ($2::text[])
"""


class Evidence:
    """What is assumed where there is no server to ask."""

    def has_fault(self, probe: str) -> bool:
        return True

    def holds_lists(self, types: Sequence[StoredType], key: str | None, *, thorough: bool) -> bool:
        """Whether the key, or any key, has values outside the columns. The catalogue lists no such keys."""
        return False

    def lacks(self, types: Sequence[StoredType], key: str) -> bool:
        """Whether an element of these types is without the property."""
        return True

    def lacks_where(self, types: Sequence[StoredType], key: str, other_key: str, value: str | int) -> bool:
        """The same, among those that have this value of another property."""
        return True

    def repeats(self, types: Sequence[StoredType], key: str, value: str | int) -> bool:
        """Whether several elements of these types have this value."""
        return True

    def leads_elsewhere(self, types: Sequence[StoredType], end: str, labels: Sequence[StoredType]) -> bool:
        """Whether a relationship of these types has, as its `src` or `dst`, a node of another label."""
        return True

    def holds(self, types: Sequence[StoredType], key: str, suspect: Suspect, *, thorough: bool) -> bool:
        """Whether an element of these types has such a value."""
        return False

    def holds_any(self, types: Sequence[StoredType], key: str, values: Sequence[str | int]) -> bool:
        return False

    def gives(self, read: str, parameters: Parameters, suspect: Suspect) -> bool | None:
        """Whether the read's column `x` has such a value. None if that can't be told."""
        return None

    def uniqueness(self, catalogue: Catalogue, labels: Collection[str]) -> list[Uniqueness]:
        """The constraints that were created on these labels."""
        return []

    def expect_gaps(self, types: Sequence[StoredType]) -> None:
        """A statement is about to leave elements of these types without some property."""


class Build:
    """The faults of the build behind a connection. A probe that fails proves no mend."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._faults: dict[str, bool] = {}

    def has_fault(self, graph: str, name: str) -> bool:
        if name not in self._faults:
            try:
                with self._connection.transaction(force_rollback=True):
                    self._faults[name] = not self._is_mended(graph, PROBES[name])
            except psycopg.OperationalError:
                raise  # a lock, a cancel or a lost connection says nothing of the build
            except psycopg.DatabaseError:
                self._faults[name] = True
        return self._faults[name]

    def _is_mended(self, graph: str, probe: Probe) -> bool:
        sql = self.compile(graph, probe.query)
        if probe.sql_has:
            return probe.sql_has in sql
        if probe.sql_lacks:
            return probe.sql_lacks not in sql
        if probe.sql_differs_from:
            return sql != self.compile(graph, probe.sql_differs_from)
        rows = self._connection.execute(*bound(sql, _PROBE_PARAMETERS)).fetchall()
        return [row["x"] for (row,) in rows] == probe.answer

    def compile(self, graph: str, query: str) -> str:
        sql: str = self._connection.execute("SELECT og_cypher_sql($1, $2)", [graph, query]).fetchall()[0][0]
        return sql


class ServerEvidence(Evidence):
    def __init__(self, connection: Connection, build: Build, recent: Recent, graph: str) -> None:
        self._connection = connection
        self._build = build
        self._graph = graph
        self._recent = recent

    def has_fault(self, probe: str) -> bool:
        return self._build.has_fault(self._graph, probe)

    def holds_lists(self, types: Sequence[StoredType], key: str | None, *, thorough: bool) -> bool:
        limit = "ALL" if thorough else _ROWS_READ_FOR_A_HINT
        return any(
            self._finds(
                f"SELECT FROM (SELECT __ext FROM {stored.table} LIMIT {limit}) rows, jsonb_each(__ext) "
                "WHERE value <> 'null' AND key = coalesce($1, key)",
                key,
            )
            for stored in types
            if stored.holds_undeclared
        )

    def lacks(self, types: Sequence[StoredType], key: str) -> bool:
        for stored in types:
            if not self._recent.is_full(stored.id, key):
                if self._finds(f"SELECT FROM {stored.table} WHERE {_value_sql(stored, key)} IS NULL"):
                    return True
                self._recent.note_full(stored.id, key)
        return False

    def expect_gaps(self, types: Sequence[StoredType]) -> None:
        self._recent.forget_full(stored.id for stored in types)

    def lacks_where(self, types: Sequence[StoredType], key: str, other_key: str, value: str | int) -> bool:
        return any(
            self._finds(f"{_having(stored, other_key)} AND {_value_sql(stored, key)} IS NULL", str(value))
            for stored in types
        )

    def repeats(self, types: Sequence[StoredType], key: str, value: str | int) -> bool:
        tables = " UNION ALL ".join(_having(stored, key) for stored in types)
        return bool(types) and self._finds(f"{tables} OFFSET 1", str(value))

    def leads_elsewhere(self, types: Sequence[StoredType], end: str, labels: Sequence[StoredType]) -> bool:
        most, ids = _HOPS_READ_FOR_A_HINT, [label.id for label in labels]
        return any(
            self._finds(
                f"SELECT FROM (SELECT {end} FROM {stored.table} LIMIT {most}) hops HAVING count(*) = {most} "
                f"OR bool_or(({end} >> {SERIAL_BITS}) & {TYPE_MASK} <> ALL (ARRAY{ids}::int8[]))"
            )
            for stored in types
        )

    def holds(self, types: Sequence[StoredType], key: str, suspect: Suspect, *, thorough: bool) -> bool:
        limit = "ALL" if thorough else _ROWS_READ_FOR_A_HINT
        return any(
            self._finds(
                f"SELECT FROM (SELECT {_value_sql(stored, key)}::text AS x FROM {stored.table} "
                f"LIMIT {limit}) rows WHERE {suspect.sql('x')}"
            )
            for stored in types
        )

    def holds_any(self, types: Sequence[StoredType], key: str, values: Sequence[str | int]) -> bool:
        listed = ", ".join(literal(str(value)) for value in values)
        return bool(values) and any(
            self._finds(
                f"SELECT FROM {stored.table} WHERE {_value_sql(stored, key)} IN ({listed})", doubt=False
            )
            for stored in types
        )

    def gives(self, read: str, parameters: Parameters, suspect: Suspect) -> bool | None:
        try:
            encoded = encode_parameters(parameters_in(read), parameters)
            with self._connection.transaction(force_rollback=True):
                # The comment keeps the connection from answering with SQL that it compiled earlier.
                compiled = self._build.compile(self._graph, f"{read}\n// {os.urandom(8).hex()}")
                sql, arguments = bound(compiled, encoded)
                ((found, count),) = self._connection.execute(
                    f"SELECT bool_or({suspect.sql('x')}), count(*) "
                    f"FROM (SELECT row ->> 'x' AS x FROM ({sql}) matched LIMIT {_MATCHED_ROWS_READ}) rows",
                    arguments,
                )
        except (psycopg.errors.LockNotAvailable, StatementError):
            return None
        except psycopg.OperationalError:
            raise
        except psycopg.DatabaseError:
            return None
        return True if found else None if count == _MATCHED_ROWS_READ else False

    def uniqueness(self, catalogue: Catalogue, labels: Collection[str]) -> list[Uniqueness]:
        from ontoshell.engines.ontological.indexes import table_indexes

        found = []
        for name, label, keys in self._connection.execute(_CONSTRAINTS, [self._graph, [*labels]]).fetchall():
            tables = catalogue.with_tables(catalogue.family(label))
            indexes = table_indexes(self._connection, tables, Index(0, "", label, tuple(keys), unique=True))
            indexed = frozenset(member for member, names in indexes.items() if names)
            found.append(Uniqueness(name, label, tuple(keys), indexed))
        return found

    def _finds(self, sql: str, *arguments: str | None, doubt: bool = True) -> bool:
        """What can't be looked up gives `doubt`: as a rule it counts as found, the cautious answer."""
        try:
            with self._connection.transaction():
                return bool(self._connection.execute(f"SELECT EXISTS ({sql})", arguments).fetchall()[0][0])
        except (psycopg.errors.LockNotAvailable, psycopg.ProgrammingError, psycopg.DataError):
            return doubt


def _value_sql(stored: StoredType, key: str) -> str:
    if key in stored.columns:
        return quoted(stored.columns[key].name)
    return f"(__ext ->> {literal(key)})" if stored.holds_undeclared else "NULL::text"


def _having(stored: StoredType, key: str) -> str:
    sql_type = stored.columns[key].sql_type if key in stored.columns else "text"
    return f"SELECT FROM {stored.table} WHERE {_value_sql(stored, key)} = $1::text::{sql_type}"
