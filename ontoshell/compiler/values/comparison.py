"""Equality, comparison, IN and the string predicates, in three-valued logic."""

from ontoshell.compiler.values.fragments import Fragment, expect, helper
from ontoshell.compiler.values.kinds import INSTANTS, NUMBERS, TEMPORALS, Type

UNKNOWN_TRUTH = "NULL::boolean"
MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARE_ANSWERS = {"<": "= -1", "<=": "IN (-1, 0)", ">": "= 1", ">=": "IN (0, 1)"}
PLAIN_TYPES = TEMPORALS | {Type.BOOLEAN, Type.INTEGER, Type.STRING}


def is_plain(value: Fragment) -> bool:
    """Whether SQL's `=` between this and any other value is Cypher's."""
    return value.type in PLAIN_TYPES or (value.type is Type.FLOAT and value.definite)


def _as_floats(a: Fragment, b: Fragment) -> tuple[str, str] | None:
    """Two numbers as floats, if that loses nothing."""

    def exact(value: Fragment) -> bool:
        return value.type is Type.FLOAT or (type(value.constant) is int and abs(value.constant) <= 2**53)

    if exact(a) and exact(b):
        return expect(a, Type.FLOAT, "a comparison"), expect(b, Type.FLOAT, "a comparison")
    return None


def equals(a: Fragment, b: Fragment) -> str:
    if Type.NULL in (a.type, b.type):
        return UNKNOWN_TRUTH
    if a.type is b.type and a.type in PLAIN_TYPES:
        return f"({a.sql} = {b.sql})"
    plain = is_plain(a) or is_plain(b)
    if floats := _as_floats(a, b):
        return f"({floats[0]} = {floats[1]})" if plain else helper("float_equals", *floats)
    if plain or (a.definite and b.definite):
        return f"({a.boxed} = {b.boxed})"
    return helper("equals", a.boxed, b.boxed)


def compare(op: str, a: Fragment, b: Fragment) -> str:
    """For `<`, `<=`, `>` and `>=`."""
    if Type.NULL in (a.type, b.type):
        return UNKNOWN_TRUTH
    if a.type is b.type is Type.STRING:
        return f'({a.sql} COLLATE "C" {op} {b.sql})'
    if a.type is b.type and a.type in INSTANTS | {Type.INTEGER, Type.BOOLEAN}:
        return f"({a.sql} {op} {b.sql})"
    if {a.type, b.type} <= NUMBERS and (floats := _as_floats(a, b)):
        low, high = floats if op in ("<", "<=") else reversed(floats)
        return helper("float_at_most" if op.endswith("=") else "float_below", low, high)
    return f"({helper('compare', a.boxed, b.boxed)} {_COMPARE_ANSWERS[op]})"


def is_among(value: Fragment, items: Fragment) -> str:
    """Like IN, but it may give false for null. Indexes, statistics and hashing all serve it."""
    listed = expect(items, Type.LIST, "IN")
    if value.type in (Type.INTEGER, Type.STRING):
        return f"({value.sql} = ANY ({helper(f'{value.type.value}_elements', listed)}))"
    return f"({value.boxed} = ANY ({helper('definite_elements', listed)}))"


def is_in(value: Fragment, items: Fragment) -> str:
    if items.fixed and items.definite and items.item.native and value.type in (items.item, Type.ANY):
        return is_among(value, items)
    return helper("is_in", value.boxed, expect(items, Type.LIST, "IN"))


def text_or_null(value: Fragment) -> str:
    """The string predicates give null for an operand that is no string."""
    if value.type is Type.STRING:
        return value.sql
    return helper("if_string", value.sql) if value.type is Type.ANY else "NULL::text"


def string_test(op: str, text: str, other: Fragment) -> str:
    """For STARTS WITH, ENDS WITH, CONTAINS and `=~`. The planner can estimate LIKE from statistics."""
    operand = text_or_null(other)
    if op == "=~":
        return helper("matches", text, helper("regex", operand))
    pattern = helper("like_escaped", operand)
    before = "" if op == "STARTS WITH" else "'%' || "
    after = "" if op == "ENDS WITH" else " || '%'"
    return f'({text} COLLATE "C" LIKE ({before}{pattern}{after}))'
