"""What an AGE graph can have that ontoshell's elements and indexes can't express."""

from collections.abc import Iterator

from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.age.catalogue import Catalogue
from ontoshell.engines.age.read_store import as_jsonb
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import Column, Sql, raw

_STRINGS = quote(r'"(?:[^"\\]|\\.)*"')
_OTHER_INDEXES = """
SELECT c.relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid
WHERE indrelid = ANY ($1::text[]::regclass[]) AND c.relname <> ALL ($2::text[]) AND EXISTS (
    SELECT FROM unnest(indkey::int2[]) number
    LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, number)
    WHERE coalesce(attname, '') NOT IN ('id', 'start_id', 'end_id'))
ORDER BY 1"""


def _has_own_type(agtype: Sql) -> Sql:
    """A numeric is read as an integer or a float, and a stored node, relationship or path as plain data."""
    text = raw("ag_catalog.agtype_out({})::text", agtype)
    return raw(
        "(strpos({0}, '::') > 0 AND strpos(regexp_replace({0}, {1}, '', 'g'), '::') > 0)", text, _STRINGS
    )


def keys_of_own_types(alias: str) -> Sql:
    """The row's keys whose values would not be written back as they are, as a JSON array or else null."""
    properties = Column(alias, "properties")
    value = raw(
        "ag_catalog.agtype_access_operator({}, ag_catalog.agtype_in(to_jsonb(key)::text::cstring))",
        properties,
    )
    return raw(
        "CASE WHEN {} THEN (SELECT jsonb_agg(key) FROM jsonb_object_keys({}) key WHERE {}) END",
        _has_own_type(properties),
        as_jsonb(properties),
        _has_own_type(value),
    )


def dangling_relationships(connection: Connection, catalogue: Catalogue) -> set[int]:
    """AGE lets one transaction delete a node while another links to it."""
    nodes, edges = catalogue.parents
    queries = (
        f"SELECT id::text::int8 FROM {edges} e WHERE NOT EXISTS (SELECT FROM {nodes} WHERE id = e.{end})"
        for end in ("start_id", "end_id")
    )
    return {id_ for (id_,) in connection.execute(" UNION ALL ".join(queries), prepare=False)}


def omissions(connection: Connection, catalogue: Catalogue, dangling: int) -> Iterator[str]:
    condition = generate(_has_own_type(raw("properties"))).text
    if any(
        connection.execute(f"SELECT FROM {each} WHERE {condition} LIMIT 1").rowcount
        for each in catalogue.parents
    ):
        yield (
            "Values of AGE's type numeric are written as integers or floats, which may round them, and nodes "
            "or relationships inside a property as maps."
        )
    if dangling:
        yield f"Relationships that have lost a node are left out: {dangling:,}."
    labels = catalogue.labels.values()
    # A restore makes GIN again beside a label's first B-tree.
    kept = [name for each in labels if each.indexes for name in each.map_indexes]
    kept += (index.name for index in catalogue.indexes)
    found = connection.execute(_OTHER_INDEXES, [[each.table for each in labels], kept])
    if names := ", ".join(name for (name,) in found):
        yield f"These indexes were made in SQL and have no form in Cypher, so they are left out: {names}."
