"""The procedures that describe a graph's labels, types and properties. They sample nothing."""

from collections.abc import Mapping

from ontoshell.compiler.procedures.calls import Body, Call, elements
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.terms import scanned
from ontoshell.compiler.values.fragments import Type, literal, quote
from ontoshell.cypher import syntax as s
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Value
from ontoshell.sql.tree import Part, Sql, commas, raw, separated
from ontoshell.store.index_listing import create_statement, described
from ontoshell.store.reading import Index

_FILTERS = ("includeLabels", "excludeLabels", "includeRels", "excludeRels")
_SAMPLING = ("sample", "maxRels")
_JAVA_NAMES: dict[str, Value] = {
    "boolean": "Boolean",
    "integer": "Long",
    "float": "Double",
    "string": "String",
    "date": "Date",
    "time": "Time",
    "localtime": "LocalTime",
    "datetime": "DateTime",
    "localdatetime": "LocalDateTime",
    "duration": "Duration",
    "point": "Point",
}


def _query(call: Call, template: str, **parts: Part) -> Sql:
    """`nodes` and `rels` are every element, and `links` each relationship with the labels of its ends."""
    nodes = elements(call.context, Type.NODE, "id", "labels", "props")
    rels = elements(call.context, Type.RELATIONSHIP, "type", "src", "dst", "props")
    links = raw(
        "(SELECT r.type, r.src, r.dst, a.labels AS starts, b.labels AS ends "
        "FROM {1} r JOIN {0} a ON a.id = r.src JOIN {0} b ON b.id = r.dst)",
        nodes,
        rels,
    )
    return raw(template, nodes=nodes, rels=rels, links=links, **parts)


def _wanted(call: Call, options: Mapping[str, s.Expression], kind: str, name: str) -> Sql:
    """A condition on the SQL `name`, by the config's lists of "Labels" or of "Rels"."""
    include, exclude = (call.option(options, f"{way}{kind}", list, []) for way in ("include", "exclude"))
    excluded = raw("NOT {} ? {}", literal(exclude).sql, name)
    return raw("({} ? {} AND {})", literal(include).sql, name, excluded) if include else excluded


# db.schema

_TYPE_PROPERTIES = """
WITH sizes AS (
    SELECT {sorted} AS kind, sum(size) AS size
    FROM (SELECT {kind} AS given, count(*) AS size FROM {source} e GROUP BY 1) e GROUP BY 1),
found AS (
    SELECT {sorted} AS kind, * FROM (
        SELECT {kind} AS given, key, count(*) AS size, ontoshell.type_of(value) AS type,
            CASE WHEN jsonb_typeof(value) = 'array' THEN ontoshell.type_of(value -> 0) END AS item
        FROM {source} e, jsonb_each(props) GROUP BY 1, 2, 4, 5) e),
named AS (
    SELECT kind, key, size, CASE type WHEN 'list' THEN coalesce({names} ->> item, 'String') || 'Array'
        ELSE {names} ->> type END COLLATE "C" AS name FROM found)
SELECT to_jsonb(array_to_string(ARRAY(SELECT ':`' || each || '`' FROM unnest(kind) each), '')), {labels}
    to_jsonb(key), jsonb_agg(DISTINCT name) FILTER (WHERE key IS NOT NULL),
    to_jsonb(coalesce(sum(named.size) = sizes.size, false))
FROM sizes LEFT JOIN named USING (kind) GROUP BY kind, key, sizes.size
ORDER BY kind COLLATE "C", key COLLATE "C"
"""


def _node_type_properties(call: Call) -> Sql:
    return raw(
        _TYPE_PROPERTIES,
        kind="labels",
        sorted='ARRAY(SELECT label FROM unnest(given) label ORDER BY label COLLATE "C") COLLATE "default"',
        source=elements(call.context, Type.NODE, "labels", "props"),
        names=literal(_JAVA_NAMES).sql,
        labels="to_jsonb(kind),",
    )


