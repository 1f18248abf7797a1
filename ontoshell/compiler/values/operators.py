"""Cypher's operators and CASE: the static type of each result, and the cheapest SQL that is right for it."""

from collections.abc import Sequence

from ontoshell.compiler.values.comparison import compare, equals, is_in, string_test, text_or_null
from ontoshell.compiler.values.fragments import (
    NULL,
    Fragment,
    Varies,
    common_type,
    derived,
    expect,
    literal,
    quote,
    require,
    unboxed,
    unify,
)
from ontoshell.compiler.values.kinds import INSTANTS, NUMBERS, TEMPORALS, Type
from ontoshell.cypher.syntax import ValueType
from ontoshell.model.errors import CypherSyntaxError
from ontoshell.model.values import Value
from ontoshell.sql.tree import Column, Sql, helper, raw, separated

STRING_TESTS = ("STARTS WITH", "ENDS WITH", "CONTAINS", "=~")
_IS_MODERATE = "(abs({0}) BETWEEN 1e-150::float8 AND 1e150::float8 OR {0} = 0)"
_HAVE_TEXT = NUMBERS | TEMPORALS | {Type.STRING, Type.BOOLEAN}


def binary(op: str, a: Fragment, b: Fragment) -> Fragment:
    match op:
        case "AND" | "OR" | "XOR":
            left, right = (expect(operand, Type.BOOLEAN, op) for operand in (a, b))
            truth = raw("({} {} {})", left, "<>" if op == "XOR" else op, right)
        case "=":
            truth = equals(a, b)
        case "<>":
            truth = raw("(NOT {})", equals(a, b))
        case "<" | "<=" | ">" | ">=":
            truth = compare(op, a, b)
        case "IN":
            truth = is_in(a, b)
        case _ if op in STRING_TESTS:
            truth = string_test(op, text_or_null(a), b)
        case "^":
            return Fragment(helper("float_power", *(expect(x, Type.FLOAT, op) for x in (a, b))), Type.FLOAT)
        case "||":
            return _concatenation(a, b)
        case _:
            result = _arithmetic(op, a, b)
            immutable = result.type in TEMPORALS
            return derived(result, [a, b], Varies.NEVER if immutable else Varies.BY_STATEMENT)
    return Fragment(truth, Type.BOOLEAN)


def unary(op: str, value: Fragment) -> Fragment:
    if op == "NOT":
        return Fragment(raw("(NOT {})", expect(value, Type.BOOLEAN, op)), Type.BOOLEAN)
    if op in ("IS NULL", "IS NOT NULL"):
        return Fragment(raw("({} {})", value.sql, op), Type.BOOLEAN)
    require(value, NUMBERS | {Type.DURATION}, op)
    if op == "+":
        return value
    sql = raw("(- {})", value.sql) if value.type.native else helper("negate", value.sql)
    return derived(Fragment(sql, value.type), [value])


def is_type(value: Fragment, wanted: ValueType) -> Fragment:
    def listed(type_: ValueType) -> list[Value]:
        return [*sorted(type_.kinds), *map(listed, type_.lists)]

    return Fragment(helper("has_type", value.boxed, literal(listed(wanted)).sql), Type.BOOLEAN)


def _concatenation(a: Fragment, b: Fragment) -> Fragment:
    for operand in (a, b):
        require(operand, [Type.STRING, Type.LIST], "||")
    for type_ in (Type.STRING, Type.LIST):
        if type_ in (a.type, b.type):
            return Fragment(raw("({} || {})", expect(a, type_, "||"), expect(b, type_, "||")), type_)
    return Fragment(helper("concatenate", a.sql, b.sql))


def _arithmetic(op: str, a: Fragment, b: Fragment) -> Fragment:
    types = {a.type, b.type}
    if Type.NULL in types:
        return NULL
    if types == {Type.INTEGER}:
        return Fragment(raw("({} {} {})", a.sql, op, b.sql), Type.INTEGER)
    if types <= NUMBERS or (types == {Type.FLOAT, Type.ANY} and op in ("-", "%")):
        return _float_arithmetic(op, a, b)
    if op == "+" and Type.LIST in types:
        item = common_type([x.item if x.type is Type.LIST else x.type for x in (a, b)])
        return Fragment(raw("({} || {})", a.boxed, b.boxed), Type.LIST, item)
    if op == "+" and Type.STRING in types and types <= _HAVE_TEXT:
        return Fragment(raw("({} || {})", text_of(a), text_of(b)), Type.STRING)
    return Fragment(helper("arithmetic", quote(op), a.boxed, b.boxed), _boxed_result(op, a.type, b.type))


