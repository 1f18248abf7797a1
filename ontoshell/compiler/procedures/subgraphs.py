"""APOC's procedures that find the nodes around others, breadth-first and each once."""

from collections.abc import Iterator, Sequence

from ontoshell.compiler.procedures.calls import Body, Call, elements
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.terms import EntityList, as_value, scanned
from ontoshell.compiler.values.fragments import Type, quote
from ontoshell.cypher.procedures.path_filters import label_filter, relationship_filter
from ontoshell.model.errors import Unsupported
from ontoshell.sql.tree import FALSE, TRUE, Part, Sql, all_of, commas, helper, raw, separated

_OPTIONS = (
    *("minLevel", "maxLevel", "limit", "relationshipFilter", "labelFilter", "filterStartNode", "bfs"),
    *("endNodes", "terminatorNodes", "allowlistNodes", "denylistNodes", "whitelistNodes", "blacklistNodes"),
)

# Each row is a level: the nodes that it gives, those that the search goes on from, and all met so far.
_SEARCH = """
WITH RECURSIVE levels(depth, given, frontier, seen) AS (
    SELECT -1, {none}, {none}, {none}
    UNION ALL
    SELECT depth + 1, reached.given, reached.frontier, seen || reached.met
    FROM levels, LATERAL (
        SELECT array_agg(id ORDER BY id) FILTER (WHERE {is_given}), array_agg(id) FILTER (WHERE {goes_on}),
            array_agg(id)
        FROM (
            SELECT id, labels, depth < 0 AND {exempts_start} AS is_exempt FROM {nodes} n
            WHERE id = ANY (ARRAY(
                (SELECT {start} FROM unnest({starts}) start WHERE depth < 0 {hops})
                EXCEPT SELECT unnest(seen)))
        ) n) reached(given, frontier, met)
    WHERE levels.frontier IS NOT NULL AND (depth < {deepest} OR {deepest} < 0))
SELECT unnest(given) FROM levels WHERE depth >= {shallowest}
"""


def _search(
    call: Call,
    start: str,
    relationships: str,
    shallowest: Part,
    deepest: Part,
    *,
    is_given: Part = TRUE,
    goes_on: Part = TRUE,
    exempts_start: Part = TRUE,
) -> Sql:
    """A query of ids. The conditions may read a node's `id` and `labels`, and `is_exempt`."""
    context = call.context
    return raw(
        _SEARCH,
        none=context.ids.empty_array,
        nodes=elements(context, Type.NODE, "id", "labels"),
        start=context.ids.from_integer(raw("start")),
        starts=helper("node_ids", call.arguments[start].boxed),
        hops=separated("", _hops(call, relationships)),
        shallowest=shallowest,
        deepest=deepest,
        is_given=is_given,
        goes_on=goes_on,
        exempts_start=exempts_start,
    )


def _hops(call: Call, relationships: str) -> Iterator[Sql]:
    for name, near in relationship_filter(relationships):
        if not name or call.store.relationship_tables(name):
            table = elements(call.context, Type.RELATIONSHIP, "src", "dst", names=[name] if name else [])
            far = "dst" if near == "src" else "src"
            yield raw("\nUNION ALL SELECT {} FROM {} r WHERE {} = ANY (levels.frontier)", far, table, near)


def _label_tests(text: str) -> dict[str, list[Sql]]:
    def test(labels: Sequence[str]) -> Sql:
        return raw("labels @> ARRAY[{}]::text[]", commas(map(quote, labels))) if labels else TRUE

    return {sign: [*map(test, sets)] for sign, sets in label_filter(text).items()}


def _any_of(tests: Sequence[Sql], if_none: Sql = FALSE) -> Sql:
    return raw("({})", separated(" OR ", tests)) if tests else if_none


def _subgraph_nodes(call: Call) -> Sql:
    options, config = call.options(*_OPTIONS), call.sql("config")

    def integer(key: str) -> Sql:
        return raw("coalesce(ontoshell.as_integer(ontoshell.member({0}, {1}), {1}), -1)", config, quote(key))

    def nodes_in(*keys: str) -> Sql:
        lists = [raw("ontoshell.node_ids({} -> {})", config, quote(key)) for key in keys if key in options]
        return raw("({})", separated(" || ", lists or ["'{}'::bigint[]"]))

    def among(ids: Sql) -> Sql:
        return raw("{} = ANY ({})", call.context.ids.to_integer(raw("id")), ids)

    if not call.option(options, "bfs", bool, True):
        raise Unsupported(f"{call.signature.name} only searches breadth-first. Leave out bfs.")
    labels = _label_tests(call.option(options, "labelFilter", str, ""))
    allowed, ends = nodes_in("allowlistNodes", "whitelistNodes"), nodes_in("endNodes", "terminatorNodes")
    admitted = all_of(
        [
            raw("NOT {}", _any_of([*labels["-"], among(nodes_in("denylistNodes", "blacklistNodes"))])),
            raw("({} = '{{}}' OR {})", allowed, among(raw("{} || {}", allowed, ends))),
        ]
    )
    passes, end_labels = _any_of(labels["+"], TRUE), [*labels["/"], *labels[">"]]
    stops = _any_of([*labels["/"], among(nodes_in("terminatorNodes"))])
    found = _search(
        call,
        "startNode",
        call.option(options, "relationshipFilter", str, ""),
        integer("minLevel"),
        integer("maxLevel"),
        is_given=raw(
            "CASE WHEN is_exempt THEN {0} AND {1} = '{{}}' ELSE {2} AND {3} AND ({1} = '{{}}' OR {4}) END",
            FALSE if end_labels else TRUE,
            ends,
            admitted,
            _any_of(end_labels, passes),
            among(ends),
        ),
        goes_on=raw("is_exempt OR {} AND {} AND NOT {}", admitted, passes, stops),
        exempts_start=raw("{} -> 'filterStartNode' IS DISTINCT FROM 'true'", config),
    )
    return raw("{} LIMIT nullif({}, -1)", found, integer("limit"))


def _subgraph(call: Call) -> Sql:
    context = call.context
    scan = Scan(context, tables_of(call.store, Type.RELATIONSHIP, ()), context.alias("r"))
    # IS TRUE makes a hashed subplan of what would be a join, planned for ten nodes.
    between = raw(
        "SELECT {} FROM {} {} WHERE {} = ANY (found.ids) AND ({} IN (SELECT unnest(found.ids))) IS TRUE "
        "ORDER BY {}",
        as_value(context, scanned(scan, Type.RELATIONSHIP)).sql,
        scan.relation,
        scan.alias,
        scan.column("src"),
        scan.column("dst"),
        scan.column("id"),
    )
    nodes = as_value(context, EntityList(Type.NODE, lambda: raw("found.ids")))
    query = "SELECT {}, to_jsonb(ARRAY({})) FROM (SELECT ARRAY({}) OFFSET 0) found(ids)"
    return raw(query, nodes.sql, between, _subgraph_nodes(call))


def _neighbours(*, only_farthest: bool) -> Body:
    def body(call: Call) -> Part:
        types, distance = call.known("relTypes"), raw("greatest({}, 0)", call.sql("distance"))
        if not (types and isinstance(types, str)):
            return call.no_rows
        return _search(
            call, "node", types, raw("greatest({}, 1)", distance if only_farthest else 1), distance
        )

    return body


BODIES: dict[str, Body] = {
    "apoc.neighbors.athop": _neighbours(only_farthest=True),
    "apoc.neighbors.tohop": _neighbours(only_farthest=False),
    "apoc.path.subgraphall": _subgraph,
    "apoc.path.subgraphnodes": _subgraph_nodes,
}
