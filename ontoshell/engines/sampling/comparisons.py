"""The conditions that a scan leaves to the server: a property or the id, compared with constants."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, TypeGuard

from ontoshell.compiler.values.codec import encode
from ontoshell.compiler.values.fragments import quote
from ontoshell.sql.tree import FALSE, Argument, Sql, all_of, commas, raw
from ontoshell.store.reading import IdType, StoredProperty, Table

Scalar: TypeAlias = bool | int | float | str

ORDERINGS = ("<", "<=", ">", ">=")
TEXT_TESTS = ("STARTS WITH", "ENDS WITH", "CONTAINS")

_SQL_TYPES = {"boolean": "boolean", "integer": "bigint", "float": "float8", "string": "text"}
_LAST_CHARACTER = "\U0010ffff"


class Comparison(NamedTuple):
    """`operator` is IN, an ordering or a text test. Only IN has more than one value, or no `key`: the id."""

    key: str | None
    operator: str
    values: tuple[Scalar, ...]


def is_scalar(value: object) -> TypeGuard[Scalar]:
    if isinstance(value, str):
        return "\0" not in value and (value.isascii() or not any("\ud800" <= c <= "\udfff" for c in value))
    return isinstance(value, int | float) and abs(value) < 2**63


def property_of(table: Table, key: str) -> StoredProperty:
    """Of the row that has the alias `e`."""
    plain = raw("({} -> {})", table.column("e", "props"), quote(key))
    return table.stored_property("e", key) or StoredProperty(plain)


def id_array(numbers: Sequence[int]) -> Sql:
    return raw("{}::bigint[]", Argument(f"{{{','.join(map(str, numbers))}}}"))


def has_id(table: Table, ids: IdType, numbers: Sequence[int]) -> Sql:
    own = raw("ARRAY(SELECT {} FROM unnest({}) n)", ids.from_integer(raw("n")), id_array(numbers))
    return raw("{} = ANY ({})", table.column("e", "id"), own)


def holds(table: Table, ids: IdType, comparisons: Sequence[Comparison]) -> Sql:
    return all_of(_holds(table, ids, *comparison) for comparison in comparisons)


def _holds(table: Table, ids: IdType, key: str | None, operator: str, values: Sequence[Scalar]) -> Sql:
    if key is None:
        return has_id(table, ids, [int(value) for value in values if _fits(value, "integer")])
    stored = property_of(table, key)
    if operator == "IN":
        return _is_among(stored, values)
    (value,) = values
    if isinstance(value, str):
        return _text_test(stored, operator, value) if stored.type in (None, "string") else FALSE
    if stored.type is None:
        bound = raw("{}::jsonb", quote(encode(value)))
        return raw("{0} {1} {2} AND jsonb_typeof({0}) = jsonb_typeof({2})", stored.sql, operator, bound)
    is_comparable = stored.type != "string" and isinstance(value, bool) == (stored.type == "boolean")
    return raw("{} {} {}", stored.sql, operator, encode(value)) if is_comparable else FALSE


def _fits(value: Scalar, type_: str) -> bool:
    if isinstance(value, bool | str):
        return type_ == ("boolean" if isinstance(value, bool) else "string")
    return type_ == "float" or (type_ == "integer" and value == math.floor(value))


def _is_among(stored: StoredProperty, values: Sequence[Scalar]) -> Sql:
    if stored.type:
        fitting = [int(v) if stored.type == "integer" else v for v in values if _fits(v, stored.type)]
        items = commas(quote(str(value)) for value in fitting)
        return raw("{} = ANY (ARRAY[{}]::{}[])", stored.sql, items, _SQL_TYPES[stored.type])
    boxed = [raw("{}::jsonb", quote(encode(value))) for value in values]
    test = raw("{} = ANY (ARRAY[{}]::jsonb[])", stored.sql, commas(boxed))
    if stored.search_key and values and not any(isinstance(value, float) for value in values):
        narrowing = stored.search_key.among(boxed)
        return stored.search_key.rechecked(narrowing, test) if narrowing else test
    return test


def _text_test(stored: StoredProperty, operator: str, value: str) -> Sql:
    """The text is spelled as the built-in engine indexes it."""
    untyped = "CASE WHEN jsonb_typeof({0}) = 'string' THEN {0} #>> '{{}}' END"
    text = raw('({} COLLATE "C")', stored.sql if stored.type else raw(untyped, stored.sql))
    if operator == "STARTS WITH":
        return raw("{} BETWEEN {} AND {}", text, quote(value), quote(value + _LAST_CHARACTER))
    if operator == "ENDS WITH":
        return raw("right({}, {}) = {}", text, len(value), quote(value))
    if operator == "CONTAINS":
        return raw("strpos({}, {}) > 0", text, quote(value))
    return raw("{} {} {}", text, operator, quote(value))
