"""The reading half of a store: which tables hold a graph's elements, and how to read a row of each.

A store only describes single tables. Whoever reads it builds the unions, joins and samples. No method here
goes to the database.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field
from typing import Literal, Protocol, TypeAlias

from ontoshell.model.frozen import frozen
from ontoshell.model.values import Value
from ontoshell.sql.tree import Sql, commas, raw

# id      of the store's `IdType`, and unique among the graph's nodes, or among its relationships
# props   a jsonb object of all its properties, without nulls, in the format of docs/values.md
# labels  a node's, as text[]: every label that it matches, so supertypes too
# type    a relationship's own type, as text
# src     the id of a relationship's start node
# dst     the id of its end node
ColumnName: TypeAlias = Literal["id", "props", "labels", "type", "src", "dst"]
End: TypeAlias = Literal["src", "dst"]

# In SQL these are exactly boolean, bigint, float8 and text, so cast a column of any other type.
ScalarType: TypeAlias = Literal["boolean", "integer", "float", "string"]

# Which form of a typed property has the indexes and statistics: its own SQL, `props -> key`, or both.
Indexed: TypeAlias = Literal["itself", "props", "both"]

SEARCH_KINDS = ("VECTOR", "FULLTEXT")  # These serve their own procedures, and no pattern.
INDEX_KINDS = ("RANGE", "TEXT", "POINT", *SEARCH_KINDS)


@frozen
class IdType:
    """A SQL type whose text is an integer. Ids keep it in joins, so that indexes serve them."""

    name: str = "bigint"

    @property
    def empty_array(self) -> Sql:
        return raw("'{{}}'::{}[]", self.name)

    def to_integer(self, id_sql: Sql) -> Sql:
        return self._cast(id_sql, "bigint")

    def to_integers(self, array: Sql) -> Sql:
        return self._cast(array, "bigint[]")

    def from_integer(self, integer: Sql) -> Sql:
        return self._cast(integer, self.name)

    def _cast(self, sql: Sql, target: str) -> Sql:
        return sql if self.name == "bigint" else raw("({})::text::{}", sql, target)


@frozen
class IndexKey:
    """An expression that the store indexes in place of a property's own SQL."""

    sql: Sql

    def narrowing(self, op: str, value: Sql, type_: str) -> Sql | None:
        """A condition for the index that is true wherever `property op value` is, and maybe elsewhere.

        `value` is jsonb. `type_` is a `ScalarType` if it is certain to be of that.
        """
        raise NotImplementedError

    def among(self, values: Sequence[Sql]) -> Sql | None:
        """The same for one of several strings, integers or booleans."""
        return self.narrowing("IN", raw("to_jsonb(ARRAY[{}])", commas(values)), "list")

    def rechecked(self, narrowing: Sql, test: Sql) -> Sql:
        """In a form that the planner expects to keep nearly every row, and can't join on."""
        return raw("({} AND CASE WHEN {} THEN 1 END IS NOT NULL)", narrowing, test)


@frozen
class SearchKey(IndexKey):
    """Where the property equals a string, an integer or a boolean, `sql` equals the `operand` of that."""

    operand: Callable[[Sql], Sql]

    def narrowing(self, op: str, value: Sql, type_: str) -> Sql | None:
        is_served = op == "=" and type_ in ("boolean", "integer", "string")
        return raw("{} = {}", self.sql, self.operand(value)) if is_served else None

    def among(self, values: Sequence[Sql]) -> Sql:
        return raw("{} IN ({})", self.sql, commas(map(self.operand, values)))

    def rechecked(self, narrowing: Sql, test: Sql) -> Sql:
        """The test may have an index too."""
        return raw("({} AND {})", narrowing, test)


@frozen
class StoredProperty:
    """With no `type` it is jsonb, in the format of `props`. Either way an absent property is SQL's NULL."""

    sql: Sql
    type: ScalarType | None = None  # only if it is certain for every row
    search_key: IndexKey | None = None
    indexed: Indexed = "itself"
    finite: bool = False  # a float that is never NaN


@frozen
class Index:
    """An index or a constraint. `label` is a relationship type if `on_relationships`."""

    id: int
    name: str
    label: str
    properties: tuple[str, ...]
    on_relationships: bool = False
    unique: bool = False
    required: bool = False
    kind: str = "RANGE"  # the word before INDEX
    value_type: str = ""  # what a type constraint demands, as Cypher spells it
    more_labels: tuple[str, ...] = ()  # of a FULLTEXT index on `:A|B`
    config: Mapping[str, Value] = field(default_factory=dict, compare=False)  # its `indexConfig`
    provider: str = ""  # how this server holds it, if not in B-trees

    @property
    def labels(self) -> tuple[str, ...]:
        return self.label, *self.more_labels

    @property
    def is_search(self) -> bool:
        return self.kind in SEARCH_KINDS

    @property
    def is_constraint(self) -> bool:
        return self.unique or self.required or bool(self.value_type)

    @property
    def is_indexed(self) -> bool:
        """Whether it serves patterns. A constraint that only requires a property, or a type, does not."""
        return self.unique or not (self.is_constraint or self.is_search)


class Table(Protocol):
    """A table or view of nodes, or of relationships. Each method reads the row that `alias` names."""

    @property
    def relation(self) -> str:
        """Its qualified name, quoted where need be."""

    @property
    def name(self) -> str | None:
        """The label or type that it is the table of. None if it holds elements of any."""

    @property
    def can_sample(self) -> bool:
        """Whether TABLESAMPLE works on it, which on a view it does not."""

    def column(self, alias: str, name: ColumnName) -> Sql: ...

    def stored_property(self, alias: str, key: str) -> StoredProperty | None:
        """None if there is no better way to it than `props -> key`."""


class ReadStore(Protocol):
    """One graph at one moment. Two stores are equal only if SQL that was made for one serves the other."""

    @property
    def ids(self) -> IdType: ...

    @property
    def has_helpers(self) -> bool:
        """Whether the database has our SQL functions. If not, run only SQL whose `helpers` are empty."""

    @property
    def labels(self) -> Collection[str]:
        """Those that have tables, which may be empty."""

    @property
    def types(self) -> Collection[str]: ...

    @property
    def indexes(self) -> Sequence[Index]: ...

    def node_tables(self, label: str | None = None) -> Sequence[Table]:
        """Together they hold each node that matches the label once, and no other. None means every node."""

    def relationship_tables(self, type_: str | None = None) -> Sequence[Table]:
        """Like `node_tables`. Those of a type each have a `name`: its own, or a subtype's."""

    def end_labels(self, type_: str, end: End) -> Collection[str]:
        """The labels that this end of every relationship of the type is certain to have."""
