"""A plan's nodes in Cypher: a table's name tells the label or type, and its alias the variable."""

import re
from collections.abc import Mapping

from ontoshell.cypher.text import quote_name
from ontoshell.engines.builtin.storage.layout import Graph, unqualified
from ontoshell.model.plans import RawPlan


def describe(graph: Graph, meanings: Mapping[str, str], node: RawPlan) -> str | None:
    if node["Node Type"] == "Recursive Union":
        return meanings.get(node.get("Subplan Name", "").removeprefix("CTE "))
    if node["Node Type"] == "WorkTable Scan":
        return "the last step's results" if node.get("CTE Name") in meanings else None
    if node["Node Type"] == "CTE Scan":
        walk = meanings.get(node.get("CTE Name", ""))
        return walk and f"results of {walk}"
    if node["Node Type"] == "Function Scan":
        return meanings.get(node.get("Alias", ""))
    if node["Node Type"] == "Bitmap Index Scan":
        return _property_index(graph, node)
    relation = node.get("Relation Name")
    if relation is None:
        return None
    name = graph.meaning(relation)
    # EXPLAIN numbers the aliases of partitions and of a UNION's branches.
    variable = meanings.get(re.sub(r"(_\d+)+$", "", node.get("Alias", "")), "()")[1:-1]
    if f"ontoshell.{relation}" in graph.types.values():
        return _relationships(graph, node, f"[{variable}:{quote_name(name or '')}]")
    if name is None and relation != unqualified(graph.nodes):
        return None
    return _nodes(graph, node, name, f" ({variable})" if variable else "")


def _nodes(graph: Graph, node: RawPlan, label: str | None, variable: str) -> str:
    if index := _property_index(graph, node):
        return index + variable
    if "id" in _looked_up_columns(node):
        return f"look up {'node' if label is None else f':{quote_name(label)}'}{variable}"
    return f"scan {'all nodes' if label is None else f':{quote_name(label)}'}{variable}"


def _relationships(graph: Graph, node: RawPlan, bracket: str) -> str:
    if index := _property_index(graph, node):
        return f"{index} -{bracket}->"
    columns = _looked_up_columns(node)
    if "id" in columns:
        return f"look up -{bracket}->"
    if columns == {"dst"}:
        return f"expand <-{bracket}-"
    verb = "scan" if not columns else "expand" if len(columns) == 1 else "check"
    return f"{verb} -{bracket}->"


def _looked_up_columns(node: RawPlan) -> set[str]:
    """In a condition, only the scanned table's own columns go without an alias."""
    return set(re.findall(r"(?<![.\w'])(src|dst|id)(?= = |\))", _index_condition(node)))


def _index_condition(node: RawPlan) -> str:
    return str(node.get("Index Cond") or node.get("Recheck Cond") or "")


def _property_index(graph: Graph, node: RawPlan) -> str | None:
    """The user's index that a scan reads, itself or through the bitmap below it."""
    used = node.get("Index Name")
    if used is None:
        bitmaps = [child for child in node.get("Plans", ()) if child["Node Type"].startswith("Bitmap")]
        return next(filter(None, (_property_index(graph, child) for child in bitmaps)), None)
    for index in graph.indexes:
        if used in (index.relation, f"{index.relation}_text"):
            keys = ", ".join(map(quote_name, index.properties))
            return f"index on {quote_name(index.label)}.{keys if len(index.properties) == 1 else f'({keys})'}"
    # An index that was only tried out is in no catalogue.
    key = re.search(r"props -> '((?:[^']|'')*)'", _index_condition(node))
    label = graph.meaning(node.get("Relation Name", ""))
    if key is None:
        return None
    name = quote_name(key[1].replace("''", "'"))
    return f"index on {quote_name(label)}.{name}" if label else f"index on {name}"
