"""Nodes and relationships inside jsonb values are copies. This keeps them true during a write."""

from ontoshell.compiler.context import Context
from ontoshell.compiler.rows import Slot
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.terms import as_value, scanned
from ontoshell.compiler.values.fragments import Fragment, quote
from ontoshell.compiler.values.kinds import ENTITIES, Type
from ontoshell.sql.tree import Part, Sql, helper, raw, separated

_CONTAINERS = (Type.LIST, Type.MAP, Type.ANY)
_ANY_ENTITY = quote(r'strict $.** ? (@."\u0001" == "node" || @."\u0001" == "relationship")')


def found_in(slot: Slot) -> Part:
    """An aggregate that is true if any value in the slot's column holds a copy."""
    value = slot.value
    if slot.kind == "value" and value.type in (*ENTITIES, Type.PATH):
        return "true"
    if slot.kind == "value" and value.type in _CONTAINERS and not value.item.native:
        return raw("bool_or({} @? {})", slot.column, _ANY_ENTITY)
    return "false"


def refreshed(context: Context, value: Fragment) -> Sql:
    """The value with its copies made anew, and those of deleted elements marked as such."""
    ids = context.ids

    def copies_of(type_: Type, id_sql: Sql) -> tuple[Sql, Sql]:
        """The SQL for a copy, and the FROM clause that finds its element."""
        scan = Scan(context, tables_of(context.store, type_, ()), context.alias("fresh"))
        element = scanned(scan, type_)
        source = raw(
            "FROM {} {} WHERE {} = {}", scan.relation, scan.alias, element.id, ids.from_integer(id_sql)
        )
        return as_value(context, element).sql, source

    if value.type in ENTITIES:
        fresh = raw("SELECT {} {}", *copies_of(value.type, raw("({} -> 'id')::bigint", value.sql)))
        return raw("COALESCE(({}), {} || '{{\"deleted\": true}}')", fresh, value.sql)
    copies = separated(
        " UNION ALL ",
        (
            raw("SELECT {} {}", *copies_of(type_, raw("wanted.id")))
            for type_ in (Type.NODE, Type.RELATIONSHIP)
        ),
    )
    wanted = raw("unnest({}) wanted(id)", helper("entity_ids", value.sql))
    by_id = raw(
        "(SELECT jsonb_object_agg(wanted.id, copy) FROM {}, LATERAL ({} OFFSET 0) copies(copy))",
        wanted,
        copies,
    )
    return helper("with_entities", value.sql, by_id)
