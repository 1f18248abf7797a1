"""Nodes, relationships and paths as jsonb values, and what may be stored in their properties."""

from ontoshell.compiler.values.codec import checked_key
from ontoshell.compiler.values.fragments import Fragment, expect, quote, require
from ontoshell.compiler.values.kinds import ENTITIES, TEMPORALS, Type
from ontoshell.sql.tree import Sql, helper, raw


def stored(properties: Sql, key: str) -> Fragment:
    """A property from a table's column of properties."""
    return Fragment(raw("({} -> {})", properties, quote(checked_key(key))), stored=True)


def node(id_: Sql, labels: Sql, properties: Sql) -> Fragment:
    return Fragment(helper("node", id_, labels, properties), Type.NODE)


def relationship(id_: Sql, type_: Sql, start: Sql, end: Sql, properties: Sql) -> Fragment:
    return Fragment(helper("relationship", id_, type_, start, end, properties), Type.RELATIONSHIP)


def path(nodes: Sql, relationships: Sql) -> Fragment:
    """From two jsonb lists. It is null if either is, or holds a null."""
    return Fragment(helper("path", nodes, relationships), Type.PATH)


def entity_id(value: Fragment, type_: Type, what: str) -> Sql:
    return raw("({} -> 'id')::bigint", expect(value, type_, what))


def start_id(value: Fragment) -> Sql:
    return raw("({} -> 'start')::bigint", expect(value, Type.RELATIONSHIP, "startNode()"))


def end_id(value: Fragment) -> Sql:
    return raw("({} -> 'end')::bigint", expect(value, Type.RELATIONSHIP, "endNode()"))


def has_label(value: Fragment, name: str) -> Fragment:
    """Whether a node has this label, or a relationship this type."""
    require(value, ENTITIES, "a label test")
    return Fragment(helper("has_label", value.sql, quote(name)), Type.BOOLEAN)


def properties_of(value: Fragment, what: str) -> Fragment:
    """A map itself, or the properties of a node or relationship."""
    require(value, ENTITIES | {Type.MAP}, what)
    if value.type is Type.MAP:
        return value
    return Fragment(helper("properties", value.sql, quote(what)), Type.MAP)


def _always_storable(type_: Type) -> bool:
    return type_.native or type_ in TEMPORALS or type_ is Type.NULL


def storable(value: Fragment) -> Sql:
    """The value as jsonb, raising InvalidPropertyType when it runs if no property can hold it."""
    return value.boxed if value.stored or _always_storable(value.type) else helper("storable", value.sql)


def property_map(value: Fragment) -> Sql:
    """A map or an entity as a jsonb object of storable values. Nulls are kept."""
    properties = properties_of(value, "setting properties").sql
    return properties if value.type in ENTITIES else helper("storable_map", properties)