def is_column(value: Fragment) -> bool:
    """Whether it is cheap to read twice, and then the same."""
    return isinstance(value.sql, Column) or value.indexed == "both"


def _float_arithmetic(op: str, a: Fragment, b: Fragment) -> Fragment:
    """PostgreSQL's operators serve where they cannot overflow, if the operands are cheap to read twice."""
    floats = [expect(operand, Type.FLOAT, op) for operand in (a, b)]
    general = helper("float_arithmetic", quote(op), *floats)
    is_cheap = [each.type.native and (each.fixed or is_column(each)) for each in (a, b)]
    if op == "%" or not all(is_cheap) or (a.fixed and b.fixed):
        return Fragment(general, Type.FLOAT)
    plain = raw("({} {} {})", floats[0], op, floats[1])
    # No integer is near the limits of a float, and adding a moderate number to any other stays within them.
    tests = [raw(_IS_MODERATE, x) for x, each in zip(floats, (a, b), strict=True) if each.type is Type.FLOAT]
    if op in ("+", "-"):
        if Type.INTEGER in (a.type, b.type):
            return Fragment(plain, Type.FLOAT)
        tests = [raw("abs({}) <= 1e150::float8", floats[0 if a.fixed else 1])]
    elif op == "/":
        tests.append(raw("{} <> 0", b.sql))
    sql = raw("(CASE WHEN {} THEN {} ELSE {} END)", separated(" AND ", tests), plain, general)
    return Fragment(sql, Type.FLOAT)


def _boxed_result(op: str, a: Type, b: Type) -> Type:
    if Type.ANY in (a, b):
        return Type.ANY
    if op in ("+", "-") and a in TEMPORALS and b is Type.DURATION:
        return a
    if op == "+" and a is Type.DURATION and b in INSTANTS:
        return b
    if (op in ("*", "/") and a is Type.DURATION and b in NUMBERS) or (
        op == "*" and a in NUMBERS and b is Type.DURATION
    ):
        return Type.DURATION
    advice = " Use duration.between()." if op == "-" and {a, b} <= INSTANTS else ""
    raise CypherSyntaxError(
        f"Type mismatch: {op} cannot be applied to {a.phrase} and {b.phrase}.{advice}",
        kind="InvalidArgumentType",
    )


def text_of(value: Fragment) -> Sql:
    """As toString() gives it."""
    if value.type is Type.FLOAT:
        return helper("float_text", value.sql)
    if value.type.native:
        return value.sql if value.type is Type.STRING else raw("{}::text", value.sql)
    return helper("convert_to_string", value.sql, "false")


def case(
    subject: Fragment | None, branches: Sequence[tuple[Fragment, Fragment]], default: Fragment | None
) -> Fragment:
    *results, otherwise = unify([*(result for _, result in branches), default or NULL])
    tests = [when for when, _ in branches]
    if subject is None:
        head, whens = raw("CASE"), [expect(test, Type.BOOLEAN, "WHEN") for test in tests]
    elif all(test.type is subject.type and test.type in (Type.INTEGER, Type.STRING) for test in tests):
        head, whens = raw("CASE {}", subject.sql), [test.sql for test in tests]
    else:
        # The subject is worked out once. A value that is not equal even to itself matches nothing.
        head, whens = raw("CASE {}", subject.boxed), [_if_definite(test) for test in tests]
    arms = separated(
        " ", (raw("WHEN {} THEN {}", when, result.sql) for when, result in zip(whens, results, strict=True))
    )
    return Fragment(raw("({} {} ELSE {} END)", head, arms, otherwise.sql), otherwise.type, otherwise.item)


def null_if(value: Fragment, unwanted: Fragment) -> Fragment:
    if value.type is unwanted.type and value.type in (Type.INTEGER, Type.STRING):
        return Fragment(raw("NULLIF({}, {})", value.sql, unwanted.sql), value.type)
    return unboxed(raw("NULLIF({}, {})", value.boxed, _if_definite(unwanted)), value.type, value.item)


def _if_definite(value: Fragment) -> Sql:
    return value.boxed if value.definite else helper("if_definite", value.boxed)
