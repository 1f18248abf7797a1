"""Label tests whose names are computed, as in `n:$(label)`."""

from collections.abc import Callable, Sequence

from ontoshell.compiler.context import Context
from ontoshell.compiler.terms import Entity, Term, as_value
from ontoshell.compiler.values.fragments import Fragment, Type, literal, require
from ontoshell.compiler.values.kinds import ENTITIES
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_dynamic
from ontoshell.model.values import Value
from ontoshell.sql.tree import Sql, all_of, helper, raw, separated


def given_names(value: Fragment) -> Sql:
    """A string or a list of strings as text[]. Anything else fails, null too."""
    require(value, [Type.STRING, Type.LIST], "a dynamic label or type")
    return helper("label_names", value.boxed)


def has_dynamic_labels(
    context: Context,
    subject: Term,
    terms: Sequence[s.LabelTerm],
    value: Callable[[s.Expression], Fragment],
    has_written: Callable[[s.LabelTerm], Sql],
) -> Sql:
    def holds(term: s.LabelTerm) -> Sql:
        match term:
            case s.DynamicLabel(expression, any_):
                wanted = given_names(value(expression))
                return raw("({} {} {})", _own_names(context, subject), "&&" if any_ else "@>", wanted)
            case s.LabelAnd(operands) if is_dynamic(term):
                return all_of(map(holds, operands))
            case s.LabelOr(operands) if is_dynamic(term):
                return raw("({})", separated(" OR ", map(holds, operands)))
            case s.LabelNot(operand) if is_dynamic(term):
                return raw("(NOT {})", holds(operand))
        return has_written(term)

    return all_of(map(holds, terms))


def _own_names(context: Context, subject: Term) -> Sql:
    """A node's labels, or a relationship's type with its supertypes."""
    if isinstance(subject, Entity) and subject.type is Type.NODE:
        return subject.column("labels")
    supertypes: dict[str, list[Value]] = {}
    for name in context.store.types:
        for subtype in context.with_subtypes(name)[1:]:
            supertypes.setdefault(subtype, []).append(name)
    if isinstance(subject, Entity) and not supertypes:
        return raw("string_to_array({}, '')", subject.column("type"))
    element = as_value(context, subject)
    require(element, ENTITIES, "a label test")
    return helper("own_names", element.sql, literal({**supertypes}).sql)