def _relationship_type_properties(call: Call) -> Sql:
    source = elements(call.context, Type.RELATIONSHIP, "type", "props")
    names = literal(_JAVA_NAMES).sql
    return raw(_TYPE_PROPERTIES, kind="type", sorted="ARRAY[given]", source=source, names=names, labels="")


# Its nodes and relationships are in no graph, and have negative ids.
_META_GRAPH = """
WITH names AS (
    SELECT label, count(*) AS size, -row_number() OVER (ORDER BY label COLLATE "C") AS id
    FROM {nodes} n, unnest(labels) label WHERE {is_label} GROUP BY label),
patterns AS (
    SELECT type, a.id AS src, b.id AS dst, sum(l.size)::bigint AS size,
        -row_number() OVER (ORDER BY type COLLATE "C", a.id DESC, b.id DESC)
            - (SELECT count(*) FROM names) AS id
    FROM (SELECT type, starts, ends, count(*) AS size FROM {links} l WHERE {is_type} GROUP BY 1, 2, 3) l
    JOIN names a ON a.label = ANY (starts) JOIN names b ON b.label = ANY (ends) GROUP BY 1, 2, 3)
SELECT to_jsonb(ARRAY(SELECT ontoshell.node(id, ARRAY[label], {of_label}) FROM names ORDER BY id DESC)),
    to_jsonb(ARRAY(
        SELECT ontoshell.relationship(id, type, src, dst, {of_type}) FROM patterns ORDER BY id DESC))
"""


def _visualization(call: Call) -> Sql:
    def of_label(label: str) -> Value:
        own = [each for each in call.store.indexes if label in _labels(each)]
        return {
            "indexes": [",".join(each.properties) for each in own if not each.is_constraint],
            "constraints": [create_statement(each) for each in own if each.is_constraint],
        }

    schema = literal({label: of_label(label) for label in call.store.labels}).sql
    return _query(
        call,
        _META_GRAPH,
        is_label="true",
        is_type="true",
        of_label=raw("jsonb_build_object('name', label) || coalesce({} -> label, '{{}}')", schema),
        of_type="jsonb_build_object('name', type)",
    )


def _labels(index: Index) -> tuple[str, ...]:
    return () if index.on_relationships else index.labels


# apoc.meta


def _meta_graph(call: Call) -> Sql:
    options = call.options(*_FILTERS, *_SAMPLING)
    return _query(
        call,
        _META_GRAPH,
        is_label=_wanted(call, options, "Labels", "label"),
        is_type=_wanted(call, options, "Rels", "type"),
        of_label="jsonb_build_object('name', label, 'count', size)",
        of_type="jsonb_build_object('type', type, 'count', size)",
    )


