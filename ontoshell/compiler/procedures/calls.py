"""What a reading procedure's body is given, and what it gives."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ontoshell.compiler.context import Context
from ontoshell.compiler.values.fragments import Fragment, Type, expect
from ontoshell.cypher import syntax as s
from ontoshell.cypher.procedures.arguments import known_value
from ontoshell.cypher.vocabulary import Argument, Signature
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Value
from ontoshell.sql.tree import Part, Sql
from ontoshell.store.reading import ReadStore

_TYPES = {type_.name: type_ for type_ in Type}


def declared_type(argument: Argument) -> Type:
    return Type.ANY if "|" in argument.type else _TYPES.get(argument.type.partition("<")[0], Type.ANY)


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
        return expect(self.arguments[name], declared_type(parameter), f"{self.signature.name}()")

    def known(self, name: str) -> Value:
        """An argument that decides which SQL is written. It is refused unless it is the same for all rows."""
        what = f"The {name} of {self.signature.name}"
        return known_value(self.written[name], what, self.context.parameter_value)


# Gives a query with a column for each output: the store's id for a NODE or a RELATIONSHIP, and else jsonb.
# Its rows keep their order.
Body: TypeAlias = Callable[[Call], Part]


@frozen
class Procedure:
    signature: Signature
    body: Body
