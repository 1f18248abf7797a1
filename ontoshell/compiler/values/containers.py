"""Lists and maps: building them, reaching into them, and going through their elements."""

from collections.abc import Sequence
from dataclasses import replace

from ontoshell.compiler.values.codec import checked_key
from ontoshell.compiler.values.entities import properties_of
from ontoshell.compiler.values.fragments import (
    NULL,
    Fragment,
    common_type,
    converted,
    derived,
    expect,
    helper,
    literal,
    quote,
    require,
    unboxed,
)
from ontoshell.compiler.values.kinds import ENTITIES, TEMPORALS, Type
from ontoshell.model.frozen import frozen

_PAIRS_IN_A_CALL = 50  # A PostgreSQL function takes at most 100 arguments.
_END_OF_ANY_LIST = str(2**31)


def _is_literal(value: Fragment) -> bool:
    return value.constant is not None or value == NULL


def list_of(items: Sequence[Fragment]) -> Fragment:
    if all(map(_is_literal, items)):
        return literal([item.constant for item in items])
    sql = f"to_jsonb(ARRAY[{', '.join(item.boxed for item in items)}])"
    return Fragment(sql, Type.LIST, common_type([item.type for item in items]), members=tuple(items))


def map_of(entries: Sequence[tuple[str, Fragment]]) -> Fragment:
    if all(_is_literal(value) for _, value in entries):
        return literal({key: value.constant for key, value in entries})
    pairs = [
        f"{quote(checked_key(key))}, {value.boxed if value.type is Type.FLOAT else value.sql}"
        for key, value in entries
    ]
    calls = [
        f"jsonb_build_object({', '.join(pairs[start : start + _PAIRS_IN_A_CALL])})"
        for start in range(0, len(pairs), _PAIRS_IN_A_CALL)
    ]
    sql = calls[0] if len(calls) == 1 else f"({' || '.join(calls)})"
    return derived(Fragment(sql, Type.MAP), [value for _, value in entries])


def merge_maps(a: Fragment, b: Fragment) -> Fragment:
    """The entries of both, with those of `b` winning. Either may be a node or relationship."""
    first, second = (properties_of(value, "a map projection").sql for value in (a, b))
    return Fragment(f"({first} || {second})", Type.MAP)


def member(value: Fragment, key: str) -> Fragment:
    """`value.key`."""
    require(value, ENTITIES | TEMPORALS | {Type.MAP}, f"reading .{key}")
    name = quote(checked_key(key))
    if value.type is Type.MAP and value.item is Type.STRING:  # a record of LOAD CSV
        return Fragment(f"({value.sql} ->> {name})", Type.STRING)
    if value.type is Type.MAP:
        return Fragment(f"NULLIF({value.sql} -> {name}, 'null')")
    if value.type in ENTITIES:
        return Fragment(f"({helper('entity_part', value.sql, quote('properties'))} -> {name})")
    return Fragment(helper("member", value.sql, name))


def subscript(value: Fragment, index: Fragment) -> Fragment:
    if index.type is Type.NULL:
        return NULL
    require(value, ENTITIES | TEMPORALS | {Type.LIST, Type.MAP}, "[]")
    if value.type is Type.LIST:
        return unboxed(helper("element", value.sql, expect(index, Type.INTEGER, "a list index")), value.item)
    if value.type is not Type.ANY and isinstance(index.constant, str):
        return member(value, index.constant)
    return Fragment(helper("subscript", value.sql, index.boxed))


def slice_of(value: Fragment, start: Fragment | None, end: Fragment | None) -> Fragment:
    low = expect(start, Type.INTEGER, "a list slice") if start else "0"
    high = expect(end, Type.INTEGER, "a list slice") if end else _END_OF_ANY_LIST
    return Fragment(
        helper("slice", expect(value, Type.LIST, "a list slice"), low, high), Type.LIST, value.item
    )


@frozen
class Elements:
    """A list as rows. `source` is a FROM item, and the rest refers to it."""

    alias: str
    items: Fragment
    call: str
    column: Type  # what the call gives: a native type, or ANY for jsonb

    @property
    def source(self) -> str:
        return f"{self.call} WITH ORDINALITY AS {self.alias}(v, n)"

    @property
    def position(self) -> str:
        return f"{self.alias}.n"

    @property
    def value(self) -> Fragment:
        if self.column.native:
            return Fragment(f"{self.alias}.v", self.column)
        return unboxed(f"NULLIF({self.alias}.v, 'null')", self.items.item)


