"""The outline of a write that the extension runs faithfully: leading MATCH and UNWIND, then writing clauses,
then a plain RETURN.
"""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import contains_aggregate, is_aggregate
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.guarding.outline import (
    changes_nothing,
    drops_a_name_used_later,
    has_modifiers,
    only_passes_on,
    reading_part,
)
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.misreadings import fixes
from ontoshell.engines.ontological.misreadings.expressions import read
from ontoshell.engines.ontological.misreadings.patterns import node_shape
from ontoshell.engines.ontological.misreadings.projections import as_column, repeated_names, shapes_before
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.misreadings.writes import Writer
from ontoshell.engines.ontological.shapes import FLOAT, INTEGER, LIST, NUMBER, Shape
from ontoshell.model.findings import Fix, Span


def check_outline(review: Review, clauses: tuple[s.Clause, ...]) -> None:
    count = len(reading_part(clauses))
    _leading(review, clauses[:count], clauses[count:])
    for index, clause in enumerate(clauses[count:], count):
        before, later = clauses[index - 1] if index else None, clauses[index + 1 :]
        if isinstance(before, s.Return):
            message = (
                "Nothing may follow RETURN. Ontological runs this for every matched row, whatever RETURN "
                "says."
            )
            review.report("misread-invalid", clause, message)
        match clause:
            # The extension drops no variable, so a dropped name that comes back still means the old thing.
            case s.With() if not changes_nothing(clause, later) or drops_a_name_used_later(
                review.resolved, clause, later
            ):
                message = (
                    "In a write Ontological passes over WITH: its filter, order, limit and new names do "
                    "nothing, so every matched row is written."
                )
                review.report(
                    "misread-skipped-clause",
                    clause,
                    message,
                    _in_leading_part(review, before, clause) if index == count else None,
                )
            case s.Match() | s.Unwind():
                word = "MATCH" if isinstance(clause, s.Match) else "UNWIND"
                message = (
                    f"Ontological passes over {word} after WITH or a write, so it neither filters nor binds."
                )
                fix = _without_with(before) if index == count + 1 else None
                review.report("misread-skipped-clause", clause, message, fix)
            case s.CallProcedure():
                message = "In a write Ontological passes over CALL, so what it yields is null."
                review.report("misread-skipped-clause", clause, message)


def _leading(review: Review, leading: tuple[s.Clause, ...], rest: tuple[s.Clause, ...]) -> None:
    matches = [clause for clause in leading if isinstance(clause, s.Match)]
    if matches and not any(map(review.resolved.bindings_in, leading)):
        message = "Ontological doesn't run a MATCH that names no variable, and writes exactly once."
        fix = rewrites.naming(review, matches[0].patterns[0].nodes[0], "Name the first node")
        review.report("misread-unnamed-match", matches[0], message, fix)
    if not matches or not any(isinstance(clause, s.Create) for clause in rest):
        return
    for pattern in (pattern for clause in matches for pattern in clause.patterns):
        for start, hop, end in zip(pattern.nodes, pattern.relationships, pattern.nodes[1:], strict=False):
            ends = [set(node_shape(review, node.label_names).types) for node in (start, end)]
            if hop.direction == "both" and ends[0] & ends[1]:
                message = "With no direction Ontological matches a relationship from a node to itself twice."
                review.report("misread-relationship", hop, f"{message} The CREATE would then run twice.")


def _in_leading_part(review: Review, before: s.Clause | None, clause: s.With) -> Fix | None:
    if only_passes_on(s.With(clause.projection)):
        return rewrites.with_as_where(review, before, clause)
    return None if clause.where or has_modifiers(clause.projection) else fixes.with_as_unwind(review, clause)


def _without_with(before: s.Clause | None) -> Fix | None:
    if isinstance(before, s.With) and only_passes_on(before):
        return replacing(before, "", "Drop the WITH")
    return None


def give_after_write(writer: Writer, clause: s.Return) -> dict[str, Shape]:
    review, projection = writer.review, clause.projection
    writer.clause = clause
    repeated_names(review, projection)
    aggregated = [item for item in projection.items if contains_aggregate(item.expression)]
    if has_modifiers(projection) and not (
        _keeps_the_first_row(review, projection)
        and (len(aggregated) == len(projection.items) > 0 or all(map(review.is_single, review.sources)))
    ):
        message = (
            "After a write Ontological ignores DISTINCT, ORDER BY, SKIP and LIMIT. Read in a second "
            "statement."
        )
        review.report("misread-return", clause, message)
    if aggregated and (projection.star or len(aggregated) < len(projection.items)):
        message = "After a write Ontological doesn't group: it gives one row. Read in a second statement."
        review.report("misread-return", clause, message)
    shapes = {i.name: as_column(i.expression, _column(writer, i.expression)) for i in projection.items}
    if projection.star:
        star = review.text.find("*", *clause.span)
        message = (
            "After a write Ontological gives null for *. ontoshell names the variables; other clients won't."
        )
        review.hint("misread-column", Span(star, star + 1), message)
        for name, shape in shapes_before(review, clause).items():
            variable = s.Variable(name, span=Span(star, star + 1))
            shapes.setdefault(name, writer.values.value(variable) if shape.types else shape)
    return shapes


def _keeps_the_first_row(review: Review, projection: s.Projection) -> bool:
    limits = read(review, projection.limit).values if projection.limit else (1,)
    return not projection.skip and isinstance(limit := (limits or (0,))[0], int) and limit >= 1


def _column(writer: Writer, node: s.Expression) -> Shape:
    if not contains_aggregate(node):
        return writer.values.value(node)
    match node:
        case s.CountStar():
            return Shape(INTEGER, False)
        case s.FunctionCall("count", (s.Variable(),), False):
            return Shape(INTEGER, False)
        case s.FunctionCall(name, (argument,), False) if is_aggregate(node) and not contains_aggregate(
            argument
        ):
            shape = writer.values.value(argument)
            if name in ("count", "collect"):
                return Shape(INTEGER, False) if name == "count" else Shape(LIST, False, item=shape)
            if name in ("sum", "avg", "min", "max") and shape.kinds <= NUMBER:
                return Shape(FLOAT if name == "avg" else shape.kinds, arrives=FLOAT)
    message = (
        f"After a write Ontological gets {writer.review.quote(node)} wrong. Read it in a second statement."
    )
    writer.review.report("misread-return", node, message)
    return Shape()
