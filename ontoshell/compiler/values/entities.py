"""Nodes, relationships and paths as jsonb values, and what may be stored in their properties."""

from ontoshell.compiler.values.codec import checked_key
from ontoshell.compiler.values.fragments import Fragment, expect, helper, quote, require
from ontoshell.compiler.values.kinds import ENTITIES, TEMPORALS, Type


def stored(properties: str, key: str) -> Fragment:
    """A property from a table's column of properties."""
    return Fragment(f"({properties} -> {quote(checked_key(key))})", stored=True)


def node(id_: str, labels: str, properties: str) -> Fragment:
    return Fragment(helper("node", id_, labels, properties), Type.NODE)


def relationship(id_: str, type_: str, start: str, end: str, properties: str) -> Fragment:
    return Fragment(helper("relationship", id_, type_, start, end, properties), Type.RELATIONSHIP)


def path(nodes: str, relationships: str) -> Fragment:
    """From two jsonb lists. It is null if either is, or holds a null."""
    return Fragment(helper("path", nodes, relationships), Type.PATH)


def entity_id(value: Fragment, type_: Type, what: str) -> str:
    return f"({expect(value, type_, what)} -> 'id')::bigint"


def start_id(value: Fragment) -> str:
    return f"({expect(value, Type.RELATIONSHIP, 'startNode()')} -> 'start')::bigint"


def end_id(value: Fragment) -> str:
    return f"({expect(value, Type.RELATIONSHIP, 'endNode()')} -> 'end')::bigint"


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


def storable(value: Fragment) -> str:
    """The value as jsonb, raising InvalidPropertyType when it runs if no property can hold it."""
    return value.boxed if value.stored or _always_storable(value.type) else helper("storable", value.sql)


def property_map(value: Fragment) -> str:
    """A map or an entity as a jsonb object of storable values. Nulls are kept."""
    properties = properties_of(value, "setting properties").sql
    return properties if value.type in ENTITIES else helper("storable_map", properties)
