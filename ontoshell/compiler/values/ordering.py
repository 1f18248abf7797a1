"""The keys by which values are sorted. Grouping needs none, as SQL's equality is right for it."""

from ontoshell.compiler.values.fragments import Fragment, helper
from ontoshell.compiler.values.kinds import ENTITIES, INSTANTS, Type


def sort_keys(value: Fragment) -> list[str]:
    """Items for ORDER BY. PostgreSQL, like Cypher, puts null last, and first when descending."""
    if value.type is Type.STRING:
        return [f'{value.sql} COLLATE "C"']
    if value.type.native or value.type in INSTANTS:
        return [value.sql]
    if value.type in ENTITIES:
        return [f"({value.sql} -> 'id')::bigint"]
    return [helper("sort_number", value.sql), f'{helper("sort_text", value.sql)} COLLATE "C"']
