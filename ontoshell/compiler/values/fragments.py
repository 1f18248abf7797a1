"""The typed piece of SQL that stands for a Cypher expression, and its moves between native SQL and jsonb.

A value whose type is known to be boolean, integer, float or string stays in that SQL type. All others are
jsonb. Null is always SQL's NULL, except inside a list or map.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from enum import IntEnum

from ontoshell.compiler.values.codec import checked_text, encode
from ontoshell.compiler.values.kinds import TEMPORALS, UNKNOWN, Type
from ontoshell.model.errors import CypherSyntaxError
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Node, Parameters, Path, Point, Relationship, Temporal, Value
from ontoshell.sql.generator import Generated
from ontoshell.sql.tree import Sql, helper, raw
from ontoshell.store.reading import Indexed, IndexKey

__all__ = ["Type"]  # Whoever uses a Fragment needs its Type too.


class Varies(IntEnum):
    NEVER = 0  # the planner works it out, and estimates by its value
    BY_STATEMENT = 1
    BY_ROW = 2


@frozen
class Fragment:
    """`sql` can be embedded anywhere without further brackets."""

    sql: Sql
    type: Type = Type.ANY
    item: Type = Type.ANY  # the type of a list's elements, or of a map's values
    definite: bool = False  # holds no NaN and no nested null, so equality with it is never in doubt
    constant: Value = None  # a literal's value
    jsonb: Sql | None = None  # a cheaper way to the boxed form than converting `sql`
    members: tuple[Fragment, ...] | None = None  # the elements of a list that is written out
    series: tuple[Sql, ...] | None = None  # the arguments of a range, whose elements need no list
    key_set: Callable[[], Sql] | None = None  # collected integers or strings as the keys of a jsonb object
    stored: bool = False  # a property straight from a table, which may have an index and statistics
    search_key: IndexKey | None = None  # what the store indexes for that property instead
    indexed: Indexed = "itself"  # for a property whose type the store is certain of
    in_props: Callable[[], Fragment] | None = None  # that property as stored jsonb, unless it is "itself"
    varies: Varies = Varies.BY_ROW
    deferred: Sql | None = None  # for a constant, SQL that planning does not evaluate, and so can't fail on

    def at(self, sql: Sql) -> Fragment:
        """The same value, read from a column."""
        return Fragment(sql, self.type, self.item, self.definite)

    @property
    def when_needed(self) -> Fragment:
        return self.at(self.deferred) if self.deferred and self.deferred != self.sql else self

    @property
    def fixed(self) -> bool:
        return self.varies is Varies.NEVER

    @property
    def boxed(self) -> Sql:
        """The value as jsonb."""
        if self.jsonb is not None:
            return self.jsonb
        if self.type is Type.FLOAT:
            return raw("ontoshell.from_float({})", self.sql)
        return raw("to_jsonb({})", self.sql) if self.type.native else self.sql


NULL = Fragment(raw("NULL::jsonb"), Type.NULL, varies=Varies.NEVER)


def quote(text: str) -> str:
    """A SQL string literal that means the same whatever `standard_conforming_strings` is."""
    quoted = checked_text(text).replace("'", "''")
    return "E'" + quoted.replace("\\", "\\\\") + "'" if "\\" in text else f"'{quoted}'"


def type_of(value: Value) -> Type:
    return Type(value.kind) if isinstance(value, Temporal) else _PYTHON_TYPES[type(value)]


_PYTHON_TYPES: dict[type, Type] = {
    type(None): Type.NULL,
    bool: Type.BOOLEAN,
    int: Type.INTEGER,
    float: Type.FLOAT,
    str: Type.STRING,
    list: Type.LIST,
    tuple: Type.LIST,
    dict: Type.MAP,
    Node: Type.NODE,
    Relationship: Type.RELATIONSHIP,
    Path: Type.PATH,
    Point: Type.POINT,
}


def common_type(types: Collection[Type]) -> Type:
    known = set(types) - {Type.NULL}
    return known.pop() if len(known) == 1 else Type.ANY


def _is_definite(value: Value) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_definite, value.values() if isinstance(value, dict) else value))
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def _shape(value: Value) -> tuple[Type, Type, bool]:
    if not isinstance(value, list):
        return type_of(value), Type.ANY, _is_definite(value)
    if (classes := {*map(type, value)}) in ({int}, {str}):  # as long lists of keys are
        return Type.LIST, _PYTHON_TYPES[classes.pop()], True
    return Type.LIST, common_type({*map(type_of, value)}), _is_definite(value)


def parameter_shape(value: Value) -> Hashable:
    """All that the SQL for a parameter depends on."""
    return _shape(value)


def parameter(value: Value, placeholder: Sql) -> Fragment:
    """It is bound as jsonb, since the planner can fold the way from there to a native type, but not back."""
    type_, item, definite = _shape(value)
    return replace(
        unboxed(raw("{}::jsonb", placeholder), type_, item), definite=definite, varies=Varies.NEVER
    )


def bound_arguments(sql: Generated, parameters: Parameters) -> list[str | None]:
    """The texts to bind. The SQL serves any parameters of the shapes that it was compiled for."""
    return sql.arguments(lambda name: None if parameters[name] is None else encode(parameters[name]))


def literal(value: Value) -> Fragment:
    if value is None:
        return NULL
    type_, item, definite = _shape(value)
    text = encode(value)
    jsonb = raw("{}::jsonb", quote(text))
    if isinstance(value, float):
        text = quote(repr(value).replace("inf", "Infinity").replace("nan", "NaN"))
    elif isinstance(value, str):
        text = quote(value)
    elif not text.isalnum():
        text = quote(text)
    return Fragment(raw("{}::{}", text, type_.sql), type_, item, definite, value, jsonb, varies=Varies.NEVER)


def derived(
    result: Fragment, operands: Sequence[Fragment], at_least: Varies = Varies.BY_STATEMENT
) -> Fragment:
    """Notes how often a result changes. `at_least` is how often it does when its operands don't.

    A temporal value is slow to make, so one such as `date() - duration('P7D')` is made once, in a subquery.
    """
    varies = min(result.varies, max([at_least, *(operand.varies for operand in operands)]))
    if varies is Varies.BY_STATEMENT and result.type in TEMPORALS:
        result = result.at(raw("(SELECT {})", result.sql))
    return result if varies is result.varies else replace(result, varies=varies)


def unboxed(sql: Sql, type_: Type, item: Type = Type.ANY) -> Fragment:
    """The fragment for jsonb that is known to be of this type or SQL's NULL."""
    if not type_.native:
        return Fragment(sql, type_, item)
    if type_ is Type.STRING:
        native = raw("({} #>> '{{}}')", sql)
    elif type_ is Type.FLOAT:
        native = helper("to_float", sql)
    else:
        native = raw("({})::{}", sql, type_.sql)
    return Fragment(native, type_, jsonb=sql)


