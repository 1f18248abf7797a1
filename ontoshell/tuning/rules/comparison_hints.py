"""Hints on comparisons that are never true: with null, or with a value of a type that the property lacks."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.facts import conjuncts, is_random, skim
from ontoshell.cypher.printer import replacing, to_cypher
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Finding, Fix, Severity
from ontoshell.model.schema import LabelInfo, Schema, TypeInfo
from ontoshell.model.values import Parameters
from ontoshell.tuning.rewrites import source

_NULL = s.Literal(None)
_ORDERINGS = ("<", "<=", ">", ">=")
_TEXT_TESTS = ("STARTS WITH", "ENDS WITH", "CONTAINS")
_NUMBERS = ("INTEGER", "FLOAT")
_SCALARS: dict[type, str] = {bool: "BOOLEAN", int: "INTEGER", float: "FLOAT", str: "STRING"}
_DATE, _TIME = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d(:\d\d(\.\d+)?)?"
_ZONE = r"(Z|[+-]\d\d:?\d\d)?"
# By the name of the function that makes one.
_TEMPORAL_TEXT = {
    "date": _DATE,
    "datetime": f"{_DATE}(T{_TIME}{_ZONE})?",
    "localdatetime": f"{_DATE}(T{_TIME})?",
    "time": _TIME + _ZONE,
    "localtime": _TIME,
    "duration": r"P[\dT][\dYMWDTHS.]+",
}


def null_findings(text: str, resolved: Resolved) -> Iterator[Finding]:
    for node in skim(resolved.statement):
        match node:
            case s.Binary("=" | "<>" as operator, left, right) if (left == _NULL) != (right == _NULL):
                test = s.IsNull(right if left == _NULL else left, operator == "<>")
                words = "IS NOT NULL" if test.negated else "IS NULL"
                message = f"{operator} null is never true, not even for a missing value. Write {words}."
                yield _null(message, node, Fix(f"Write {words}", (replacing(text, node, test),)))
            case s.Case(s.Expression() as subject, branches):
                if null := next((each.condition for each in branches if each.condition == _NULL), None):
                    message = "WHEN null never matches, as null equals nothing. Test with IS NULL."
                    edit = replacing(text, node, _searched(node, subject))
                    yield _null(
                        message, null, None if is_random(subject) else Fix("Test with IS NULL", (edit,))
                    )
            case s.Match():
                yield from _null_entries(text, node)


def _null(message: str, place: s.Node, fix: Fix | None) -> Finding:
    return Finding("null-comparison", Severity.HINT, message, place.span, fix)


def _searched(case: s.Case, subject: s.Expression) -> s.Case:
    def test(value: s.Expression) -> s.Expression:
        return s.IsNull(subject) if value == _NULL else s.Binary("=", subject, value)

    return s.Case(
        None, tuple(s.When(test(each.condition), each.result) for each in case.branches), case.default
    )


def _null_entries(text: str, clause: s.Match) -> Iterator[Finding]:
    elements: list[s.NodePattern | s.RelationshipPattern] = []
    for path in clause.patterns:
        elements += (*path.nodes, *path.relationships)
    for element in elements:
        entries = element.properties.entries if isinstance(element.properties, s.MapLiteral) else ()
        for entry in (each for each in entries if each.value == _NULL):
            fix = None
            if element.variable and not getattr(element, "length", None):
                rest = tuple(each for each in entries if each is not entry)
                without = replace(element, properties=s.MapLiteral(rest) if rest else None)
                tests = (*conjuncts(clause.where), s.IsNull(s.Property(element.variable, entry.key)))
                moved = replace(
                    _swapped(clause, element, without),
                    where=s.Logical("AND", tests) if tests[1:] else tests[0],
                )
                fix = Fix("Test with IS NULL", (replacing(text, clause, moved),))
            message = f"{{{source(text, entry)}}} matches nothing, as null equals nothing. Test with IS NULL."
            yield _null(message, entry, fix)


def _swapped(clause: s.Match, old: s.Node, new: s.Node) -> s.Match:
    return s.transform(clause, lambda node: new if node is old else None)


def type_findings(text: str, resolved: Resolved, schema: Schema, parameters: Parameters) -> Iterator[Finding]:
    nodes = [*skim(resolved.statement)]
    if any(isinstance(node, s.SetProperties) for node in nodes):
        return
    # The statement may itself bring values of another type.
    written = {node.target.key for node in nodes if isinstance(node, s.SetProperty)}
    for clause in (node for node in nodes if isinstance(node, s.Create)):
        written |= {node.key for node in skim(clause) if isinstance(node, s.MapEntry)}
    graphs = (graph for graph in resolved.graphs() if not isinstance(graph.owner, s.Create))
    conditions = (each for graph in graphs for each in graph.conditions if each.element)
    tests = {
        node.span: node
        for node in (*(each.expression for each in conditions), *nodes)
        if isinstance(node, s.Binary)
    }
    for test in tests.values():
        if test.operator not in ("=", "<>", "IN", *_ORDERINGS, *_TEXT_TESTS):
            continue
        sides = [(test.left, test.right)] + [(test.right, test.left)] * (test.operator != "IN")
        for own, other in sides:
            if (
                isinstance(own, s.Property)
                and own.key not in written
                and (stored := property_type(resolved, schema, own))
            ):
                yield from _mismatch(text, test, own, other, stored, resolved, schema, parameters)


def property_type(resolved: Resolved, schema: Schema, read: s.Property) -> str:
    """Empty unless the variable has labels or types, and they agree."""
    kind, names = resolved.type_of(read.subject), resolved.labels_of(read.subject)
    if kind not in (types.NODE, types.RELATIONSHIP):
        return ""
    infos: tuple[LabelInfo | TypeInfo, ...] = schema.labels if kind == types.NODE else schema.types
    owners = (info for info in infos if info.name in names)
    found = {each.type for info in owners for each in info.properties if each.name == read.key}
    return found.pop() if len(found) == 1 else ""


def _mismatch(
    text: str,
    test: s.Binary,
    own: s.Property,
    other: s.Expression,
    stored: str,
    resolved: Resolved,
    schema: Schema,
    parameters: Parameters,
) -> Iterator[Finding]:
    items = other.items if isinstance(other, s.ListLiteral) else ()
    values = items if test.operator == "IN" else (other,)
    wrong = [each for each in values if _differ(stored, _type_of(each, parameters))]
    if not wrong:
        return
    target = f"{quote_name(resolved.labels_of(own.subject)[0])}.{quote_name(own.key)}"
    outcome = "they always differ" if test.operator == "<>" else "it never matches"
    message = (
        f"{target} is always {_a(stored)}{' in a sample' if schema.sampled else ''}, and "
        f"{source(text, wrong[0])} is {_a(_type_of(wrong[0], parameters))}, so {outcome}."
    )
    fix = None
    converted = [_converted(each, stored) for each in wrong]
    if test.operator in _TEXT_TESTS and stored != "STRING":
        fix = _wrapped(text, own, "toString") if stored != "LIST" else None
    elif test.operator in _ORDERINGS and stored == "STRING" and _type_of(other, parameters) in _NUMBERS:
        fix = _wrapped(text, own, "toFloat")  # as text, '10' comes before '9'
    elif all(converted):
        edits = tuple(replacing(text, old, new) for old, new in zip(wrong, converted, strict=True) if new)
        fix = Fix(f"Write {edits[0].text}{', and so on' if edits[1:] else ''}", edits)
    yield Finding("type-mismatch", Severity.HINT, message, wrong[0].span, fix)


def _wrapped(text: str, own: s.Property, function: str) -> Fix:
    call = s.FunctionCall(function.lower(), (own,))
    return Fix(f"Compare {to_cypher(call)}", (replacing(text, own, call),))


def _type_of(value: s.Expression, parameters: Parameters) -> str:
    match value:
        case s.Literal(constant):
            return _SCALARS.get(type(constant), "")
        case s.Parameter(name):
            return _SCALARS.get(type(parameters.get(name)), "")
        case s.FunctionCall(name, (s.Literal(str()),)) if name in _TEMPORAL_TEXT:
            return name.upper()
    return ""


def _function_for(type_: str) -> str:
    return type_.lower().removeprefix("zoned").replace(" ", "").replace("_", "")


def _differ(stored: str, given: str) -> bool:
    is_known = stored in (*_SCALARS.values(), "LIST") or _function_for(stored) in _TEMPORAL_TEXT
    are_numbers = stored in _NUMBERS and given in _NUMBERS
    return is_known and bool(given) and not are_numbers and _function_for(stored) != _function_for(given)


def _converted(value: s.Expression, stored: str) -> s.Expression | None:
    """The same value in the stored type, if it has one."""
    function = _function_for(stored)
    match value:
        case s.FunctionCall(_, (s.Literal(str(written)),)) if stored == "STRING":
            return s.Literal(written)
        case s.Literal(bool() | int() | float()) if stored == "STRING":
            return s.Literal(to_cypher(s.Literal(value.value)))
        case s.Literal(str(written)) | s.FunctionCall(_, (s.Literal(str(written)),)):
            if stored in _NUMBERS and re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", written):
                return s.Literal(float(written) if "." in written else int(written))
            if stored == "BOOLEAN" and written.lower() in ("true", "false"):
                return s.Literal(written.lower() == "true")
            if function in _TEMPORAL_TEXT and re.fullmatch(_TEMPORAL_TEXT[function], written):
                return s.FunctionCall(function, (s.Literal(written),))
        case s.Literal(0 | 1 as number) if stored == "BOOLEAN":
            return s.Literal(bool(number))
    return None


def _a(type_: str) -> str:
    return f"{'an' if type_ == 'INTEGER' else 'a'} {type_.lower()}"
