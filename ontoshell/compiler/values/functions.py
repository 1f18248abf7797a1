"""The table of scalar functions. Those that read the graph, startNode and endNode, are the compiler's."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from ontoshell.compiler.values.apoc_functions import APOC_FUNCTIONS
from ontoshell.compiler.values.containers import slice_of, subscript
from ontoshell.compiler.values.entities import properties_of
from ontoshell.compiler.values.fragments import (
    Fragment,
    Varies,
    derived,
    expect,
    literal,
    quote,
    require,
    unify,
)
from ontoshell.compiler.values.kinds import ENTITIES, NUMBERS, TEMPORALS, Type
from ontoshell.compiler.values.operators import is_column, null_if, text_of, unary
from ontoshell.compiler.values.point_functions import POINT_FUNCTIONS
from ontoshell.compiler.values.signatures import Function, shown_name, template
from ontoshell.compiler.values.temporal_functions import TEMPORAL_FUNCTIONS
from ontoshell.model.errors import Unsupported
from ontoshell.sql.tree import commas, helper, raw

ANY, BOOLEAN, INTEGER, FLOAT = Type.ANY, Type.BOOLEAN, Type.INTEGER, Type.FLOAT
STRING, LIST = Type.STRING, Type.LIST


def call(name: str, arguments: Sequence[Fragment]) -> Fragment:
    """`name` is in lower case, and the number of arguments has been checked against the vocabulary."""
    function = FUNCTIONS.get(name)
    if function is None:
        raise Unsupported(f"The built-in engine has no function {name}().", kind="UnknownFunction")
    return derived(function.build(shown_name(name), arguments), arguments, function.varies)


def is_volatile(name: str) -> bool:
    """Whether two calls in one statement may differ."""
    return name in FUNCTIONS and FUNCTIONS[name].varies is Varies.BY_ROW


def _of_one(build: Callable[[str, Fragment], Fragment], allowed: Collection[Type] = tuple(Type)) -> Function:
    def checked(what: str, arguments: Sequence[Fragment]) -> Fragment:
        require(arguments[0], allowed, what)
        return build(what, arguments[0])

    return Function(checked)


def _as_list(what: str, value: Fragment) -> Fragment:
    return Fragment(expect(value, LIST, what), LIST, value.item)


def _coalesce(_: str, arguments: Sequence[Fragment]) -> Fragment:
    values = unify(arguments)
    return values[0].at(raw("COALESCE({})", commas(value.sql for value in values)))


def _in_case(case: str, what: str, value: Fragment) -> Fragment:
    text = expect(value, STRING, what)
    sql = helper("change_case", text, str(case == "upper").lower())
    if value.type is STRING and is_column(value):  # ASCII needs no call of the function.
        choice = '(CASE WHEN octet_length({0}) = length({0}) THEN {1}({0} COLLATE "C") ELSE {2} END)'
        sql = raw(choice, text, case, sql)
    return Fragment(sql, STRING)


def _range(_: str, arguments: Sequence[Fragment]) -> Fragment:
    first, last, *step = [expect(value, INTEGER, "each argument of range") for value in arguments]
    series = (first, last, helper("range_step", *step)) if step else (first, last)
    sql = helper("range", *series, *([] if step else ["1"]))
    is_made_once = all(value.varies < Varies.BY_ROW for value in arguments)
    return Fragment(raw("(SELECT {})", sql) if is_made_once else sql, LIST, INTEGER, series=series)


def _size(what: str, value: Fragment) -> Fragment:
    if value.type in (STRING, LIST):
        return Fragment(
            raw("{}({})::bigint", "length" if value.type is STRING else "jsonb_array_length", value.sql),
            INTEGER,
        )
    return Fragment(helper("size", value.sql, quote(what)), INTEGER)


def _reverse(_: str, value: Fragment) -> Fragment:
    sql = raw("reverse({})", value.sql) if value.type is STRING else helper("reversed", value.sql)
    return Fragment(sql, value.type, value.item)


def _abs(_: str, value: Fragment) -> Fragment:
    return Fragment(
        raw("abs({})", value.sql) if value.type.native else helper("absolute", value.sql), value.type
    )


def _id(what: str, value: Fragment) -> Fragment:
    return Fragment(helper("entity_id", value.sql, quote(what)), INTEGER)


def _keys(what: str, value: Fragment) -> Fragment:
    return Fragment(helper("keys", properties_of(value, what).sql), LIST, STRING)


def _conversion(target: Type, sources: Collection[Type], lenient: bool) -> Function:
    def build(what: str, value: Fragment) -> Fragment:
        if value.type is target:
            return value
        if not lenient and value.type is STRING and target in NUMBERS:
            sql = helper(f"{target.value}_from_text", value.sql)
        elif (value.type, target) == (INTEGER, FLOAT):
            sql = expect(value, FLOAT, what)
        elif value.type.native and target is STRING:
            sql = text_of(value)
        else:
            sql = helper(f"convert_to_{target.value}", value.boxed, str(lenient).lower())
        return Fragment(sql, target)

    return _of_one(build) if lenient else _of_one(build, sources)


def _conversions() -> dict[str, Function]:
    table = {}
    for target, sources in {
        BOOLEAN: {BOOLEAN, INTEGER, STRING},
        INTEGER: {BOOLEAN, STRING} | NUMBERS,
        FLOAT: {STRING} | NUMBERS,
        STRING: {BOOLEAN, STRING} | NUMBERS | TEMPORALS | {Type.POINT},
    }.items():
        name = f"to{target.value}"
        table[name] = _conversion(target, sources, lenient=False)
        table[f"{name}ornull"] = _conversion(target, sources, lenient=True)
        table[f"{name}list"] = template(
            f"ontoshell.convert_list({{0}}, '{target.value}')", [LIST], LIST, item=target
        )
    return table


def _of_float(sql: str, result: Type = FLOAT) -> Function:
    return template(sql, [FLOAT], result)


_MATHS = {
    **{
        name: _of_float(f"ontoshell.maths('{name}', {{0}})")
        for name in ("sqrt", "log", "log10", "exp", "sin", "cos", "tan", "cot", "asin", "acos")
    },
    **{name: _of_float(f"{name}({{0}})") for name in ("ceil", "floor", "atan", "degrees", "radians")},
    "abs": _of_one(_abs, NUMBERS),
    "atan2": template("atan2({0}, {1})", [FLOAT, FLOAT], FLOAT),
    "e": template("exp(1::float8)", [], FLOAT),
    "haversin": _of_float("((1 - ontoshell.maths('cos', {0})) / 2)"),
    "isnan": _of_float("({0} = 'NaN')", BOOLEAN),
    "pi": template("pi()", [], FLOAT),
    "rand": template("random()", [], FLOAT, varies=Varies.BY_ROW),
    "round": template(
        "ontoshell.rounded({0}, {1}, {2})", [FLOAT, INTEGER, STRING], FLOAT, defaults=["0", "''"]
    ),
    "sign": _of_float("sign({0})::bigint", INTEGER),
}

_STRINGS = {
    **{
        name: template(f"{function}({{0}}, {{1}})", [STRING, STRING], STRING, defaults=[helper("whitespace")])
        for name, function in {"trim": "btrim", "btrim": "btrim", "ltrim": "ltrim", "rtrim": "rtrim"}.items()
    },
    **{
        name: template(f"\"{name}\"({{0}}, ontoshell.extent({{1}}, '{name}()'))", [STRING, INTEGER], STRING)
        for name in ("left", "right")
    },
    **dict.fromkeys(("tolower", "lower"), _of_one(partial(_in_case, "lower"))),
    **dict.fromkeys(("toupper", "upper"), _of_one(partial(_in_case, "upper"))),
    **dict.fromkeys(("char_length", "character_length"), template("length({0})::bigint", [STRING], INTEGER)),
    "normalize": template('"normalize"({0}, {1})', [STRING, STRING], STRING, defaults=["'NFC'"]),
    "randomuuid": template("gen_random_uuid()::text", [], STRING, varies=Varies.BY_ROW),
    "replace": template("ontoshell.replace_text({0}, {1}, {2})", [STRING] * 3, STRING),
    "split": template("ontoshell.split({0}, {1})", [STRING, ANY], LIST, item=STRING),
    "substring": template(
        "substr({0}, ontoshell.extent({1}, 'substring()') + 1, ontoshell.extent({2}, 'substring()'))",
        [STRING, INTEGER, INTEGER],
        STRING,
        defaults=[str(2**31)],
    ),
}

_LISTS = {
    "head": _of_one(lambda what, value: subscript(_as_list(what, value), literal(0))),
    "isempty": _of_one(
        lambda _, value: Fragment(helper("is_empty", value.boxed), BOOLEAN), [STRING, LIST, Type.MAP]
    ),
    "last": _of_one(lambda what, value: subscript(_as_list(what, value), literal(-1))),
    "range": Function(_range),
    "reverse": _of_one(_reverse, [STRING, LIST]),
    "size": _of_one(_size, [STRING, LIST]),
    "tail": _of_one(lambda what, value: slice_of(_as_list(what, value), literal(1), None)),
}


def _similarity(what: str, arguments: Sequence[Fragment], *, cosine: str) -> Fragment:
    vectors = (helper("as_vector", expect(each, LIST, what), cosine, quote(what)) for each in arguments)
    return Fragment(helper("similarity", *vectors, cosine), FLOAT)


_VECTORS = {
    "ontoshell.tovector": template("ontoshell.vector_property({0})", [LIST], LIST, item=FLOAT),
    "vector.similarity.cosine": Function(partial(_similarity, cosine="true")),
    "vector.similarity.euclidean": Function(partial(_similarity, cosine="false")),
}

_GRAPH = {
    "elementid": _of_one(lambda what, value: Fragment(text_of(_id(what, value)), STRING), ENTITIES),
    "id": _of_one(_id, ENTITIES),
    "keys": _of_one(_keys),
    "labels": template("ontoshell.entity_part({0}, 'labels')", [Type.NODE], LIST, item=STRING),
    "length": template("jsonb_array_length({0} -> 'relationships')::bigint", [Type.PATH], INTEGER),
    "nodes": template("({0} -> 'nodes')", [Type.PATH], LIST, item=Type.NODE),
    "properties": _of_one(lambda what, value: properties_of(value, what)),
    "relationships": template("({0} -> 'relationships')", [Type.PATH], LIST, item=Type.RELATIONSHIP),
    "type": template("({0} ->> 'type')", [Type.RELATIONSHIP], STRING),
}

FUNCTIONS: dict[str, Function] = {
    "coalesce": Function(_coalesce),
    "exists": _of_one(lambda _, value: unary("IS NOT NULL", value)),
    "nullif": Function(lambda _, arguments: null_if(*arguments)),
    "valuetype": template("ontoshell.value_type({0})", [ANY], STRING),
    **_conversions(),
    **_MATHS,
    **_STRINGS,
    **_LISTS,
    **_VECTORS,
    **_GRAPH,
    **TEMPORAL_FUNCTIONS,
    **POINT_FUNCTIONS,
    **APOC_FUNCTIONS,
}
