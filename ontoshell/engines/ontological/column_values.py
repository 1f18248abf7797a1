"""A typed column as a Cypher value in jsonb, in the format of docs/values.md.

This is plain SQL, since estimates, preview and dump must work where our helper functions are not installed.
"""

from ontoshell.engines.ontological.catalogue import Column
from ontoshell.sql.tree import Sql, raw
from ontoshell.store.reading import ScalarType, SearchKey, StoredProperty

_FLOAT = r"""CASE
 WHEN {0} = 0 THEN CASE WHEN {0}::text = '0' THEN '0.0' ELSE '0.00000000000000000000' END::jsonb
 WHEN abs({0}) BETWEEN 2::float8 ^ 53 AND 2::float8 ^ 63 THEN to_jsonb(({0} / 2)::bigint * 2.0)
 WHEN {0} = 'NaN' THEN jsonb_build_object(E'\x01', 'nan')
 WHEN abs({0}) = 'Infinity' THEN to_jsonb(sign({0})::numeric * 1e400 + 0.0)
 ELSE to_jsonb({0}::text::numeric + 0.0) END""".replace("\n", "")
_VECTOR = (
    "(SELECT jsonb_agg(x::text::numeric + 0.0 ORDER BY i) FROM unnest({}::real[]) WITH ORDINALITY v (x, i))"
)
# Beyond four-digit years, as for 'infinity', the value stays PostgreSQL's own text.
_TEMPORAL = (
    "CASE WHEN {local} >= '0001-01-01' AND {local} < '10000-01-01' THEN jsonb_build_object("
    r"E'\x01', '{kind}', 'at', trunc(extract(epoch FROM {local}) * 1e9), 'text', {text}{more})"
    " ELSE to_jsonb({local}) END"
)
_DATE_TEXT = "to_char({}, 'YYYY-MM-DD')"
_TIMESTAMP_TEXT = (
    r"""regexp_replace(to_char({}, 'YYYY-MM-DD"T"HH24:MI:SS.US'), '(:00)?[.]000000$|000$', '')"""
)

_SCALARS: dict[str, tuple[ScalarType, str]] = {
    "bool": ("boolean", "{}"),
    "int8": ("integer", "{}"),
    "int4": ("integer", "{}::bigint"),
    "float8": ("float", "{}"),
    "float4": ("float", "{}::text::float8"),
    "numeric": ("float", "{}::float8"),
    "text": ("string", "{}"),
    "uuid": ("string", "{}::text"),
}
# A cast hides a column from its index, so an equality is also tested in the column's own type.
_SEARCH_OPERANDS = {
    "int4": "CASE WHEN {0} BETWEEN '-2147483648' AND '2147483647' THEN {0}::numeric::int4 END",
    "uuid": "CASE WHEN {0} #>> '{{}}' ~ '^[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}$' "
    "THEN ({0} #>> '{{}}')::uuid END",
}


def stored_property(column: Column, sql: Sql) -> StoredProperty:
    if column.sql_type not in _SCALARS:
        return StoredProperty(as_jsonb(column, sql))
    type_, cast = _SCALARS[column.sql_type]
    operand = _SEARCH_OPERANDS.get(column.sql_type)
    search_key = SearchKey(sql, lambda value: raw(operand, raw("({})", value))) if operand else None
    return StoredProperty(raw(cast, sql), type_, search_key)


def as_jsonb(column: Column, sql: Sql) -> Sql:
    """SQL's NULL where the element lacks the property."""
    match column.sql_type.partition("(")[0]:
        case "float8" | "float4" | "numeric" as sql_type:
            return raw(_FLOAT, raw(_SCALARS[sql_type][1], sql))
        case "vector":
            return raw(_VECTOR, sql)
        case "date":
            text = raw(_DATE_TEXT, raw("{}::timestamp", sql))
            return raw(_TEMPORAL, kind="date", local=sql, text=text, more="")
        case "timestamp":
            return raw(_TEMPORAL, kind="localdatetime", local=sql, text=raw(_TIMESTAMP_TEXT, sql), more="")
        case "timestamptz":
            utc = raw("({} AT TIME ZONE 'UTC')", sql)
            text = raw(_TIMESTAMP_TEXT + " || 'Z'", utc)
            return raw(_TEMPORAL, kind="datetime", local=utc, text=text, more=", 'off', 0, 'zone', ''")
        case "jsonb":
            return raw("nullif({}, 'null')", sql)
    return raw("to_jsonb({})", sql)
