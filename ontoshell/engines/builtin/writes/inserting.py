"""New rows of the built-in tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ontoshell.compiler.values import entities
from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.writing.applier import Properties
from ontoshell.engines.writing.clauses import Element, NodeElement, RelationshipElement
from ontoshell.engines.writing.creating import failure
from ontoshell.engines.writing.step import WriteStep
from ontoshell.sql.tree import Part, Raw, Sql, commas, raw


def insert(
    graph: Graph,
    step: WriteStep,
    source: str,
    elements: Sequence[Element],
    ids: Mapping[str, Sql],
    properties: Mapping[str, Properties],
) -> None:
    nodes = [element for element in elements if isinstance(element, NodeElement)]
    by_type = defaultdict(list)
    for element in elements:
        if isinstance(element, RelationshipElement):
            by_type[element.type].append(element)
    if nodes:
        _insert_nodes(graph, step, source, nodes, ids, properties)
    for type_, relationships in by_type.items():
        rows = _for_each_row(
            source,
            "id, src, dst, props",
            [
                [
                    *(ids[part.name] for part in (each.variable, each.start, each.end)),
                    properties[each.variable.name].sql,
                ]
                for each in relationships
            ],
        )
        # In the order of one index, which makes a bulk load touch far fewer of its pages.
        step.cte(
            "made",
            raw(
                "INSERT INTO {} SELECT id, src, dst, {}, props FROM ({}) AS new ORDER BY src, dst",
                graph.types[type_],
                quote(type_),
                rows,
            ),
        )

    if existing := [sql for name, sql in ids.items() if name not in properties]:
        step.report(_hold_ends(graph, step, source, existing), lambda _: None)


def _insert_nodes(
    graph: Graph,
    step: WriteStep,
    source: str,
    nodes: Sequence[NodeElement],
    ids: Mapping[str, Sql],
    properties: Mapping[str, Properties],
) -> None:
    def labels_sql(node: NodeElement) -> Sql:
        return raw("ARRAY[{}]::text[]", commas(quote(label.name) for label in node.labels))

    values = [
        [ids[node.variable.name], labels_sql(node), properties[node.variable.name].sql] for node in nodes
    ]
    rows = _for_each_row(source, "id, labels, props", values)
    made = step.cte("made", raw("INSERT INTO {} {} RETURNING *", graph.nodes, rows))
    for label in dict.fromkeys(label.name for node in nodes for label in node.labels):
        only = raw(" WHERE {} = ANY (labels)", quote(label)) if len(nodes) > 1 else ""
        copy = raw(
            "INSERT INTO {} SELECT * FROM {}{}{}",
            graph.labels[label],
            made,
            only,
            _unique_order(graph, label),
        )
        step.cte("copied", copy)


def _unique_order(graph: Graph, label: str) -> Part:
    """Two sessions that insert the same keys in the same order wait for each other, but cannot deadlock."""
    for index in graph.indexes:
        if index.unique and index.label == label and not index.on_relationships:
            return raw(
                " ORDER BY {}", commas(entities.stored(Raw("props"), key).sql for key in index.properties)
            )
    return ""


def _for_each_row(source: str, columns: str, values: Sequence[Sequence[Sql]]) -> Sql:
    tuples = commas(raw("({})", commas(row)) for row in values)
    return raw("SELECT each.* FROM {}, LATERAL (VALUES {}) AS each({})", source, tuples, columns)


def _hold_ends(graph: Graph, step: WriteStep, source: str, ids: Sequence[Sql]) -> Sql:
    """What a foreign key would do, once for each node instead of twice for each relationship."""
    ends = step.cte("ends", raw("SELECT DISTINCT unnest(ARRAY[{}]) AS id FROM {}", commas(ids), source))
    held = raw("SELECT FROM {} JOIN {} USING (id) FOR KEY SHARE", graph.nodes, ends)
    message = "A relationship cannot be made, as the node at one of its ends has been deleted."
    return raw(
        "CASE WHEN (SELECT count(*) FROM ({}) AS held) < (SELECT count(*) FROM {}) THEN {} END",
        held,
        ends,
        failure("DeletedEntityAccess", message),
    )
