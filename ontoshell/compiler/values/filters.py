"""Conditions in the form that the planner can estimate and serve from an index.

They may give false for null or null for false, so they are right only where a row is kept if they are true.
A test of type is written so that the planner expects it to keep nearly every row: for `jsonb_typeof(x) =
'number'` it would expect 0.5% of them.
"""

from ontoshell.compiler.values.comparison import (
    MIRRORED,
    is_among,
    is_plain,
    string_test,
    text_or_null,
)
from ontoshell.compiler.values.entities import stored
from ontoshell.compiler.values.fragments import Fragment, expect, helper, quote
from ontoshell.compiler.values.kinds import INSTANTS, NUMBERS, Type
from ontoshell.compiler.values.operators import STRING_TESTS, binary


def _text(value: Fragment) -> str:
    """What `ontoshell.if_string` is inlined to, spelled out so that no index depends on a function."""
    return f"(CASE WHEN jsonb_typeof({value.sql}) = 'string' THEN {value.sql} #>> '{{}}' END COLLATE \"C\")"


def index_expressions(properties: str, key: str) -> tuple[str, str]:
    """What to index and keep statistics on: the property, and its text if it is a string."""
    value = stored(properties, key)
    return value.sql, _text(value)


def index_order(op: str, value: Fragment, bound: Fragment) -> str | None:
    """Where `value op bound` holds, the value has the bound's type, which an index has in order."""
    if not value.stored or op not in ("<", "<=", ">", ">=", "STARTS WITH"):
        return None
    if bound.type is Type.STRING:
        return _text(value)
    return value.sql if bound.type in NUMBERS | INSTANTS else None


def condition(op: str, a: Fragment, b: Fragment, *, alone: bool = True) -> str:
    """SQL that is true exactly when `a op b` is. It is not `alone` if it is an operand of OR."""
    if Type.NULL in (a.type, b.type):
        special = None
    elif op == "=":
        special = _equality(a, b)
    elif op == "IN":
        special = _membership(a, b, alone)
    elif op in ("<", "<=", ">", ">="):
        special = _range(op, a, b) or _range(MIRRORED[op], b, a)
    elif op in STRING_TESTS and a.stored:
        special = _string_filter(op, a, b)
    else:
        special = None
    return special or expect(binary(op, a, b), Type.BOOLEAN, "WHERE")


def _equality(a: Fragment, b: Fragment) -> str | None:
    for integer, other in ((a, b), (b, a)):
        if integer.type is Type.INTEGER and other.type is Type.ANY and not (integer.fixed or other.stored):
            return f"({integer.sql} = {helper('if_whole', other.sql)})"  # It may be an id, with an index.
    if is_plain(a) or is_plain(b) or a.type is b.type is Type.FLOAT:
        return None
    same = f"({a.boxed} = {b.boxed})"
    if a.definite or b.definite:
        return same
    return f"({same} AND {helper('definite', (b if a.stored else a).boxed)} IS NOT NULL)"


def _membership(value: Fragment, items: Fragment, alone: bool) -> str | None:
    if items.members is not None and all(map(is_plain, items.members)) and not value.type.native:
        return f"({value.sql} = ANY (ARRAY[{', '.join(item.boxed for item in items.members)}]::jsonb[]))"
    if items.fixed or items.members is not None:
        return is_among(value, items)
    if items.stored or not alone:
        return None
    # This can become a join, so that a collected list is gone through once and not for each row.
    candidates = helper("candidates", value.boxed, expect(items, Type.LIST, "IN"))
    rows = f"FROM jsonb_array_elements({candidates}) AS listed(e)"
    if convert := {Type.INTEGER: "if_whole", Type.STRING: "if_string"}.get(value.type):
        return f"({value.sql} IN (SELECT {helper(convert, 'e')} {rows}))"
    return f"({value.boxed} IN (SELECT e {rows} WHERE {helper('definite', 'e')} IS NOT NULL))"


def _range(op: str, value: Fragment, bound: Fragment) -> str | None:
    if not value.stored:
        return None
    if bound.type is Type.STRING:
        return f"({_text(value)} {op} {bound.sql})"
    if bound.type in INSTANTS:
        of_type = f"{helper('if_tagged', value.sql, quote(bound.type.value))} IS NOT NULL"
        return f"({value.sql} {op} {bound.sql} AND {of_type})"
    if bound.type not in NUMBERS:
        return None
    if not is_plain(bound):
        bound = Fragment(f"NULLIF({bound.sql}, 'NaN')", Type.FLOAT)
    # jsonb sorts the empty list, then strings, numbers, booleans, other lists and objects.
    of_type = (
        f"{value.sql} < 'false'"
        if op.startswith(">")
        else f"jsonb_typeof({value.sql}) NOT IN ('string', 'array')"
    )
    return f"({value.sql} {op} {bound.boxed} AND {of_type})"


def _string_filter(op: str, value: Fragment, other: Fragment) -> str:
    text = _text(value)
    if op != "STARTS WITH":
        return string_test(op, text, other)
    prefix = text_or_null(other)
    return f"({text} >= {prefix} AND {text} < {helper('after_prefix', prefix)})"
