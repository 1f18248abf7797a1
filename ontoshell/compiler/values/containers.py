"""Lists and maps: building them, reaching into them, and going through their elements."""

from collections.abc import Callable, Sequence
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
    literal,
    quote,
    require,
    unboxed,
)
from ontoshell.compiler.values.kinds import ENTITIES, TEMPORALS, Type
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import once
from ontoshell.sql.tree import Column, Sql, commas, helper, raw, separated

_PAIRS_IN_A_CALL = 50  # A PostgreSQL function takes at most 100 arguments.
_END_OF_ANY_LIST = str(2**31)


def _is_literal(value: Fragment) -> bool:
    return value.constant is not None or value == NULL


def list_of(items: Sequence[Fragment]) -> Fragment:
    if all(map(_is_literal, items)):
        return literal([item.constant for item in items])
    sql = raw("to_jsonb(ARRAY[{}])", commas(item.boxed for item in items))
    return Fragment(sql, Type.LIST, common_type([item.type for item in items]), members=tuple(items))


def map_of(entries: Sequence[tuple[str, Fragment]]) -> Fragment:
    if all(_is_literal(value) for _, value in entries):
        return literal({key: value.constant for key, value in entries})
    pairs = [
        raw("{}, {}", quote(checked_key(key)), value.boxed if value.type is Type.FLOAT else value.sql)
        for key, value in entries
    ]
    calls = [
        raw("jsonb_build_object({})", commas(pairs[start : start + _PAIRS_IN_A_CALL]))
        for start in range(0, len(pairs), _PAIRS_IN_A_CALL)
    ]
    sql = calls[0] if len(calls) == 1 else raw("({})", separated(" || ", calls))
    return derived(Fragment(sql, Type.MAP), [value for _, value in entries])


def merge_maps(a: Fragment, b: Fragment) -> Fragment:
    """The entries of both, with those of `b` winning. Either may be a node or relationship."""
    first, second = (properties_of(value, "a map projection").sql for value in (a, b))
    return Fragment(raw("({} || {})", first, second), Type.MAP)


def member(value: Fragment, key: str) -> Fragment:
    """`value.key`."""
    require(value, ENTITIES | TEMPORALS | {Type.MAP, Type.POINT}, f"reading .{key}")
    name = quote(checked_key(key))
    if value.type is Type.MAP and value.item is Type.STRING:  # a record of LOAD CSV
        return Fragment(raw("({} ->> {})", value.sql, name), Type.STRING)
    if value.type is Type.MAP:
        return Fragment(raw("NULLIF({} -> {}, 'null')", value.sql, name))
    if value.type in ENTITIES:
        return Fragment(raw("({} -> {})", helper("entity_part", value.sql, quote("properties")), name))
    return Fragment(helper("member", value.sql, name))


def subscript(value: Fragment, index: Fragment) -> Fragment:
    if index.type is Type.NULL:
        return NULL
    require(value, ENTITIES | TEMPORALS | {Type.LIST, Type.MAP, Type.POINT}, "[]")
    is_position = type(index.constant) is int and abs(index.constant) < 2**31
    if value.type is Type.LIST and value.item is Type.STRING and is_position:  # as in a record of LOAD CSV
        return Fragment(raw("({} ->> {})", value.sql, str(index.constant)), Type.STRING)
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
    source: Sql
    position: Sql  # an integer that grows from each element to the next
    column: Type  # that of the source's column `v`: a native type, or ANY for jsonb

    @property
    def value(self) -> Fragment:
        if self.column.native:
            return Fragment(Column(self.alias, "v"), self.column)
        return unboxed(raw("NULLIF({}.v, 'null')", self.alias), self.items.item)


def elements(value: Fragment, alias: str, lenient: bool = False) -> Elements:
    """With `lenient`, as in UNWIND, a value that is no list counts as a list of itself."""
    # The planner expects 100 elements in jsonb. Of an array it knows the length, or else expects 10.
    as_array = value.fixed or (lenient and value.stored)
    if value.type is not Type.LIST:
        sql = helper("unwound", value.boxed) if lenient else expect(value, Type.LIST, "IN")
        value = Fragment(sql, Type.LIST)
    if value.series is not None:
        position = Column(alias, "v" if len(value.series) == 2 else "n")
        return Elements(alias, value, _series(alias, value.series), position, Type.INTEGER)
    if value.members is not None:
        call = raw("unnest(ARRAY[{}])", commas(converted(item, value.item) for item in value.members))
    elif as_array:
        call = raw("unnest(ontoshell.to_array({}))", value.sql)
    else:
        call = raw("jsonb_array_elements({})", value.sql)
    column = Type.ANY if value.members is None else value.item
    return Elements(alias, value, _numbered(call, alias), Column(alias, "n"), column)


