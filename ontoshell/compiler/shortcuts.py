"""Operators and functions that can be answered from ids and columns, without building an element's jsonb."""

from dataclasses import replace
from functools import partial

from ontoshell.compiler.context import Context
from ontoshell.compiler.terms import (
    Entity,
    EntityList,
    PathTerm,
    Term,
    as_value,
    looked_up,
)
from ontoshell.compiler.values import containers, entities, functions
from ontoshell.compiler.values.comparison import text_or_null
from ontoshell.compiler.values.fragments import Fragment, Type, expect, literal
from ontoshell.sql.queries import once
from ontoshell.sql.tree import Sql, helper, raw


def witness(term: Term) -> Fragment:
    """The cheapest value that is null exactly when the term is. Only count it, sort it or test for null."""
    match term:
        case Entity():
            return Fragment(term.id, Type.INTEGER)
        case EntityList():
            return _size(term)
        case PathTerm():
            return _size(term.relationships)
    return term


def compare(context: Context, operator: str, left: Term, right: Term) -> Fragment | None:
    if operator == "IN" and isinstance(right, EntityList) and (element := _id(context, left, right.item)):
        return Fragment(raw("({} = ANY({}))", element, right.ids()), Type.BOOLEAN)
    entity = left if isinstance(left, Entity) else right
    if operator in ("=", "<>") and isinstance(entity, Entity):
        one, other = _id(context, left, entity.type), _id(context, right, entity.type)
        if one and other:
            return Fragment(raw("({} {} {})", one, operator, other), Type.BOOLEAN)
    return None


def has_element_id(context: Context, entity: Entity, value: Fragment) -> Sql:
    """`elementId(entity) = value` as a condition on the id itself, which has an index."""
    as_integer = partial(raw, "CASE WHEN {0} ~ '^(0|[1-9][0-9]{{0,17}})$' THEN ({0})::bigint END")
    integer = once(as_integer, text_or_null(value))
    return raw("({} = {})", entity.id, context.ids.from_integer(integer))


def subscript(context: Context, subject: Term, index: Fragment) -> Term:
    if isinstance(subject, EntityList) and type(index.constant) is int and abs(index.constant) < 2**30:
        ids = subject.ids()
        position = (
            index.constant + 1
            if index.constant >= 0
            else raw("cardinality({}) + {}", ids, index.constant + 1)
        )
        return looked_up(context, subject.item, raw("(({})[{}])", ids, position), subject.names)
    if isinstance(subject, EntityList):  # Only one element is read, and an index with rand() is drawn once.
        integers = context.ids.to_integers(subject.ids())
        picked = context.ids.from_integer(
            helper("id_at", integers, expect(index, Type.INTEGER, "a list index"))
        )
        subject, index = replace(subject, ids=lambda: raw("ARRAY[{}]", picked)), literal(0)
    if isinstance(subject, Entity) and isinstance(index.constant, str):
        return subject.property(index.constant)
    return containers.subscript(
        _properties(subject) if isinstance(subject, Entity) else as_value(context, subject), index
    )


def call(context: Context, name: str, argument: Term) -> Term | None:
    match name, argument:
        case "id", Entity():
            return Fragment(context.ids.to_integer(argument.id), Type.INTEGER)
        case "elementid", Entity():
            return Fragment(raw("{}::text", argument.id), Type.STRING)
        case "labels", Entity(type=Type.NODE):
            return Fragment(
                raw("to_jsonb({})", argument.column("labels")), Type.LIST, Type.STRING, definite=True
            )
        case "type", Entity(type=Type.RELATIONSHIP):
            return Fragment(argument.column("type"), Type.STRING)
        case "properties", Entity():
            return _properties(argument)
        case "keys", Entity():
            return functions.call("keys", [_properties(argument)])
        case "startnode" | "endnode", Entity(type=Type.RELATIONSHIP):
            return looked_up(context, Type.NODE, argument.column("src" if name == "startnode" else "dst"))
        case "startnode" | "endnode", _:
            end_of = entities.start_id if name == "startnode" else entities.end_id
            return looked_up(
                context, Type.NODE, context.ids.from_integer(end_of(as_value(context, argument)))
            )
        case "nodes", PathTerm():
            return argument.nodes
        case "relationships", PathTerm():
            return argument.relationships
        case "length", PathTerm():
            return _size(argument.relationships)
        case "size", EntityList():
            return _size(argument)
        case "head" | "last", EntityList():
            return subscript(context, argument, literal(0 if name == "head" else -1))
    return None


def _id(context: Context, term: Term, type_: Type) -> Sql | None:
    if isinstance(term, Entity) and term.type is type_:
        return term.id
    if isinstance(term, Fragment) and term.type is type_:
        return context.ids.from_integer(entities.entity_id(term, type_, "a comparison"))
    return None


def _size(term: EntityList) -> Fragment:
    return Fragment(raw("cardinality({})::bigint", term.ids()), Type.INTEGER)


def _properties(entity: Entity) -> Fragment:
    return Fragment(entity.column("props"), Type.MAP)
