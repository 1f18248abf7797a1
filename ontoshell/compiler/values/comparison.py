"""Equality, comparison, IN and the string predicates, in three-valued logic."""

from ontoshell.compiler.values.fragments import Fragment, expect
from ontoshell.compiler.values.kinds import INSTANTS, NUMBERS, TEMPORALS, Type
from ontoshell.sql.tree import Sql, helper, raw

UNKNOWN_TRUTH = raw("NULL::boolean")
MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARE_ANSWERS = {"<": "= -1", "<=": "IN (-1, 0)", ">": "= 1", ">=": "IN (0, 1)"}
PLAIN_TYPES = TEMPORALS | {Type.BOOLEAN, Type.INTEGER, Type.STRING}


def is_plain(value: Fragment) -> bool:
    """Whether SQL's `=` between this and any other value is Cypher's."""
    return value.type in PLAIN_TYPES or (value.type is Type.FLOAT and value.definite)


def _as_floats(a: Fragment, b: Fragment) -> tuple[Sql, Sql] | None:
    """Two numbers as floats, if that loses nothing."""

    def exact(value: Fragment) -> bool:
        return value.type is Type.FLOAT or (type(value.constant) is int and abs(value.constant) <= 2**53)

    if exact(a) and exact(b):
        return expect(a, Type.FLOAT, "a comparison"), expect(b, Type.FLOAT, "a comparison")
    return None


def equals(a: Fragment, b: Fragment) -> Sql:
    if Type.NULL in (a.type, b.type):
        return UNKNOWN_TRUTH
    if a.type is b.type and a.type in PLAIN_TYPES:
        return raw("({} = {})", a.sql, b.sql)
    plain = is_plain(a) or is_plain(b)
    if floats := _as_floats(a, b):
        return raw("({} = {})", floats[0], floats[1]) if plain else helper("float_equals", *floats)
    if plain or (a.definite and b.definite):
        return raw("({} = {})", a.boxed, b.boxed)
    return helper("equals", a.boxed, b.boxed)


def compare(op: str, a: Fragment, b: Fragment) -> Sql:
    """For `<`, `<=`, `>` and `>=`."""
    if Type.NULL in (a.type, b.type):
        return UNKNOWN_TRUTH
    if a.type is b.type is Type.STRING:
        return raw('({} COLLATE "C" {} {})', a.sql, op, b.sql)
    if a.type is b.type and a.type in INSTANTS | {Type.INTEGER, Type.BOOLEAN}:
        return raw("({} {} {})", a.sql, op, b.sql)
    if {a.type, b.type} <= NUMBERS and (floats := _as_floats(a, b)):
        if all(each.type is Type.INTEGER or each.definite for each in (a, b)):  # Neither is NaN.
            return raw("({} {} {})", floats[0], op, floats[1])
        low, high = floats if op in ("<", "<=") else reversed(floats)
        return helper("float_at_most" if op.endswith("=") else "float_below", low, high)
    return raw("({} {})", helper("compare", a.boxed, b.boxed), _COMPARE_ANSWERS[op])


def is_among(value: Fragment, items: Fragment) -> Sql:
    """Like IN, but it may give false for null. Indexes, statistics and hashing all serve it."""
    listed = expect(items, Type.LIST, "IN")
    if value.type in (Type.INTEGER, Type.STRING):
        return raw("({} = ANY ({}))", value.sql, helper(f"{value.type.value}_elements", listed))
    return raw("({} = ANY ({}))", value.boxed, helper("definite_elements", listed))


def is_in(value: Fragment, items: Fragment) -> Sql:
    if items.fixed and items.definite and items.item.native and value.type in (items.item, Type.ANY):
        return is_among(value, items)
    return helper("is_in", value.boxed, expect(items, Type.LIST, "IN"))


def text_or_null(value: Fragment) -> Sql:
    """The string predicates give null for an operand that is no string."""
    if value.type is Type.STRING:
        return value.sql
    return helper("if_string", value.sql) if value.type is Type.ANY else raw("NULL::text")


def string_test(op: str, text: Sql, other: Fragment) -> Sql:
    """For STARTS WITH, ENDS WITH, CONTAINS and `=~`. The planner can estimate LIKE from statistics."""
    operand = text_or_null(other)
    if op == "=~":
        return helper("matches", text, helper("regex", operand))
    pattern = helper("like_escaped", operand)
    before = "" if op == "STARTS WITH" else "'%' || "
    after = "" if op == "ENDS WITH" else " || '%'"
    return raw('({} COLLATE "C" LIKE ({}{}{}))', text, before, pattern, after)