def elements(value: Fragment, alias: str, lenient: bool = False) -> Elements:
    """With `lenient`, as in UNWIND, a value that is no list counts as a list of itself."""
    # The planner expects 100 elements in jsonb. Of an array it knows the length, or else expects 10.
    as_array = value.fixed or (lenient and value.stored)
    if value.type is not Type.LIST:
        sql = helper("unwound", value.boxed) if lenient else expect(value, Type.LIST, "IN")
        value = Fragment(sql, Type.LIST)
    if value.series is not None:
        return Elements(alias, value, f"generate_series({value.series})", Type.INTEGER)
    if value.members is not None:
        array = ", ".join(converted(item, value.item) for item in value.members)
        return Elements(alias, value, f"unnest(ARRAY[{array}])", value.item)
    if as_array:
        return Elements(alias, value, f"unnest({helper('to_array', value.sql)})", Type.ANY)
    return Elements(alias, value, f"jsonb_array_elements({value.sql})", Type.ANY)


def _unless_null(rows: Elements, before: str, after: str) -> str:
    """The subquery `before source after`, or null if the list is null. The list is worked out once."""
    items = rows.items
    if items.members is not None or items.fixed:
        return f"({before} {rows.source}{after})"
    if items.series is not None:
        return f"(CASE WHEN num_nulls({items.series}) = 0 THEN ({before} {rows.source}{after}) END)"
    holder = f"{rows.alias}_list"
    source = replace(rows, call=f"jsonb_array_elements({holder}.v)").source
    return (
        f"(SELECT ({before} {source}{after}) FROM (SELECT {items.sql} OFFSET 0) AS {holder}(v)"
        f" WHERE {holder}.v IS NOT NULL)"
    )


def comprehension(rows: Elements, where: Fragment | None, projection: Fragment | None) -> Fragment:
    result = projection or rows.value
    kept = f" WHERE {expect(where, Type.BOOLEAN, 'WHERE')}" if where else ""
    listed = f"SELECT COALESCE(jsonb_agg({result.boxed} ORDER BY {rows.position}), '[]') FROM"
    return Fragment(_unless_null(rows, listed, kept), Type.LIST, common_type([result.type]))


_VERDICTS = {
    "all": ("bool_or(NOT holds)", "false", "true"),
    "any": ("bool_or(holds)", "true", "false"),
    "none": ("bool_or(holds)", "false", "true"),
    "single": ("sum(holds::int) > 1", "false", "COALESCE(bool_or(holds), false)"),
}


def quantifier(name: str, rows: Elements, predicate: Fragment) -> Fragment:
    settled, verdict, otherwise = _VERDICTS[name.lower()]
    before = (
        f"SELECT CASE WHEN {settled} THEN {verdict} WHEN count(holds) = count(*) THEN {otherwise} END"
        f" FROM (SELECT {expect(predicate, Type.BOOLEAN, 'WHERE')} FROM"
    )
    return Fragment(_unless_null(rows, before, f" OFFSET 0) AS {rows.alias}_tests(holds)"), Type.BOOLEAN)


def accumulator(alias: str) -> Fragment:
    return Fragment(f"{alias}.total")


def reduce(alias: str, initial: Fragment, rows: Elements, step: Fragment) -> Fragment:
    """`step` is compiled with `accumulator(alias)` and `rows.value`."""
    holder = f"{rows.alias}_list"
    element = unboxed(f"NULLIF({holder}.v -> {alias}.done, 'null')", rows.column)
    return Fragment(
        f"(SELECT (WITH RECURSIVE {alias}(total, done) AS (SELECT {initial.boxed}, 0 UNION ALL"
        f" SELECT {step.boxed}, {alias}.done + 1 FROM {alias},"
        f" LATERAL (SELECT {element.sql}) AS {rows.alias}(v)"
        f" WHERE {alias}.done < jsonb_array_length({holder}.v))"
        f" SELECT total FROM {alias} WHERE done = jsonb_array_length({holder}.v))"
        f" FROM (SELECT {rows.items.sql} OFFSET 0) AS {holder}(v))"
    )