def converted(value: Fragment, type_: Type) -> Sql:
    """A value that is of this type, or null, or bound for jsonb, in that type's SQL type."""
    if value.type is Type.NULL:
        return raw("NULL::{}", type_.sql)
    return value.sql if type_.native else value.boxed


def unify(values: Sequence[Fragment]) -> list[Fragment]:
    """The values in one SQL type, as the arms of a CASE or a UNION need."""
    type_ = common_type([value.type for value in values])
    item = common_type([value.item for value in values if value.type is not Type.NULL])
    return [Fragment(converted(value, type_), type_, item) for value in values]


def require(value: Fragment, allowed: Collection[Type], what: str) -> None:
    """Refuse a value whose type is known and is none of these."""
    if value.type not in allowed and value.type not in UNKNOWN:
        *others, last = [type_.phrase for type_ in Type if type_ in allowed]
        wanted = f"{', '.join(others)} or {last}" if others else last
        raise CypherSyntaxError(
            f"Type mismatch: {what} needs {wanted}, but got {value.type.phrase}.", kind="InvalidArgumentType"
        )


def expect(value: Fragment, type_: Type, what: str) -> Sql:
    """The value in this type's SQL type, checked now if its type is known, and else when it runs.

    Where a float is expected an integer will do.
    """
    if type_ is Type.ANY:
        return value.boxed
    if type_ is Type.FLOAT and value.type is Type.INTEGER:
        return raw("{}::float8", value.sql)
    require(value, [type_], what)
    if value.type is not Type.ANY:
        return converted(value, type_)
    if type_.native or type_ is Type.LIST:
        return helper(f"as_{type_.value}", value.sql, quote(what))
    return helper("as_type", value.sql, quote(type_.value), quote(what))
