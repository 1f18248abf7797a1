"""A call's arguments, by the names of the procedure's parameters."""

from collections.abc import Callable

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse_expression
from ontoshell.cypher.vocabulary import Signature
from ontoshell.model.errors import Unsupported
from ontoshell.model.values import Value


def arguments_of(call: s.CallProcedure, signature: Signature) -> dict[str, s.Expression]:
    """One that is left out has its default. With no parentheses, the others are parameters."""
    given = call.arguments
    if given is None:
        given = tuple(s.Parameter(each.name) for each in signature.parameters if not each.optional)
    defaults = (parse_expression(each.default) for each in signature.parameters[len(given) :])
    return dict(zip((each.name for each in signature.parameters), (*given, *defaults), strict=False))


def known_value(argument: s.Expression, what: str, parameter: Callable[[str], Value] | None = None) -> Value:
    """Constant folding, for an argument that is needed before any row is read. `what` starts a sentence."""
    match argument:
        case s.Literal(value):
            return value
        case s.Parameter(name) if parameter:
            return parameter(name)
        case s.ListLiteral(items):
            return [known_value(item, what, parameter) for item in items]
        case s.MapLiteral(entries):
            return {entry.key: known_value(entry.value, what, parameter) for entry in entries}
        case s.Binary("+" | "||", left, right):
            match known_value(left, what, parameter), known_value(right, what, parameter):
                case str(start), str(end):
                    return start + end
    ways = "written out, or a parameter" if parameter else "written out in the statement"
    raise Unsupported(f"{what} must be {ways}.", argument.span, kind="Unsupported")
