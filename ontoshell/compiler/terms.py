"""What an expression compiles to. Graph elements stay bare ids until something needs more of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import TypeAlias

from ontoshell.compiler.context import Context
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.values import entities
from ontoshell.compiler.values.fragments import Fragment, Type, quote
from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.model.frozen import frozen
from ontoshell.sql.generator import is_short
from ontoshell.sql.queries import SHORT_SQL, Carry, FromItem, Select, carried, once
from ontoshell.sql.tree import Sql, all_of, commas, raw, separated
from ontoshell.store.reading import ColumnName


class Cardinality(Enum):
    """How many values a node variable is likely to take, which decides where a traversal starts."""

    FEW = "few"
    JOINED = "many, each tied to other variables"
    SCANNED = "many, each paired with every other row"


@frozen
class Entity:
    """A node or a relationship. Asking for a `column` of its table may add the join that gives it.

    `names` are labels that a node is sure to have, or all the types that a relationship can have.
    """

    type: Type
    id: Sql
    column: Callable[[ColumnName], Sql]
    stored_property: Callable[[str], Fragment | None]  # None where `props -> key` is the way to it
    names: tuple[str, ...] = ()
    nullable: bool = True
    cardinality: Cardinality = Cardinality.FEW
    pinned_id: Callable[[], Sql] | None = None  # where a unique key names it: its id, without reading any row

    def property(self, key: str) -> Fragment:
        def in_props() -> Fragment:
            return entities.stored(self.column("props"), key)

        value = self.stored_property(key) or in_props()
        return value if value.indexed == "itself" else replace(value, in_props=in_props)

    def with_properties(self, properties: Sql) -> Entity:
        """The same element with this jsonb in place of what is stored."""
        return replace(
            self,
            column=lambda name: properties if name == "props" else self.column(name),
            stored_property=lambda _: None,
        )


@frozen
class EntityList:
    """Nodes or relationships as an array of ids that holds no nulls."""

    item: Type
    ids: Callable[[], Sql]
    names: tuple[str, ...] = ()


@frozen
class PathTerm:
    nodes: EntityList
    relationships: EntityList


Term: TypeAlias = Fragment | Entity | EntityList | PathTerm


def entity_alias(context: Context, type_: Type, variable: str | None) -> str:
    """Its meaning is a pattern with the variable alone, since a plan names the table itself."""
    name = quote_name(variable) if variable and "\0" not in variable else ""
    if type_ is Type.NODE:
        return context.alias(variable or "n", f"({name})")
    return context.alias(variable or "r", f"[{name}]")


def scanned(
    scan: Scan, type_: Type, names: tuple[str, ...] = (), cardinality: Cardinality = Cardinality.FEW
) -> Entity:
    """The element in each row of a scan."""
    return Entity(type_, scan.column("id"), scan.column, scan.stored_property, names, False, cardinality)


def joined(context: Context, select: Select, bare: Entity, variable: str | None = None) -> Entity:
    """`bare` with its columns from a join, which goes at this place in `select` if it is ever needed."""
    item = FromItem()
    select.sources.append(item)
    scans: list[Scan] = []

    def scan() -> Scan:
        if not scans:
            item.alias = entity_alias(context, bare.type, variable)
            tables = tables_of(context.store, bare.type, bare.names)
            scans.append(Scan(context, tables, item.alias, outer_joined=bare.nullable))
            item.sql = raw("{} {}", scans[0].relation, item.alias)
            condition = raw("{} = {}", scans[0].column("id"), bare.id)
            if bare.nullable:
                item.on = condition
            else:
                select.conditions.append(condition)
        return scans[0]

    def column(name: ColumnName) -> Sql:
        return scan().column(name)

    def stored_property(key: str) -> Fragment | None:
        return scan().stored_property(key)

    return Entity(bare.type, bare.id, column, stored_property, bare.names, bare.nullable, bare.cardinality)


def looked_up(
    context: Context, type_: Type, id_sql: Sql, names: tuple[str, ...] = (), *, nullable: bool = True
) -> Entity:
    """An entity with its columns from scalar subqueries, for use where no join can be added."""

    def new_scan() -> Scan:
        return Scan(context, tables_of(context.store, type_, names), entity_alias(context, type_, None))

    def lookup(scan: Scan, sql: Sql) -> Sql:
        query = "(SELECT {} FROM {} {} WHERE {} = {})"
        return raw(query, sql, scan.relation, scan.alias, scan.column("id"), id_sql)

    def column(name: ColumnName) -> Sql:
        scan = new_scan()
        return lookup(scan, scan.column(name))

    def stored_property(key: str) -> Fragment | None:
        scan = new_scan()
        value = scan.stored_property(key)
        return value and value.at(lookup(scan, value.sql))

    return Entity(type_, id_sql, column, stored_property, names, nullable)


def as_entity(context: Context, term: Term, type_: Type, what: str) -> Entity:
    if isinstance(term, Entity) and term.type is type_:
        return term
    id_sql = entities.entity_id(as_value(context, term), type_, what)
    return looked_up(context, type_, context.ids.from_integer(id_sql))


def path_through(context: Context, parts: Sequence[Entity | PathTerm]) -> PathTerm:
    """`parts` alternate: a node, then a relationship or a traversal whose nodes include both of its ends."""

    def node_ids() -> Sql:
        pieces = []
        for at, part in enumerate(parts):
            if isinstance(part, PathTerm):
                pieces.append(raw("({})[2:]", part.nodes.ids()))
            elif at % 2 == 0 and not (at and isinstance(parts[at - 1], PathTerm)):
                pieces.append(raw("ARRAY[{}]", part.id))
        return raw("({})", separated(" || ", pieces))

    def relationship_ids() -> Sql:
        pieces = [
            hop.relationships.ids() if isinstance(hop, PathTerm) else raw("ARRAY[{}]", hop.id) for hop in hops
        ]
        return raw("({})", separated(" || ", pieces or [context.ids.empty_array]))

    hops = parts[1::2]
    types = [hop.relationships.names if isinstance(hop, PathTerm) else hop.names for hop in hops]
    names = tuple(dict.fromkeys(name for each in types for name in each)) if all(types) else ()
    return PathTerm(EntityList(Type.NODE, node_ids), EntityList(Type.RELATIONSHIP, relationship_ids, names))


def as_value(context: Context, term: Term) -> Fragment:
    """The term with all that it holds, as the operators and functions take it."""
    match term:
        case Entity() if is_short(term.id, SHORT_SQL):
            return _entity_value(context, term)
        case Entity():  # Each of its columns would repeat the id.
            by_id = partial(looked_up, context, term.type, names=term.names)
            return Fragment(
                once(lambda id_sql: _entity_value(context, by_id(id_sql)).sql, term.id), term.type
            )
        case EntityList():
            return Fragment(once(partial(_listed, context, term), term.ids()), Type.LIST, term.item)
        case PathTerm():
            return entities.path(*(as_value(context, part).sql for part in (term.nodes, term.relationships)))
    return term


def _entity_value(context: Context, entity: Entity) -> Fragment:
    id_sql, column = context.ids.to_integer(entity.id), entity.column
    if entity.type is Type.NODE:
        return entities.node(id_sql, column("labels"), column("props"))
    start, end = context.ids.to_integer(column("src")), context.ids.to_integer(column("dst"))
    return entities.relationship(id_sql, column("type"), start, end, column("props"))


def _listed(context: Context, term: EntityList, ids: Sql) -> Sql:
    each, alias = context.alias("each"), entity_alias(context, term.item, None)
    scan = Scan(context, tables_of(context.store, term.item, term.names), alias)
    element = scanned(scan, term.item)
    return raw(
        "(CASE WHEN {ids} IS NOT NULL THEN to_jsonb(ARRAY(SELECT {value} "
        "FROM unnest({ids}) WITH ORDINALITY {each}(id, n) JOIN {relation} {alias} ON {id} = {each}.id "
        "ORDER BY {each}.n)) END)",
        ids=ids,
        value=_entity_value(context, element).sql,
        each=each,
        relation=scan.relation,
        alias=alias,
        id=element.id,
    )


def lifted(term: Term, carry: Carry, *, optional: bool = False) -> Term:
    """The term as the SELECT around its own sees it."""
    match term:
        case Entity():
            return _lifted_entity(term, carry, optional)
        case EntityList():
            return _lifted_list(term, carry)
        case PathTerm():
            return PathTerm(_lifted_list(term.nodes, carry), _lifted_list(term.relationships, carry))
    value = term.at(carry(term.when_needed.sql))
    return replace(value, key_set=carried(term.key_set, carry)) if term.key_set else value


def _lifted_entity(entity: Entity, carry: Carry, optional: bool) -> Entity:
    columns: dict[ColumnName, Sql] = {}
    properties: dict[str, Fragment | None] = {}

    def column(name: ColumnName) -> Sql:
        if name not in columns:
            columns[name] = carry(entity.column(name))
        return columns[name]

    def stored_property(key: str) -> Fragment | None:
        if key not in properties:
            value = entity.stored_property(key)
            properties[key] = value and replace(value, sql=carry(value.sql), search_key=None)
        return properties[key]

    nullable = optional or entity.nullable
    return Entity(
        entity.type, carry(entity.id), column, stored_property, entity.names, nullable, entity.cardinality
    )


def _lifted_list(term: EntityList, carry: Carry) -> EntityList:
    return replace(term, ids=carried(term.ids, carry))


def label_condition(terms: Sequence[s.LabelTerm], has: Callable[[str | None], Sql]) -> Sql:
    """All of `terms`, given the test for one name, or for any name at all."""

    def holds(term: s.LabelTerm) -> Sql:
        match term:
            case s.Name(name):
                return has(name)
            case s.LabelAnd(operands):
                return all_of(map(holds, operands))
            case s.LabelOr(operands):
                return raw("({})", separated(" OR ", map(holds, operands)))
            case s.LabelNot(operand):
                return raw("(NOT {})", holds(operand))
        return has(None)

    return all_of(map(holds, terms))


def has_labels(context: Context, entity: Entity, terms: Sequence[s.LabelTerm]) -> Sql:
    def has(name: str | None) -> Sql:
        if entity.type is Type.NODE:
            labels = entity.column("labels")
            return (
                raw("{} <> '{{}}'", labels) if name is None else raw("{} @> ARRAY[{}]", labels, quote(name))
            )
        if name is None:
            return raw("{} <> ''", entity.column("type"))
        return raw("{} IN ({})", entity.column("type"), commas(map(quote, context.with_subtypes(name))))

    return label_condition(terms, has)
