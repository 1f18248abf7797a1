"""The aggregating functions. Where the argument's type is known they are PostgreSQL's own."""

from collections.abc import Sequence

from ontoshell.compiler.values.fragments import Fragment, common_type, expect, helper, require
from ontoshell.compiler.values.kinds import NUMBERS, Type
from ontoshell.compiler.values.signatures import shown_name


def aggregate(
    name: str,
    arguments: Sequence[Fragment],
    distinct: bool = False,
    order_by: Sequence[str] = (),
    integer: str | None = None,
) -> Fragment:
    """`count` with no arguments is `count(*)`. `order_by` is the order in which `collect` meets the rows.

    `integer` is a column that already holds the argument's `integer_part`.
    """
    if name == "count" and not arguments:
        return Fragment("count(*)", Type.INTEGER)
    what = shown_name(name)
    value = arguments[0]
    quantity = "DISTINCT " if distinct else ""
    match name:
        case "count":
            return Fragment(f"count({quantity}{value.sql})", Type.INTEGER)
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
            return Fragment(f"COALESCE({function}({quantity}{number}), 0)", Type.FLOAT)
    require(value, NUMBERS, what)
    fraction = f"min({expect(arguments[1], Type.FLOAT, what)})"
    continuous = str(name == "percentilecont").lower()
    return Fragment(helper("percentile", _collect(value, distinct), fraction, continuous))


def _collect(value: Fragment, distinct: bool, order_by: Sequence[str] = ()) -> str:
    order = f" ORDER BY {', '.join(order_by)}" if order_by else ""
    # Dropping the nulls afterwards works the value out once; a FILTER would do it twice.
    listed = f"COALESCE(to_jsonb(array_remove(array_agg({_element(value)}{order}), NULL)), '[]')"
    return helper("distinct_list", listed) if distinct else listed


def _element(value: Fragment) -> str:
    return value.boxed if value.type is Type.FLOAT else value.sql


def _extreme(name: str, value: Fragment) -> str:
    if value.type is Type.BOOLEAN:
        return f"{'bool_and' if name == 'min' else 'bool_or'}({value.sql})"
    if value.type is Type.STRING:
        return f'{name}({value.sql} COLLATE "C")'
    return f"{name}({value.sql})" if value.type.native else helper(name, value.sql)


def integer_part(name: str, value: Fragment) -> str | None:
    """What `sum` and `avg` of an untyped value test again and again. It pays to work it out beforehand."""
    return helper("if_integer", value.sql) if name in ("sum", "avg") and value.type is Type.ANY else None


def _total(name: str, value: Fragment, distinct: bool, integer: str | None) -> Fragment:
    x = value.sql
    if value.type in NUMBERS:
        quantity = "DISTINCT " if distinct else ""
        total = f"sum({quantity}{x})"
        if name == "avg":
            return Fragment(f"({total}::float8 / count({quantity}{x}))", Type.FLOAT)
        if value.type is Type.FLOAT:  # The sum of no floats is the integer 0.
            return Fragment(f"COALESCE({helper('from_float', total)}, '0')")
        return Fragment(f"COALESCE({total}, 0)::bigint", Type.INTEGER)
    whole, rest = integer or helper("if_integer", x), f"{integer} IS NULL" if integer else "true"
    if distinct:
        count = f"count(DISTINCT {whole})" if name == "avg" else "NULL"
        of_integers = helper("total", f"sum(DISTINCT {whole})", "NULL", "NULL", count)
        of_any = helper("total_of_list", _collect(value, distinct), str(name == "avg").lower())
        return Fragment(f"(CASE WHEN count({whole}) = count({x}) THEN {of_integers} ELSE {of_any} END)")
    return Fragment(
        helper(
            "total",
            f"sum({whole})",
            f"sum({helper('if_float', x)}) FILTER (WHERE {rest})",
            f"to_jsonb(array_agg({x}) FILTER (WHERE {rest} AND jsonb_typeof({x}) <> 'number'))",
            f"count({x})" if name == "avg" else "NULL",
        )
    )
