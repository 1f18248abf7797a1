"""Nodes and relationships inside jsonb values are copies. This keeps them true during a write."""

from functools import partial

from ontoshell.compiler import Slot
from ontoshell.compiler.values import entities
from ontoshell.compiler.values.fragments import Fragment, quote
from ontoshell.compiler.values.kinds import ENTITIES, Type
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.sql.tree import Column, Part, Sql, helper, raw, separated

_CONTAINERS = (Type.LIST, Type.MAP, Type.ANY)
_ANY_ENTITY = quote(r'strict $.** ? (@."\u0001" == "node" || @."\u0001" == "relationship")')

_fresh = partial(Column, "fresh")
_NODE = entities.node(_fresh("id"), _fresh("labels"), _fresh("props")).sql
_RELATIONSHIP = entities.relationship(
    _fresh("id"), _fresh("type"), _fresh("src"), _fresh("dst"), _fresh("props")
).sql


def found_in(slot: Slot) -> Part:
    """An aggregate that is true if any value in the slot's column holds a copy."""
    value = slot.value
    if slot.kind == "value" and value.type in (*ENTITIES, Type.PATH):
        return "true"
    if slot.kind == "value" and value.type in _CONTAINERS and not value.item.native:
        return raw("bool_or({} @? {})", slot.column, _ANY_ENTITY)
    return "false"


def refreshed(graph: Graph, value: Fragment) -> Sql:
    """The value with its copies made anew, and those of deleted elements marked as such."""
    sources = {Type.NODE: (_NODE, graph.nodes), Type.RELATIONSHIP: (_RELATIONSHIP, graph.relationships)}
    if value.type in sources:
        copy, table = sources[value.type]
        fresh = raw("SELECT {} FROM {} fresh WHERE fresh.id = ({} -> 'id')::bigint", copy, table, value.sql)
        return raw("COALESCE(({}), {} || '{{\"deleted\": true}}')", fresh, value.sql)
    copies = separated(
        " UNION ALL ",
        (
            raw("SELECT fresh.id, {} FROM {} fresh WHERE fresh.id = ANY (wanted.ids)", copy, table)
            for copy, table in sources.values()
        ),
    )
    wanted = raw("(SELECT {} OFFSET 0) wanted(ids)", helper("entity_ids", value.sql))
    by_id = raw("(SELECT jsonb_object_agg(id, copy) FROM {}, LATERAL ({}) copies(id, copy))", wanted, copies)
    return helper("with_entities", value.sql, by_id)
