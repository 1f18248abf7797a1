"""The aggregating functions. Where the argument's type is known they are PostgreSQL's own."""

from collections.abc import Sequence

from ontoshell.compiler.values.fragments import Fragment, common_type, expect, require
from ontoshell.compiler.values.kinds import NUMBERS, Type
from ontoshell.compiler.values.signatures import shown_name
from ontoshell.sql.tree import Sql, commas, helper, raw


def aggregate(
    name: str,
    arguments: Sequence[Fragment],
    distinct: bool = False,
    order_by: Sequence[Sql] = (),
    integer: Sql | None = None,
) -> Fragment:
    """`count` with no arguments is `count(*)`. `order_by` is the order in which `collect` meets the rows.

    `integer` is a column that already holds the argument's `integer_part`.
    """
    if name == "count" and not arguments:
        return Fragment(raw("count(*)"), Type.INTEGER)
    what = shown_name(name)
    value = arguments[0]
    quantity = "DISTINCT " if distinct else ""
    match name:
        case "count":
            return Fragment(raw("count({}{})", quantity, value.sql), Type.INTEGER)
        case "collect":
            return Fragment(_collect(value, distinct, order_by), Type.LIST, common_type([value.type]))
        case "min" | "max":
            return Fragment(_extreme(name, value), value.type, value.item)
        case "sum" | "avg":
            require(value, NUMBERS | {Type.DURATION}, what)
            return _total(name, value, distinct, integer)
        case "stdev" | "stdevp":
            function = "stddev_samp" if name == "stdev" else "stddev_pop"
            number = expect(value, Type.FLOAT, what)
            return Fragment(raw("COALESCE({}({}{}), 0)", function, quantity, number), Type.FLOAT)
    require(value, NUMBERS, what)
    fraction = raw("min({})", expect(arguments[1], Type.FLOAT, what))
    continuous = str(name == "percentilecont").lower()
    return Fragment(helper("percentile", _collect(value, distinct), fraction, continuous))


def _collect(value: Fragment, distinct: bool, order_by: Sequence[Sql] = ()) -> Sql:
    order = raw(" ORDER BY {}", commas(order_by)) if order_by else ""
    # Dropping the nulls afterwards works the value out once; a FILTER would do it twice.
    listed = raw("COALESCE(to_jsonb(array_remove(array_agg({}{}), NULL)), '[]')", _element(value), order)
    return helper("distinct_list", listed) if distinct else listed


def _element(value: Fragment) -> Sql:
    return value.boxed if value.type is Type.FLOAT else value.sql


def _extreme(name: str, value: Fragment) -> Sql:
    if value.type is Type.BOOLEAN:
        return raw("{}({})", "bool_and" if name == "min" else "bool_or", value.sql)
    if value.type is Type.STRING:
        return raw('{}({} COLLATE "C")', name, value.sql)
    return raw("{}({})", name, value.sql) if value.type.native else helper(name, value.sql)


def integer_part(name: str, value: Fragment) -> Sql | None:
    """What `sum` and `avg` of an untyped value test again and again. It pays to work it out beforehand."""
    return helper("if_integer", value.sql) if name in ("sum", "avg") and value.type is Type.ANY else None


def _total(name: str, value: Fragment, distinct: bool, integer: Sql | None) -> Fragment:
    x = value.sql
    if value.type in NUMBERS:
        quantity = "DISTINCT " if distinct else ""
        total = raw("sum({}{})", quantity, x)
        if name == "avg":
            return Fragment(raw("({}::float8 / count({}{}))", total, quantity, x), Type.FLOAT)
        if value.type is Type.FLOAT:  # The sum of no floats is the integer 0.
            return Fragment(raw("COALESCE({}, '0')", helper("from_float", total)))
        return Fragment(raw("COALESCE({}, 0)::bigint", total), Type.INTEGER)
    whole, rest = integer or helper("if_integer", x), raw("{} IS NULL", integer) if integer else "true"
    if distinct:
        count = raw("count(DISTINCT {})", whole) if name == "avg" else "NULL"
        of_integers = helper("total", raw("sum(DISTINCT {})", whole), "NULL", "NULL", count)
        of_any = helper("total_of_list", _collect(value, distinct), str(name == "avg").lower())
        return Fragment(
            raw("(CASE WHEN count({}) = count({}) THEN {} ELSE {} END)", whole, x, of_integers, of_any)
        )
    return Fragment(
        helper(
            "total",
            raw("sum({})", whole),
            raw("sum({}) FILTER (WHERE {})", helper("if_float", x), rest),
            raw("to_jsonb(array_agg({0}) FILTER (WHERE {1} AND jsonb_typeof({0}) <> 'number'))", x, rest),
            raw("count({})", x) if name == "avg" else "NULL",
        )
    )
