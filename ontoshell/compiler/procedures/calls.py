"""What a reading procedure's body is given, and what it gives."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from ontoshell.compiler.context import Context
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.values.fragments import Fragment, Type, expect
from ontoshell.compiler.values.kinds import ENTITIES, declared_type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.procedures.arguments import known_value, option, options_of
from ontoshell.cypher.vocabulary import Signature
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Value
from ontoshell.sql.tree import Part, Sql, commas, raw
from ontoshell.store.reading import ColumnName, ReadStore

_T = TypeVar("_T")


@frozen
class Call:
    """Arguments are by name, with their defaults filled in. They may differ from row to row."""

    context: Context
    signature: Signature
    written: Mapping[str, s.Expression]
    arguments: Mapping[str, Fragment]

    @property
    def store(self) -> ReadStore:
        return self.context.store

    def sql(self, name: str) -> Sql:
        """An argument, checked against its declared type, and in that type's SQL type."""
        parameter = next(each for each in self.signature.parameters if each.name == name)
        return expect(self.arguments[name], declared_type(parameter.type), f"{self.signature.name}()")

    def known(self, name: str) -> Value:
        """An argument that decides which SQL is written. It is refused unless it is the same for all rows."""
        what = f"The {name} of {self.signature.name}"
        return known_value(self.written[name], what, self.context.parameter_value)

    def options(self, *known: str) -> Mapping[str, s.Expression]:
        """The entries of the argument `config`."""
        return options_of(self.written["config"], self.signature.name, known, self.context.parameter_value)

    def option(self, options: Mapping[str, s.Expression], key: str, type_: type[_T], default: _T) -> _T:
        """Like `known`, for one of `options`."""
        return option(options, key, type_, default, self.context.parameter_value)

    @property
    def no_rows(self) -> Sql:
        types = (declared_type(each.type) for each in self.signature.outputs)
        nulls = (raw("NULL::{}", self.store.ids.name if each in ENTITIES else "jsonb") for each in types)
        return raw("SELECT {} WHERE false", commas(nulls))


def elements(context: Context, type_: Type, *columns: ColumnName, names: Sequence[str] = ()) -> Sql:
    """A subquery with these columns, of all nodes, or of all relationships or those of some types."""
    scan = Scan(context, tables_of(context.store, type_, names), context.alias("each"))
    selected = commas(raw("{} AS {}", scan.column(name), name) for name in columns)
    return raw("(SELECT {} FROM {} {})", selected, scan.relation, scan.alias)


# Gives a query with a column for each output: the store's id for a NODE or a RELATIONSHIP, and else jsonb.
# Its rows keep their order.
Body: TypeAlias = Callable[[Call], Part]


@frozen
class Procedure:
    signature: Signature
    body: Body
