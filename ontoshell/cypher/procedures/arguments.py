"""A call's arguments, by the names of the procedure's parameters."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse_expression
from ontoshell.cypher.vocabulary import Signature
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.spelling import suggestion
from ontoshell.model.values import Value

_T = TypeVar("_T")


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
        case s.Property(subject, key) if isinstance(found := known_value(subject, what, parameter), dict):
            return found.get(key)
        case s.Binary("+" | "||", left, right):
            match known_value(left, what, parameter), known_value(right, what, parameter):
                case str(start), str(end):
                    return start + end
    ways = "written out, or a parameter" if parameter else "written out in the statement"
    raise Unsupported(f"{what} must be {ways}.", argument.span, kind="Unsupported")


def options_of(
    config: s.Expression,
    procedure: str,
    known: Collection[str],
    parameter: Callable[[str], Value] | None = None,
) -> dict[str, s.Expression]:
    """The entries of a map of options. One that is not `known` is refused, as it might change the answer."""
    if isinstance(config, s.MapLiteral):
        options = {entry.key: entry.value for entry in config.entries}
    else:
        value = known_value(config, f"The config of {procedure}", parameter)
        if not isinstance(value, dict | None):
            raise StatementError(f"The config of {procedure} must be a map.", config.span)
        options = {key: s.Property(config, key, span=config.span) for key in value or ()}
    for key in options:
        if key not in known:
            remedy = suggestion(key, known) or (f" It has {', '.join(known)}." if known else "")
            message = f"The option {key} of {procedure} is not supported.{remedy}"
            raise Unsupported(message, config.span, kind="Unsupported")
    return options


def option(
    options: Mapping[str, s.Expression],
    key: str,
    type_: type[_T],
    default: _T,
    parameter: Callable[[str], Value] | None = None,
) -> _T:
    value = known_value(options[key], f"The option {key}", parameter) if key in options else None
    if value is None:
        return default
    if not isinstance(value, type_):
        wanted = {bool: "true or false", str: "a string", list: "a list", int: "an integer"}[type_]
        raise StatementError(f"The option {key} must be {wanted}.", options[key].span)
    return value
