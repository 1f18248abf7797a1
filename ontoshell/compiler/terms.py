"""What an expression compiles to. Graph elements stay bare ids until something needs more of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from functools import cache
from typing import TypeAlias

from ontoshell.compiler.context import Context
from ontoshell.compiler.select import Carry, Select, Source, all_of, carried
from ontoshell.compiler.values import entities
from ontoshell.compiler.values.fragments import Fragment, Type, quote
from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.model.frozen import frozen

NO_IDS = "'{}'::bigint[]"


class Spread(Enum):
    """How many values a node variable is likely to take, which decides where a traversal starts."""

    PINNED = "few"
    JOINED = "many, each tied to other variables"
    SCANNED = "many, each paired with every other row"


@frozen
class Entity:
    """A node or a relationship. Asking for a `column` of its table may add the join that gives it.

    `names` are labels that a node is sure to have, or all the types that a relationship can have.
    """

    type: Type
    id: str
    column: Callable[[str], str]
    names: tuple[str, ...] = ()
    nullable: bool = True
    spread: Spread = Spread.PINNED


@frozen
class EntityList:
    """Nodes or relationships as a bigint array that holds no nulls."""

    item: Type
    ids: Callable[[], str]
    names: tuple[str, ...] = ()


@frozen
class PathTerm:
    nodes: EntityList
    relationships: EntityList


Term: TypeAlias = Fragment | Entity | EntityList | PathTerm


def table_of(graph: Graph, type_: Type, names: Sequence[str]) -> str:
    """The narrowest relation that is sure to hold an entity with these `names`."""
    if type_ is Type.NODE:
        return next((graph.labels[name] for name in names if name in graph.labels), graph.nodes)
    tables = [graph.types[name] for name in names if name in graph.types]
    if len(tables) > 1:
        return f"({' UNION ALL '.join(f'SELECT id, src, dst, type, props FROM {table}' for table in tables)})"
    return tables[0] if tables else graph.relationships


def entity_alias(context: Context, type_: Type, variable: str | None) -> str:
    """Its meaning is a pattern with the variable alone, since a plan names the table itself."""
    name = quote_name(variable) if variable and "\0" not in variable else ""
    if type_ is Type.NODE:
        return context.alias(variable or "n", f"({name})")
    return context.alias(variable or "r", f"[{name}]")


def joined(context: Context, select: Select, bare: Entity, variable: str | None = None) -> Entity:
    """`bare` with its columns from a join, which goes at this place in `select` if it is ever needed."""
    source = Source("", None)
    select.sources.append(source)

    def column(name: str) -> str:
        if source.relation is None:
            source.alias = entity_alias(context, bare.type, variable)
            source.relation = f"{table_of(context.graph, bare.type, bare.names)} {source.alias}"
            if bare.nullable:
                source.on = f"{source.alias}.id = {bare.id}"
            else:
                select.conditions.append(f"{source.alias}.id = {bare.id}")
        return f"{source.alias}.{name}"

    return replace(bare, column=column)


def looked_up(
    context: Context, type_: Type, id_sql: str, names: tuple[str, ...] = (), *, nullable: bool = True
) -> Entity:
    """An entity with its columns from scalar subqueries, for use where no join can be added."""

    def column(name: str) -> str:
        alias = entity_alias(context, type_, None)
        table = table_of(context.graph, type_, names)
        return f"(SELECT {alias}.{name} FROM {table} {alias} WHERE {alias}.id = {id_sql})"

    return Entity(type_, id_sql, column, names, nullable)


def as_entity(context: Context, term: Term, type_: Type, what: str) -> Entity:
    if isinstance(term, Entity) and term.type is type_:
        return term
    return looked_up(context, type_, entities.entity_id(as_value(context, term), type_, what))


def path_through(parts: Sequence[Entity | PathTerm]) -> PathTerm:
    """`parts` alternate: a node, then a relationship or a traversal whose nodes include both of its ends."""

    def node_ids() -> str:
        pieces = []
        for at, part in enumerate(parts):
            if isinstance(part, PathTerm):
                pieces.append(f"({part.nodes.ids()})[2:]")
            elif at % 2 == 0 and not (at and isinstance(parts[at - 1], PathTerm)):
                pieces.append(f"ARRAY[{part.id}]")
        return f"({' || '.join(pieces)})"

    def relationship_ids() -> str:
        pieces = [
            step.relationships.ids() if isinstance(step, PathTerm) else f"ARRAY[{step.id}]" for step in steps
        ]
        return f"({' || '.join(pieces) or NO_IDS})"

    steps = parts[1::2]
    types = [step.relationships.names if isinstance(step, PathTerm) else step.names for step in steps]
    names = tuple(dict.fromkeys(name for each in types for name in each)) if all(types) else ()
    return PathTerm(EntityList(Type.NODE, node_ids), EntityList(Type.RELATIONSHIP, relationship_ids, names))


def as_value(context: Context, term: Term) -> Fragment:
    """The term with all that it holds, as the operators and functions take it."""
    match term:
        case Entity(type=Type.NODE):
            return entities.node(term.id, term.column("labels"), term.column("props"))
        case Entity():
            return entities.relationship(term.id, *map(term.column, ("type", "src", "dst", "props")))
        case EntityList():
            return _list_value(context, term)
        case PathTerm():
            return entities.path(
                *(_list_value(context, part).sql for part in (term.nodes, term.relationships))
            )
    return term


def _list_value(context: Context, term: EntityList) -> Fragment:
    ids, each, alias = term.ids(), context.alias("each"), entity_alias(context, term.item, None)
    element = as_value(context, Entity(term.item, f"{alias}.id", lambda name: f"{alias}.{name}"))
    query = (
        f"SELECT {element.sql} FROM unnest({ids}) WITH ORDINALITY {each}(id, n) "
        f"JOIN {table_of(context.graph, term.item, term.names)} {alias} ON {alias}.id = {each}.id "
        f"ORDER BY {each}.n"
    )
    return Fragment(f"(CASE WHEN {ids} IS NOT NULL THEN to_jsonb(ARRAY({query})) END)", Type.LIST, term.item)


def lifted(term: Term, carry: Carry, *, optional: bool = False) -> Term:
    """The term as the SELECT around its own sees it."""
    match term:
        case Entity():
            inner = term.column
            column = cache(lambda name: carry(inner(name)))
            return replace(term, id=carry(term.id), column=column, nullable=optional or term.nullable)
        case EntityList():
            return _lifted_list(term, carry)
        case PathTerm():
            return PathTerm(_lifted_list(term.nodes, carry), _lifted_list(term.relationships, carry))
    return term.at(carry(term.when_needed.sql))


def _lifted_list(term: EntityList, carry: Carry) -> EntityList:
    return replace(term, ids=carried(term.ids, carry))


def label_condition(terms: Sequence[s.LabelTerm], has: Callable[[str | None], str]) -> str:
    """All of `terms`, given the test for one name, or for any name at all."""

    def holds(term: s.LabelTerm) -> str:
        match term:
            case s.Name(name):
                return has(name)
            case s.LabelAnd(operands):
                return all_of(map(holds, operands))
            case s.LabelOr(operands):
                return f"({' OR '.join(map(holds, operands))})"
            case s.LabelNot(operand):
                return f"(NOT {holds(operand)})"
        return has(None)

    return all_of(map(holds, terms))


def has_labels(entity: Entity, terms: Sequence[s.LabelTerm]) -> str:
    def has(name: str | None) -> str:
        if entity.type is Type.RELATIONSHIP:
            return (
                f"{entity.column('type')} <> ''"
                if name is None
                else f"{entity.column('type')} = {quote(name)}"
            )
        labels = entity.column("labels")
        return f"{labels} <> '{{}}'" if name is None else f"{labels} @> ARRAY[{quote(name)}]"

    return label_condition(terms, has)
