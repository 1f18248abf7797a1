"""A plan's nodes in Cypher: a table's name tells the label or type, and its alias the variable."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ontoshell.cypher.text import quote_name
from ontoshell.engines.builtin.storage.layout import Graph, column_name, unqualified
from ontoshell.engines.compiled_plans import derived_step, variable_of
from ontoshell.model.plans import PlanStep, RawPlan, StepKind

_PROPERTY = re.compile(r"props (?:->>?|\?) '((?:[^']|'')*)'|'(?:[^']|'')*'|\b(p\d+\w*)\b(?!\.)")


def describe(graph: Graph, meanings: Mapping[str, str], node: RawPlan) -> PlanStep | None:
    if node["Node Type"] == "Bitmap Index Scan":
        return _index_step(graph, node)
    relation = node.get("Relation Name")
    if relation is None:
        return derived_step(meanings, node)
    name = graph.meaning(relation)
    variable, variables = variable_of(meanings, node)
    if f"ontoshell.{relation}" in graph.types.values():
        step = _relationships(graph, node, f"[{variable}:{quote_name(name or '')}]")
        step = replace(step, labels=(), types=(name or "",))
    elif name is not None or relation == unqualified(graph.nodes):
        step = _nodes(graph, node, name, f" ({variable})" if variable else "")
        step = replace(step, labels=() if name is None else (name,))
    else:
        return None
    return replace(step, variables=variables, filter=_keys(graph, node.get("Filter", "")))


def _nodes(graph: Graph, node: RawPlan, label: str | None, variable: str) -> PlanStep:
    if index := _index_step(graph, node):
        return replace(index, title=index.title + variable)
    shown = None if label is None else f":{quote_name(label)}"
    if "id" in _looked_up_columns(node):
        return PlanStep(StepKind.LOOKUP, f"look up {shown or 'node'}{variable}")
    return PlanStep(StepKind.SCAN, f"scan {shown or 'all nodes'}{variable}")


def _relationships(graph: Graph, node: RawPlan, bracket: str) -> PlanStep:
    if index := _index_step(graph, node):
        return replace(index, title=f"{index.title} -{bracket}->")
    columns = _looked_up_columns(node)
    if "id" in columns:
        return PlanStep(StepKind.LOOKUP, f"look up -{bracket}->")
    if columns == {"dst"}:
        return PlanStep(StepKind.EXPAND, f"expand <-{bracket}-")
    kind = StepKind.SCAN if not columns else StepKind.EXPAND if len(columns) == 1 else StepKind.CHECK
    return PlanStep(kind, f"{kind} -{bracket}->")


def _keys(graph: Graph, condition: str) -> tuple[str, ...]:
    """The properties that it reads, from `props` or from their columns."""
    mentions = _PROPERTY.findall(condition)
    tables = graph.facts.typed.values() if any(name for _, name in mentions) else ()
    columns = {column_name(each): each.key for typed in tables for each in typed}
    found = (key.replace("''", "'") or columns.get(name) for key, name in mentions)
    return tuple(dict.fromkeys(filter(None, found)))


def _looked_up_columns(node: RawPlan) -> set[str]:
    """In a condition, only the scanned table's own columns go without an alias."""
    return set(re.findall(r"(?<![.\w'])(src|dst|id)(?= = |\))", _index_condition(node)))


def _index_condition(node: RawPlan) -> str:
    return str(node.get("Index Cond") or node.get("Recheck Cond") or "")


def _index_step(graph: Graph, node: RawPlan) -> PlanStep | None:
    """The user's index that a scan reads, itself or through the bitmap below it."""
    used = node.get("Index Name")
    if used is None:
        bitmaps = [child for child in node.get("Plans", ()) if child["Node Type"].startswith("Bitmap")]
        return next(filter(None, (_index_step(graph, child) for child in bitmaps)), None)
    index = next((each for each in graph.indexes if used.split("_")[0] == f"i{each.id}"), None)
    # An index that was only tried out is in no catalogue.
    keys = tuple(index.properties) if index else _keys(graph, _index_condition(node))
    if not keys or (not index and _looked_up_columns(node)):
        return None
    label = index.label if index else graph.meaning(node.get("Relation Name", ""))
    shown = quote_name(keys[0]) if len(keys) == 1 else f"({', '.join(map(quote_name, keys))})"
    title = f"index on {f'{quote_name(label)}.' if label else ''}{shown}"
    # With no condition it is read from its start, for its order or because it is smaller than the table.
    return PlanStep(StepKind.INDEX, title if _index_condition(node) else f"scan {title}", keys=keys)
