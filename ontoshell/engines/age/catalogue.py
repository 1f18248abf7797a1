"""A graph's labels and indexes, as AGE's and PostgreSQL's catalogues have them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from ontoshell.engines.age.agtype import UNLABELLED
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.tree import HELPER_SCHEMA
from ontoshell.store.reading import Index

SERIAL_BITS = 48  # of an id; the label's own id is above them
NAME_BYTES = 63

_ALL_EDGES = "_ag_label_edge"
_ACCESS = re.compile(
    r"""(?:ag_catalog\.)?agtype_access_operator\(VARIADIC ARRAY\[properties, """
    r"""E?'(".*")'::(?:ag_catalog\.)?agtype\]\)""",
    re.DOTALL,
)

# It changes whenever anything that `_LABELS` reads does, and is much quicker. A row's `xmin` stays as it is
# through ANALYZE. None of it takes a lock on the graph's tables.
_STAMP = f"""
SELECT namespace::text, (SELECT ARRAY[count(*), sum(oid::int8), sum(xmin::text::int8)] FROM pg_class
                         WHERE relnamespace = namespace AND relkind IN ('r', 'i')),
       EXISTS (SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
               WHERE (n.nspname, p.proname) = ('{HELPER_SCHEMA}', 'fail')
                 AND has_schema_privilege(n.oid, 'USAGE'))
FROM ag_catalog.ag_graph WHERE name = $1::text::name"""

_LABELS = """
SELECT l.id, l.name, l.kind = 'e', l.seq_name, t.relnatts > CASE l.kind WHEN 'e' THEN 4 ELSE 2 END,
       row_security_active(l.relation), coalesce((
    SELECT json_agg(json_build_array(c.oid::int8, c.relname, amname, indisunique, ARRAY(
        SELECT CASE WHEN number = 0 THEN pg_get_indexdef(indexrelid, place::int, false)
                    ELSE attname::text END
        FROM unnest(indkey::int2[]) WITH ORDINALITY k (number, place)
        LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, number)
        WHERE place <= indnkeyatts ORDER BY place)) ORDER BY c.relname)
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
    WHERE indrelid = l.relation AND indisvalid AND indpred IS NULL), '[]')
FROM ag_catalog.ag_label l JOIN ag_catalog.ag_graph g ON g.graphid = l.graph
JOIN pg_class t ON t.oid = l.relation
WHERE g.name = $1::text::name ORDER BY l.id"""


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def unknown_graph(name: str) -> StatementError:
    return StatementError(f"There is no graph {name!r}.", kind="UnknownGraph")


@frozen
class Label:
    """Of nodes, or of relationships. AGE has one name space for both."""

    id: int
    name: str
    is_relationship: bool
    table: str = ""
    sequence: str = ""
    indexes: tuple[Index, ...] = ()  # B-trees on properties, which serve WHERE
    map_indexes: tuple[str, ...] = ()  # GIN on all properties, which serves a pattern's map
    indexed_columns: frozenset[str] = frozenset()
    has_added_columns: bool = False
    has_row_security: bool = False  # for this user

    @property
    def relation(self) -> str:
        """As a FROM item. Every other table of nodes inherits from that of the unlabelled ones."""
        return f"ONLY {self.table}" if self.name == UNLABELLED else self.table

    @property
    def unindexed_columns(self) -> list[str]:
        """Those that a hop joins on."""
        wanted = ("start_id", "end_id") if self.is_relationship else ("id",)
        return [column for column in wanted if column not in self.indexed_columns]

    def has_index_on(self, key: str) -> bool:
        return any(index.properties[0] == key for index in self.indexes)


class Catalogue:
    def __init__(
        self, graph: str, schema: str, labels: Iterable[Label], *, has_helpers: bool = False
    ) -> None:
        self.graph, self.schema, self.has_helpers = graph, schema, has_helpers
        self.labels: Mapping[str, Label] = {each.name: each for each in labels if each.name != _ALL_EDGES}

    @cached_property
    def by_id(self) -> Mapping[int, Label]:
        return {label.id: label for label in self.labels.values()}

    @cached_property
    def indexes(self) -> Sequence[Index]:
        return [index for label in self.labels.values() for index in label.indexes]

    @property
    def parents(self) -> tuple[str, str]:
        """The two tables through which all nodes and all relationships can be read."""
        return f"{self.schema}.{UNLABELLED}", f"{self.schema}.{_ALL_EDGES}"

    def of_kind(self, *, relationships: bool, names: Iterable[str] = ()) -> list[Label]:
        """Those that the names stand for. With no names, all, and so also that of the unlabelled nodes."""
        found = (self.labels.get(name) for name in tuple(names) or self.labels)
        return [label for label in found if label and label.is_relationship == relationships]


class Catalogues:
    """Gives the same object for as long as it is true."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._known: dict[str, tuple[object, Catalogue]] = {}

    def current(self, graph: str) -> Catalogue:
        stamp = None if "\0" in graph else self._connection.execute(_STAMP, [graph]).fetchone()
        if stamp is None:
            raise unknown_graph(graph)
        known, catalogue = self._known.get(graph, (None, None))
        if catalogue is None or known != stamp:
            schema, _, has_helpers = stamp
            labels = (_label(schema, *row) for row in self._connection.execute(_LABELS, [graph]))
            catalogue = Catalogue(graph, schema, labels, has_helpers=has_helpers)
            self._known[graph] = stamp, catalogue
        return catalogue


def _label(
    schema: str,
    id_: int,
    name: str,
    is_edge: bool,
    sequence: str,
    is_wide: bool,
    is_guarded: bool,
    found: list[Any],
) -> Label:
    indexes, map_indexes, columns = [], [], set()
    for oid, index, method, unique, parts in found:
        keys = [_ACCESS.fullmatch(part) for part in parts]
        if method == "gin" and parts == ["properties"]:
            map_indexes.append(index)
        elif method == "btree" and all(keys):
            properties = tuple(json.loads(key[1].replace("''", "'")) for key in keys if key)
            indexes.append(Index(oid, index, name, properties, is_edge, unique))
        elif method == "btree":
            columns.add(parts[0])
    table, sequence = (f"{schema}.{identifier(each)}" for each in (name, sequence))
    return Label(
        id_,
        name,
        is_edge,
        table,
        sequence,
        tuple(indexes),
        tuple(map_indexes),
        frozenset(columns),
        is_wide,
        is_guarded,
    )
