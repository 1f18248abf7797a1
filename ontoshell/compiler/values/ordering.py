"""The keys by which values are sorted. Grouping needs none, as SQL's equality is right for it."""

from ontoshell.compiler.values.fragments import Fragment
from ontoshell.compiler.values.kinds import ENTITIES, INSTANTS, Type
from ontoshell.sql.tree import Sql, helper, raw


def sort_keys(value: Fragment) -> list[Sql]:
    """Items for ORDER BY. PostgreSQL, like Cypher, puts null last, and first when descending."""
    if value.type is Type.STRING:
        return [raw('{} COLLATE "C"', value.sql)]
    if value.type.native or value.type in INSTANTS:
        return [value.sql]
    if value.type in ENTITIES:
        return [raw("({} -> 'id')::bigint", value.sql)]
    return [helper("sort_number", value.sql), raw('{} COLLATE "C"', helper("sort_text", value.sql))]
