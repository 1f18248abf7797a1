"""Conditions in the form that the planner can estimate and serve from an index.

They may give false for null or null for false, so they are right only where a row is kept if they are true.
A test of type is written so that the planner expects it to keep nearly every row: for `jsonb_typeof(x) =
'number'` it would expect 0.5% of them.
"""

from collections.abc import Callable
from math import ceil, floor

from ontoshell.compiler.values.comparison import (
    MIRRORED,
    is_among,
    is_plain,
    string_test,
    text_or_null,
)
from ontoshell.compiler.values.entities import stored
from ontoshell.compiler.values.fragments import Fragment, expect, literal, quote
from ontoshell.compiler.values.kinds import INSTANTS, NUMBERS, Type
from ontoshell.compiler.values.operators import STRING_TESTS, binary
from ontoshell.sql.generator import generate, is_short
from ontoshell.sql.queries import SHORT_SQL
from ontoshell.sql.tree import Raw, Sql, commas, helper, raw

_LONGEST_PREFIX = 5 * SHORT_SQL  # The range that an index serves has its prefix twice.
_ROUNDINGS: dict[str, Callable[[float], int]] = {"<": ceil, ">=": ceil, "<=": floor, ">": floor}
_IF_OF_TYPE = {Type.INTEGER: "if_whole", Type.STRING: "if_string"}  # helpers that give null for any other


def _text(value: Fragment) -> Sql:
    """What `ontoshell.if_string` is inlined to, spelled out so that no index depends on a function."""
    return raw("(CASE WHEN jsonb_typeof({0}) = 'string' THEN {0} #>> '{{}}' END COLLATE \"C\")", value.sql)


def index_expressions(properties: str, key: str) -> tuple[str, str]:
    """What to index and keep statistics on: the property, and its text if it is a string."""
    value = stored(Raw(properties), key)
    return generate(value.sql).text, generate(_text(value)).text


def searchable(op: str, value: Fragment, other: Fragment) -> Fragment:
    """A typed property in the form that has an index and statistics for `value op other`."""
    if value.in_props is None:
        return value
    if op == "IN":
        is_plain_sql = value.type in _IF_OF_TYPE and other.type is Type.LIST and not other.stored
    elif op == "=" and other.type is Type.ANY:
        is_plain_sql = value.type in _IF_OF_TYPE and not other.stored
    else:
        is_whole_constant = type(other.constant) is int and abs(other.constant) <= 2**53
        is_plain_sql = (
            op in STRING_TESTS
            or (value.type is other.type and (value.type is not Type.FLOAT or other.definite))
            or (value.type is Type.FLOAT and is_whole_constant)
        )
    return value if is_plain_sql and value.indexed == "both" else value.in_props()


def index_order(op: str, value: Fragment, bound: Fragment) -> Sql | None:
    """Where `value op bound` holds, the value has the bound's type, which an index has in order."""
    value = searchable(op, value, _whole_bound(op, value, bound) if op in _ROUNDINGS else bound)
    if not value.stored or op not in ("<", "<=", ">", ">=", "STARTS WITH"):
        return None
    if bound.type is Type.STRING:
        return _text(value)
    return value.sql if bound.type in NUMBERS | INSTANTS else None


def condition(op: str, a: Fragment, b: Fragment, *, alone: bool = True) -> Sql:
    """SQL that is true exactly when `a op b` is. It is not `alone` if it is an operand of OR."""
    if op in _ROUNDINGS:
        a, b = _whole_bound(MIRRORED[op], b, a), _whole_bound(op, a, b)
    if op in ("=", "IN", "<", "<=", ">", ">=", *STRING_TESTS):
        a, b = searchable(op, a, b), searchable(op, b, a) if op in MIRRORED else b
    if Type.NULL in (a.type, b.type):
        special = None
    elif op == "=":
        special = _equality(a, b)
    elif op == "IN":
        special = _membership(a, b, alone)
    elif op in ("<", "<=", ">", ">="):
        special = _range(op, a, b) or _range(MIRRORED[op], b, a)
    elif op in STRING_TESTS and (a.stored or (a.in_props and a.type is Type.STRING)):
        special = _string_filter(op, a, b)
    else:
        special = None
    test = special or expect(binary(op, a, b), Type.BOOLEAN, "WHERE")
    return (
        _narrowed(op, a, b, test) or (_narrowed(MIRRORED[op], b, a, test) if op in MIRRORED else None) or test
    )


