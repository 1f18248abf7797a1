"""The keys by which values are sorted. Grouping needs none, as SQL's equality is right for it."""

from ontoshell.engines.builtin.values.fragments import Fragment, helper
from ontoshell.engines.builtin.values.kinds import ENTITIES, INSTANTS, Type


def sort_keys(value: Fragment, descending: bool = False) -> list[str]:
    """Items for ORDER BY. PostgreSQL, like Cypher, puts null last, and first when descending."""
    if value.type is Type.STRING:
        keys = [f'{value.sql} COLLATE "C"']
    elif value.type.native or value.type in INSTANTS:
        keys = [value.sql]
    elif value.type in ENTITIES:
        keys = [f"({value.sql} -> 'id')::bigint"]
    else:
        keys = [helper("sort_number", value.sql), f'{helper("sort_text", value.sql)} COLLATE "C"']
    return [f"{key} DESC" for key in keys] if descending else keys
