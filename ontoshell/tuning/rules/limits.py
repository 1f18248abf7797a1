"""The findings about size: too many rows, too high a cost, a product, an exploding path, a large write."""

from collections.abc import Iterator, Sequence

from ontoshell.cypher import syntax as s
from ontoshell.model.assessment import Thresholds
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.tuning.estimation.calibration import COST_OF_A_ROW
from ontoshell.tuning.estimation.cardinality import Product
from ontoshell.tuning.estimation.context import Walk
from ontoshell.tuning.estimation.effects import Effect, Effects
from ontoshell.tuning.figures import about, counted, listed, over
from ontoshell.tuning.rewrites import limit_fix, source

_SUGGESTED_LIMIT = 1000
_SUGGESTED_DEPTH = 5
_DEEPEST_TRIED = 30
_NAMES_SHOWN = 3


def _warning(code: str, message: str, span: Span | None, fix: Fix | None = None) -> Finding:
    return Finding(code, Severity.WARNING, message, span, fix)


def row_findings(query: s.Query | None, rows: float, thresholds: Thresholds) -> Iterator[Finding]:
    last = query.parts[-1].clauses[-1] if query else None
    span = last.span if last else None
    fix = limit_fix(query, _SUGGESTED_LIMIT) if query else None
    if rows > thresholds.rows:
        message = f"About {counted(rows, 'row')} would come back, {over(rows, thresholds.rows)}."
        yield _warning("too-many-rows", f"{message} Add a filter or a LIMIT.", span, fix)
    elif rows > thresholds.rows_without_limit and isinstance(last, s.Return) and not last.projection.limit:
        message = f"About {counted(rows, 'row')} will come back, and there is no LIMIT."
        yield Finding("no-limit", Severity.HINT, message, span, fix)


def cost_findings(
    cost: float, span: Span | None, thresholds: Thresholds, *, is_fiction: bool, for_real_paths: float
) -> Iterator[Finding]:
    """`for_real_paths` is the cost without the paths that the planner expects and the graph doesn't have."""
    if cost <= thresholds.cost:
        return
    message = f"The planner's cost is about {about(cost)}, {over(cost, thresholds.cost)}."
    if is_fiction:
        message += " But it has no statistics, and takes this small graph for a large one."
        fix = Fix("Make them with :analyze", statement=":analyze")
        yield Finding("stale-statistics", Severity.HINT, message, span, fix)
    elif for_real_paths <= thresholds.cost:
        message += f" But it expects too many paths: the real ones cost about {about(for_real_paths)}."
        yield Finding("too-costly", Severity.HINT, message, span)
    else:
        yield _warning("too-costly", f"{message} The plan's hot spot shows where it goes.", span)


def gathering_findings(rows: float, span: Span | None, thresholds: Thresholds) -> Iterator[Finding]:
    """The planner can lose sight of how fixed hops multiply, and a count or a top ten hides it."""
    if rows * COST_OF_A_ROW > thresholds.cost:
        message = (
            f"About {counted(rows, 'row')} would be made before any comes back, far more than the planner's "
            "cost allows for. Start from fewer nodes, or put WITH DISTINCT between the hops."
        )
        yield _warning("too-costly", message, span)


def product_findings(products: Sequence[Product], *, with_figures: bool) -> Iterator[Finding]:
    for product in products:
        parts = [_part_names(part.names) for part in product.parts]
        size = f", about {counted(product.rows, 'row')}" if with_figures and product.rows else ""
        message = (
            f"{listed(parts)} are not connected, so every combination of them is made: a cartesian product"
            f"{size}. Join them by a relationship or an equality."
        )
        yield _warning("cartesian-product", message, product.parts[1].span)


def _part_names(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    if len(names) == 1 and names[0].startswith("("):
        return names[0]
    return f"({', '.join(names[:_NAMES_SHOWN])}{', …' if names[_NAMES_SHOWN:] else ''})"


def walk_findings(text: str, walks: Sequence[Walk], thresholds: Thresholds) -> Iterator[Finding]:
    for walk in walks:
        bounds = walk.bounds
        pattern, span = source(text, walk.relationship), walk.relationship.span
        if walk.paths > thresholds.rows:
            remedy = (
                "The plan walks it from its other end, so write the filtered node first."
                if walk.from_wrong_end
                else "Lower its upper bound, or start from fewer nodes."
            )
            message = (
                f"{pattern} would walk about {counted(walk.paths, 'path')}, "
                f"{over(walk.paths, thresholds.rows)}. {remedy}"
            )
            yield _warning("exploding-path", message, span, _depth_fix(walk, _DEEPEST_TRIED, thresholds))
        elif bounds.maximum is None and not walk.shortest:
            message = f"{pattern} has no upper bound, so it asks for paths as deep as the graph goes."
            fix = _depth_fix(walk, bounds.minimum + _SUGGESTED_DEPTH - 1, thresholds)
            yield Finding("unbounded-path", Severity.HINT, message, span, fix)


def _depth_fix(walk: Walk, deepest: int, thresholds: Thresholds) -> Fix | None:
    bounds = walk.bounds
    depths = range(min(deepest, bounds.maximum or deepest), max(1, bounds.minimum) - 1, -1)
    depth = next((depth for depth in depths if walk.paths_up_to(depth) <= thresholds.rows), None)
    if depth is None:
        return None
    written = f"{{{bounds.minimum},{depth}}}" if bounds.is_quantifier else f"*{bounds.minimum}..{depth}"
    return Fix(f"Stop at {counted(depth, 'hop')}", (Edit(bounds.span, written),))


def write_findings(effects: Effects, thresholds: Thresholds) -> Iterator[Finding]:
    yield from _over("large-change", effects.of("deleted", "changed"), thresholds.changed, "existing")
    yield from _over("large-create", effects.of("created", "merged"), thresholds.created, "new")


def _over(code: str, effects: list[Effect], limit: int, which: str) -> Iterator[Finding]:
    if (total := sum(effect.count for effect in effects)) > limit:
        what = listed([effect.words for effect in effects])
        message = f"{what[0].upper()}{what[1:]}: {over(total, limit)} {which} elements in one write."
        yield _warning(code, message, effects[0].span)
