"""The findings about size: too many rows, too slow or costly, a product, an exploding path, a large write."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ontoshell.cypher import syntax as s
from ontoshell.model.assessment import Thresholds
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.tuning.figures import about, counted, listed, over, time_range
from ontoshell.tuning.rewrites import limit_fix, source

if TYPE_CHECKING:
    from ontoshell.tuning.estimation.effects import Effect, Effects
    from ontoshell.tuning.estimation.sample import Traversal
    from ontoshell.tuning.rules.products import Product

USUAL_SECONDS = 10
_SMALL_PRODUCT = 10_000
_SUGGESTED_LIMIT = 1000
_SUGGESTED_DEPTH = 5
_DEEPEST_TRIED = 30
_NAMES_SHOWN = 3


def _severity(holds: bool) -> Severity:
    return Severity.WARNING if holds else Severity.HINT


def suggested_limit(query: s.Query | None, thresholds: Thresholds) -> Fix | None:
    return limit_fix(query, min(_SUGGESTED_LIMIT, thresholds.rows // len(query.parts))) if query else None


def row_findings(
    query: s.Query | None, rows: float, thresholds: Thresholds, *, holds: bool = True
) -> Iterator[Finding]:
    last = query.parts[-1].clauses[-1] if query else None
    span, fix = last.span if last else None, suggested_limit(query, thresholds)
    if rows > thresholds.rows:
        message = f"About {counted(rows, 'row')} would come back, {over(rows, thresholds.rows)}."
        yield Finding("too-many-rows", _severity(holds), f"{message} Add a filter or a LIMIT.", span, fix)
    elif rows > thresholds.rows_without_limit and isinstance(last, s.Return) and not last.projection.limit:
        message = f"About {counted(rows, 'row')} will come back, and there is no LIMIT."
        yield Finding("no-limit", Severity.HINT, message, span, fix)


def cost_findings(
    cost: float, sampled: float, span: Span | None, thresholds: Thresholds
) -> Iterator[Finding]:
    """`sampled` is the cost of the work that a sample shows. It can lift the hold, and never raises it."""
    if cost > thresholds.cost:
        message = f"The planner's cost is about {about(cost)}, {over(cost, thresholds.cost)}."
        if holds := sampled > thresholds.cost:
            message += " The plan's hot spot shows where it goes."
        else:
            message += f" But a sample shows far less work, worth about {about(sampled)}."
        yield Finding("too-costly", _severity(holds), message, span)


def time_findings(
    seconds: tuple[float, float],
    rows: float,
    span: Span | None,
    fix: Fix | None,
    thresholds: Thresholds,
    *,
    in_script: bool,
) -> Iterator[Finding]:
    """`rows` are the most that any stage has. A script is held only by a limit that its user has set."""
    limit = USUAL_SECONDS if thresholds.seconds is None else thresholds.seconds
    if math.sqrt(math.prod(seconds)) > limit:
        message = (
            f"This would take {time_range(seconds)}, likely over the limit of {limit:g} s, as it goes "
            f"through about {counted(rows, 'row')}. Start from fewer nodes, or filter earlier."
        )
        yield Finding(
            "too-slow", _severity(thresholds.seconds is not None or not in_script), message, span, fix
        )


def is_large(product: Product, thresholds: Thresholds) -> bool:
    return product.has_whole_labels or product.rows > min(_SMALL_PRODUCT, thresholds.rows)


def product_finding(product: Product, *, holds: bool, with_figures: bool) -> Finding:
    parts = [_part_names(part.names) for part in product.parts]
    size = f", about {counted(product.rows, 'row')}" if with_figures else ""
    message = (
        f"{listed(parts)} are not connected, so every combination of them is made: a cartesian product"
        f"{size}. Join them by a relationship or an equality."
    )
    return Finding("cartesian-product", _severity(holds), message, product.parts[1].span)


def _part_names(names: list[str]) -> str:
    names = [name for name in dict.fromkeys(names) if not name.startswith("(")] or names[:1]
    if names[0].startswith("("):
        return names[0]
    return f"({', '.join(names[:_NAMES_SHOWN])}{', …' if names[_NAMES_SHOWN:] else ''})"


def path_findings(
    text: str, traversals: Sequence[Traversal], most: float, thresholds: Thresholds, *, holds: bool
) -> Iterator[Finding]:
    """A fix keeps the paths under `most`, which allows for what the rest of the statement makes of them."""
    for traversal in traversals:
        if traversal.paths > thresholds.rows:
            remedy = (
                "The plan walks it from its other end, so write the filtered node first."
                if traversal.from_wrong_end
                else "Lower its upper bound, or start from fewer nodes."
            )
            message = (
                f"{source(text, traversal.syntax)} would walk about {counted(traversal.paths, 'path')}, "
                f"{over(traversal.paths, thresholds.rows)}. {remedy}"
            )
            fix = depth_fix(traversal, min(most, thresholds.rows))
            yield Finding("exploding-path", _severity(holds), message, traversal.syntax.span, fix)


def depth_fix(traversal: Traversal, most: float, deepest: int = _DEEPEST_TRIED) -> Fix | None:
    bounds = traversal.bounds
    depths = range(min(deepest, len(traversal.levels)), max(1, bounds.minimum) - 1, -1)
    depth = next((depth for depth in depths if traversal.paths_up_to(depth) <= most), None)
    is_lower = depth is not None and depth < (bounds.maximum or math.inf) and not traversal.shortest
    return _stop_at(bounds, depth) if depth and is_lower else None


def _stop_at(bounds: s.Length, depth: int) -> Fix:
    written = f"{{{bounds.minimum},{depth}}}" if bounds.is_quantifier else f"*{bounds.minimum}..{depth}"
    return Fix(f"Stop at {counted(depth, 'hop')}, which can change the answer", (Edit(bounds.span, written),))


def unbounded_findings(text: str, query: s.Query) -> Iterator[Finding]:
    for path in (node for node in s.walk(query) if isinstance(node, s.PathPattern)):
        for hop in () if path.shortest or path.selector else path.relationships:
            if hop.length and hop.length.maximum is None:
                message = (
                    f"{source(text, hop)} has no upper bound, so it asks for paths as deep as the graph goes."
                )
                fix = _stop_at(hop.length, hop.length.minimum + _SUGGESTED_DEPTH - 1)
                yield Finding("unbounded-path", Severity.HINT, message, hop.span, fix)


def write_findings(effects: Effects, thresholds: Thresholds) -> Iterator[Finding]:
    yield from _over("large-change", effects.of("deleted", "changed"), thresholds.changed, "existing")
    yield from _over("large-create", effects.of("created", "merged"), thresholds.created, "new")


def _over(code: str, effects: list[Effect], limit: int, which: str) -> Iterator[Finding]:
    if (total := round(sum(effect.count for effect in effects))) > limit:
        what = listed([effect.words for effect in effects])
        message = f"{what[0].upper()}{what[1:]}: {over(total, limit)} {which} elements in one write."
        yield Finding(code, Severity.WARNING, message, effects[0].span, figure=total)
