"""A shorter plan: operators that only pass rows on are folded into a neighbour, with their cost and time."""

from collections.abc import Sequence
from dataclasses import replace

from ontoshell.model.plans import PlanNode, RawPlan

_SERVE_THEIR_PARENT = ("Hash", "Materialize", "Memoize")
_WRAPPERS = ("Subquery Scan", "Result", "Append")


def folded(node: PlanNode, raw: RawPlan) -> PlanNode:
    """`node` is that of `raw`, and its children are folded already."""
    kind, children = raw["Node Type"], list[PlanNode]()
    for child, below in zip(node.children, raw.get("Plans", ()), strict=True):
        is_bitmap = below["Node Type"] == "Bitmap Index Scan" and kind == "Bitmap Heap Scan"
        if is_bitmap or (below["Node Type"] in _SERVE_THEIR_PARENT and len(child.children) == 1):
            node = _absorbing(node, [child])
            children += child.children
        else:
            children.append(child)
    node = replace(node, children=tuple(children))
    has_filter = any(key.endswith("Filter") for key in raw)
    if kind in _WRAPPERS and len(children) == 1 and not has_filter and node.step is None:
        (child,) = children
        kept = replace(child, cost=node.cost, spans=child.spans or node.spans)
        kept = replace(kept, sampled_rows=child.sampled_rows or node.sampled_rows)
        if node.actuals and child.actuals:
            actuals = replace(child.actuals, total_ms=node.actuals.total_ms, pages=node.actuals.pages)
            kept = replace(kept, actuals=actuals)
        return _absorbing(kept, [node])
    if _is_one_step(kind, children):
        first = children[0]
        merged = replace(node, title=first.title, step=first.step, children=(), spans=first.spans)
        filters = dict.fromkeys(text for each in (*children, node) for text in each.filters)
        return _absorbing(replace(merged, filters=tuple(filters)), children)
    return node


def _is_one_step(kind: str, children: Sequence[PlanNode]) -> bool:
    """Whether they all read one element: its several tables or directions, or its adjacency lists."""
    if not children or any(child.children or child.step is None or not child.spans for child in children):
        return False
    if len({child.spans[0] for child in children}) > 1:
        return False
    return kind == "Nested Loop" or (kind == "Append" and len({child.title for child in children}) == 1)


def _absorbing(node: PlanNode, others: Sequence[PlanNode]) -> PlanNode:
    actuals = node.actuals
    if actuals:
        own_ms = actuals.own_ms + sum(other.actuals.own_ms for other in others if other.actuals)
        actuals = replace(actuals, own_ms=own_ms)
    notes = (note for other in others for note in other.details if not note.startswith("runs "))
    return replace(
        node,
        postgres=" + ".join(each.postgres for each in (node, *others)),
        share=node.share + sum(other.share for other in others),
        details=tuple(dict.fromkeys((*node.details, *notes))),
        actuals=actuals,
    )