# A property with values of several types has the commonest.
_META_DATA = """
WITH counted AS (
    SELECT 'node' AS element, label, key, type, sum(size) AS size FROM (
        SELECT labels, key, ontoshell.apoc_type_name(value) AS type, count(*) AS size
        FROM {nodes} n, jsonb_each(props) GROUP BY 1, 2, 3) kinds, unnest(labels) label
    WHERE {is_label} GROUP BY 2, 3, 4
    UNION ALL
    SELECT 'relationship', type, key, ontoshell.apoc_type_name(value), count(*)
    FROM {rels} r, jsonb_each(props) WHERE {is_type} GROUP BY 2, 3, 4),
leaving AS (SELECT src AS id, type, count(*) AS degree FROM {rels} r WHERE {is_type} GROUP BY 1, 2),
arriving AS (SELECT dst AS id, type, count(*) AS degree FROM {rels} r GROUP BY 1, 2),
degrees AS (
    SELECT label, type, count(*) AS size, max(leaving.degree) > 1 AS several,
        sum(leaving.degree)::bigint / count(*) AS leaving,
        coalesce(sum(arriving.degree), 0)::bigint / count(*) AS arriving
    FROM leaving LEFT JOIN arriving USING (id, type) JOIN {nodes} n USING (id), unnest(labels) label
    WHERE {is_label} GROUP BY 1, 2),
targets AS (
    SELECT label, type, jsonb_agg(DISTINCT other COLLATE "C") AS others
    FROM (SELECT DISTINCT type, starts, ends FROM {links} l) l, unnest(starts) label, unnest(ends) other
    GROUP BY 1, 2),
listed(element, label, key, size, type, several, leaving, arriving, others) AS (
    (SELECT DISTINCT ON (element, label, key)
        element, label, key, 0::bigint, type, type = 'LIST', 0::bigint, 0::bigint, '[]'::jsonb
    FROM counted ORDER BY element, label, key, size DESC, type)
    UNION ALL
    SELECT sides.*, size, 'RELATIONSHIP', several, leaving, arriving, coalesce(others, '[]')
    FROM degrees LEFT JOIN targets USING (label, type),
        LATERAL (VALUES ('node', label, type), ('relationship', type, label)) sides)
SELECT to_jsonb(label), to_jsonb(key), to_jsonb(size), {flags}, to_jsonb(type), to_jsonb(several),
    NULL::jsonb, to_jsonb(leaving), to_jsonb(arriving), others, '[]'::jsonb, to_jsonb(element)
FROM listed ORDER BY element, label COLLATE "C", key COLLATE "C"
"""


def _meta_data(call: Call) -> Sql:
    def is_under(indexes: list[Index]) -> Sql:
        covered: list[Value] = [
            ["relationship" if each.on_relationships else "node", label, key]
            for each in indexes
            for label in each.labels
            for key in each.properties
        ]
        test = "jsonb_build_array(element, label, key) IN (SELECT jsonb_array_elements({}))"
        return raw("to_jsonb(type <> 'RELATIONSHIP' AND {})", raw(test, literal(covered).sql))

    options, indexes = call.options(*_FILTERS, *_SAMPLING), call.store.indexes
    flags = (
        is_under([each for each in indexes if each.unique and len(each.properties) == 1]),
        is_under([each for each in indexes if each.is_indexed or each.is_search]),
        is_under([each for each in indexes if each.required]),
    )
    return _query(
        call,
        _META_DATA,
        is_label=_wanted(call, options, "Labels", "label"),
        is_type=_wanted(call, options, "Rels", "type"),
        flags=commas(flags),
    )


_META_STATS = """
WITH names AS (SELECT label, count(*) AS size FROM {nodes} n, unnest(labels) label GROUP BY 1),
kinds AS (SELECT type, starts, ends, count(*) AS size FROM {links} l GROUP BY 1, 2, 3),
types AS (SELECT type, sum(size) AS size FROM kinds GROUP BY 1),
patterns(pattern, size) AS (
    SELECT '()-[:' || type || ']->()', size FROM types
    UNION ALL
    SELECT '(:' || label || ')-[:' || type || ']->()', sum(size) FROM kinds, unnest(starts) label GROUP BY 1
    UNION ALL
    SELECT '()-[:' || type || ']->(:' || label || ')', sum(size) FROM kinds, unnest(ends) label GROUP BY 1)
SELECT stats -> 'labelCount', stats -> 'relTypeCount', stats -> 'propertyKeyCount', stats -> 'nodeCount',
    stats -> 'relCount', stats -> 'labels', stats -> 'relTypes',
    (SELECT coalesce(jsonb_object_agg(type, size), '{{}}') FROM types), stats
FROM (SELECT jsonb_build_object(
    'labelCount', (SELECT count(*) FROM names),
    'relTypeCount', (SELECT count(*) FROM types),
    'propertyKeyCount', (SELECT count(*) FROM (
        SELECT jsonb_object_keys(props) FROM {nodes} n
        UNION SELECT jsonb_object_keys(props) FROM {rels} r) keys),
    'nodeCount', (SELECT count(*) FROM {nodes} n),
    'relCount', (SELECT coalesce(sum(size), 0) FROM types),
    'labels', (SELECT coalesce(jsonb_object_agg(label, size), '{{}}') FROM names),
    'relTypes', (SELECT coalesce(jsonb_object_agg(pattern, size), '{{}}') FROM patterns))
    OFFSET 0) counts(stats)
"""