def _narrowed(op: str, value: Fragment, other: Fragment, test: Sql) -> Sql | None:
    """With a condition on what the store indexes in the property's place."""
    if not value.search_key or not (other.fixed or op == "="):
        return None
    if not (narrowing := value.search_key.narrowing(op, other.boxed, other.type.value)):
        return None
    return value.search_key.rechecked(narrowing, test) if other.fixed else raw("({} AND {})", narrowing, test)


def _whole_bound(op: str, value: Fragment, bound: Fragment) -> Fragment:
    """For an integer property, `< 2.5` is `< 3`, which its column's index and statistics serve."""
    if value.in_props and value.type is Type.INTEGER and type(bound.constant) is float:
        return literal(_ROUNDINGS[op](bound.constant)) if abs(bound.constant) <= 2**53 else bound
    return bound


def _equality(a: Fragment, b: Fragment) -> Sql | None:
    for native, other in ((a, b), (b, a)):
        # An id or a typed column may have an index, which only its own SQL type can use.
        if native.type in _IF_OF_TYPE and other.type is Type.ANY and not (native.fixed or other.stored):
            return raw("({} = {})", native.sql, helper(_IF_OF_TYPE[native.type], other.sql))
    if is_plain(a) or is_plain(b) or a.type is b.type is Type.FLOAT:
        return None
    same = raw("({} = {})", a.boxed, b.boxed)
    if a.definite or b.definite:
        return same
    other, checked = (a, b) if a.stored or not is_short(b.boxed, SHORT_SQL) else (b, a)
    if not is_short(checked.boxed, SHORT_SQL):
        return raw("({} = ontoshell.if_definite({}))", other.boxed, checked.boxed)
    return raw("({} AND ontoshell.definite({}) IS NOT NULL)", same, checked.boxed)


def _membership(value: Fragment, items: Fragment, alone: bool) -> Sql | None:
    if items.members is not None and all(map(is_plain, items.members)) and not value.type.native:
        return raw("({} = ANY (ARRAY[{}]::jsonb[]))", value.sql, commas(item.boxed for item in items.members))
    if items.fixed or items.members is not None:
        return is_among(value, items)
    if items.key_set and value.type is items.item and not alone:
        return raw("({} ? ({})::text)", items.key_set(), value.sql)
    if items.stored or not alone:
        return None
    # This can become a join, so that a collected list is gone through once and not for each row.
    candidates = helper("candidates", value.boxed, expect(items, Type.LIST, "IN"))
    rows = raw("FROM jsonb_array_elements({}) AS listed(e)", candidates)
    if convert := _IF_OF_TYPE.get(value.type):
        return raw("({} IN (SELECT {} {}))", value.sql, helper(convert, "e"), rows)
    return raw("({} IN (SELECT e {} WHERE {} IS NOT NULL))", value.boxed, rows, helper("definite", "e"))


def _range(op: str, value: Fragment, bound: Fragment) -> Sql | None:
    if value.type is Type.FLOAT and not value.definite and bound.fixed and is_plain(bound):
        is_exact = bound.type is Type.FLOAT or (type(bound.constant) is int and abs(bound.constant) <= 2**53)
        # Testing for NaN in any other way would work the value out twice.
        return raw("(NULLIF({}, 'NaN') {} {})", value.sql, op, bound.sql) if is_exact else None
    if not value.stored:
        return None
    if bound.type is Type.STRING:
        return raw("({} {} {})", _text(value), op, bound.sql)
    if bound.type in INSTANTS:
        of_type = raw("{} IS NOT NULL", helper("if_tagged", value.sql, quote(bound.type.value)))
        return raw("({} {} {} AND {})", value.sql, op, bound.sql, of_type)
    if bound.type not in NUMBERS:
        return None
    if not is_plain(bound):
        bound = Fragment(raw("NULLIF({}, 'NaN')", bound.sql), Type.FLOAT)
    # jsonb sorts the empty list, then strings, numbers, booleans, other lists and objects.
    of_type = (
        raw("{} < 'false'", value.sql)
        if op.startswith(">")
        else raw("jsonb_typeof({}) NOT IN ('string', 'array')", value.sql)
    )
    return raw("({} {} {} AND {})", value.sql, op, bound.boxed, of_type)


def _string_filter(op: str, value: Fragment, other: Fragment) -> Sql:
    text = _text(value) if value.stored else raw('({} COLLATE "C")', value.sql)
    if op != "STARTS WITH" or not (other.fixed or is_short(other.sql, _LONGEST_PREFIX)):
        return string_test(op, text, other)
    prefix = text_or_null(other)
    return raw("({0} >= {1} AND {0} < {2})", text, prefix, helper("after_prefix", prefix))