def numbered_range(rows: Elements) -> Elements:
    """The same rows in an order that the planner knows, and keeps through joins. It stores them all first."""
    assert rows.items.series is not None
    source = _numbered(raw("generate_series({})", commas(rows.items.series)), rows.alias)
    return replace(rows, source=source, position=Column(rows.alias, "n"))


def _numbered(call: Sql, alias: str) -> Sql:
    return raw("{} WITH ORDINALITY AS {}(v, n)", call, alias)


def _series(alias: str, arguments: Sequence[Sql]) -> Sql:
    """In a select list the function streams. In FROM, PostgreSQL would first store all its rows."""
    rows = raw("(SELECT generate_series({}) AS v) {}", commas(arguments), alias)
    return (
        rows if len(arguments) == 2 else raw("(SELECT v, row_number() OVER () AS n FROM {}) {}", rows, alias)
    )


def _unless_null(rows: Elements, query: Callable[[Sql], Sql]) -> Sql:
    """The subquery `query(source)`, or null if the list is null. The list is worked out once."""
    items = rows.items
    if items.members is not None or items.fixed:
        return raw("({})", query(rows.source))
    if items.series is not None:

        def over_series(*arguments: Sql) -> Sql:
            source = _series(rows.alias, arguments)
            return raw("(CASE WHEN num_nulls({}) = 0 THEN ({}) END)", commas(arguments), query(source))

        return once(over_series, *items.series)
    holder = f"{rows.alias}_list"
    source = _numbered(raw("jsonb_array_elements({}.v)", holder), rows.alias)
    template = "(SELECT ({0}) FROM (SELECT {1} OFFSET 0) AS {2}(v) WHERE {2}.v IS NOT NULL)"
    return raw(template, query(source), items.sql, holder)


def comprehension(rows: Elements, where: Fragment | None, projection: Fragment | None) -> Fragment:
    result = projection or rows.value
    kept = raw(" WHERE {}", expect(where, Type.BOOLEAN, "WHERE")) if where else ""
    listed = raw("COALESCE(jsonb_agg({} ORDER BY {}), '[]')", result.boxed, rows.position)
    sql = _unless_null(rows, lambda source: raw("SELECT {} FROM {}{}", listed, source, kept))
    return Fragment(sql, Type.LIST, common_type([result.type]))


_VERDICTS = {
    "all": ("bool_or(NOT holds)", "false", "true"),
    "any": ("bool_or(holds)", "true", "false"),
    "none": ("bool_or(holds)", "false", "true"),
    "single": ("sum(holds::int) > 1", "false", "COALESCE(bool_or(holds), false)"),
}


def quantifier(name: str, rows: Elements, predicate: Fragment) -> Fragment:
    verdict = raw("CASE WHEN {} THEN {} WHEN count(holds) = count(*) THEN {} END", *_VERDICTS[name.lower()])
    holds = expect(predicate, Type.BOOLEAN, "WHERE")

    def query(source: Sql) -> Sql:
        template = "SELECT {} FROM (SELECT {} FROM {} OFFSET 0) AS {}_tests(holds)"
        return raw(template, verdict, holds, source, rows.alias)

    return Fragment(_unless_null(rows, query), Type.BOOLEAN)


def accumulator(alias: str) -> Fragment:
    return Fragment(Column(alias, "total"))


def reduce(alias: str, initial: Fragment, rows: Elements, step: Fragment) -> Fragment:
    """`step` is compiled with `accumulator(alias)` and `rows.value`."""
    holder = f"{rows.alias}_list"
    element = unboxed(raw("NULLIF({}.v -> {}.done, 'null')", holder, alias), rows.column)
    return Fragment(
        raw(
            "(SELECT (WITH RECURSIVE {alias}(total, done) AS (SELECT {initial}, 0 UNION ALL SELECT "
            "{step}, {alias}.done + 1 FROM {alias}, LATERAL (SELECT {element}) AS {each}(v) WHERE "
            "{alias}.done < jsonb_array_length({holder}.v)) SELECT total FROM {alias} WHERE done = "
            "jsonb_array_length({holder}.v)) FROM (SELECT {items} OFFSET 0) AS {holder}(v))",
            alias=alias,
            initial=initial.boxed,
            step=step.boxed,
            element=element.sql,
            each=rows.alias,
            holder=holder,
            items=rows.items.sql,
        )
    )