# apoc.schema


def _values_of(call: Call, label: str, keys: tuple[str, ...]) -> Sql:
    """A query of these properties, of the label's nodes that have them all."""
    alias = call.context.alias("each")
    scan = Scan(call.context, tables_of(call.store, Type.NODE, [label]), alias)
    values = [scanned(scan, Type.NODE).property(key).boxed for key in keys]
    tests = [raw("{} @> ARRAY[{}]", scan.column("labels"), quote(label))]
    tests += [raw("{} IS NOT NULL", each) for each in values]
    query = "SELECT {} FROM {} {} WHERE {}"
    return raw(query, commas(values), scan.relation, alias, separated(" AND ", tests))


def _schema_nodes(call: Call) -> Part:
    options = call.options("labels", "excludeLabels")
    wanted, unwanted = (call.option(options, key, list, []) for key in ("labels", "excludeLabels"))

    def row(index: Index, what: str) -> Sql:
        (listed,), is_index = described([index], what), what == "indexes"
        assert isinstance(listed, dict)
        label: Value = [*index.labels] if index.kind == "FULLTEXT" else index.label
        cells: list[Value] = [f":{','.join(index.labels)}({','.join(index.properties)})", label]
        cells += [[*index.properties], "ONLINE" * is_index, listed["type"], "NO FAILURE", 100.0 * is_index]
        figures = (
            raw(
                "SELECT count(*), coalesce(count(DISTINCT v) / nullif(count(*), 0)::float8, 1) FROM ({}) v",
                _values_of(call, index.label, index.properties),
            )
            if is_index and not index.is_search
            else f"SELECT 0, {int(is_index)}::float8"
        )
        return raw(
            "SELECT {}, to_jsonb(size), ontoshell.from_float(share), {} FROM ({}) figures(size, share)",
            commas(literal(each).boxed for each in cells),
            literal(create_statement(index)).boxed,
            figures,
        )

    indexes = [
        each
        for each in sorted(call.store.indexes, key=lambda each: (each.label, each.properties))
        if any(label not in unwanted and (not wanted or label in wanted) for label in _labels(each))
    ]
    rows = [row(each, "constraints") for each in indexes if each.is_constraint]
    rows += [row(each, "indexes") for each in indexes if each.is_indexed or each.is_search]
    return separated("\nUNION ALL ", rows) if rows else call.no_rows


def _distinct_values(call: Call) -> Sql:
    label, key = call.known("label"), call.known("key")
    if not (isinstance(label, str) and isinstance(key, str)):
        raise StatementError(f"{call.signature.name} needs two strings.", kind="InvalidArgumentValue")
    distinct = raw("to_jsonb(ARRAY(SELECT DISTINCT * FROM ({}) v))", _values_of(call, label, (key,)))
    return raw("SELECT ontoshell.apoc_coll_sort({})", distinct)


BODIES: dict[str, Body] = {
    "db.schema.nodetypeproperties": _node_type_properties,
    "db.schema.reltypeproperties": _relationship_type_properties,
    "db.schema.visualization": _visualization,
    "apoc.meta.data": _meta_data,
    "apoc.meta.graph": _meta_graph,
    "apoc.meta.graphsample": _meta_graph,
    "apoc.meta.stats": lambda call: _query(call, _META_STATS),
    "apoc.schema.nodes": _schema_nodes,
    "apoc.schema.properties.distinct": _distinct_values,
}
