"""Nodes and relationships inside jsonb values are copies. This keeps them true during a write."""

from ontoshell.compiler import Slot
from ontoshell.compiler.values import entities
from ontoshell.compiler.values.fragments import Fragment, helper, quote
from ontoshell.compiler.values.kinds import ENTITIES, Type
from ontoshell.engines.builtin.storage.layout import Graph

_CONTAINERS = (Type.LIST, Type.MAP, Type.ANY)
_ANY_ENTITY = quote(r'strict $.** ? (@."\u0001" == "node" || @."\u0001" == "relationship")')

_NODE = entities.node("fresh.id", "fresh.labels", "fresh.props").sql
_RELATIONSHIP = entities.relationship("fresh.id", "fresh.type", "fresh.src", "fresh.dst", "fresh.props").sql


def found_in(slot: Slot) -> str:
    """An aggregate that is true if any value in the slot's column holds a copy."""
    value = slot.value
    if slot.kind == "value" and value.type in (*ENTITIES, Type.PATH):
        return "true"
    if slot.kind == "value" and value.type in _CONTAINERS and not value.item.native:
        return f"bool_or({slot.column} @? {_ANY_ENTITY})"
    return "false"


def refreshed(graph: Graph, value: Fragment) -> str:
    """The value with its copies made anew, and those of deleted elements marked as such."""
    sources = {Type.NODE: (_NODE, graph.nodes), Type.RELATIONSHIP: (_RELATIONSHIP, graph.relationships)}
    if value.type in sources:
        copy, table = sources[value.type]
        fresh = f"SELECT {copy} FROM {table} fresh WHERE fresh.id = ({value.sql} -> 'id')::bigint"
        return f"""COALESCE(({fresh}), {value.sql} || '{{"deleted": true}}')"""
    copies = " UNION ALL ".join(
        f"SELECT fresh.id, {copy} FROM {table} fresh WHERE fresh.id = ANY (wanted.ids)"
        for copy, table in sources.values()
    )
    wanted = f"(SELECT {helper('entity_ids', value.sql)} OFFSET 0) wanted(ids)"
    by_id = f"(SELECT jsonb_object_agg(id, copy) FROM {wanted}, LATERAL ({copies}) copies(id, copy))"
    return helper("with_entities", value.sql, by_id)
