"""One pass over a statement, which gives its findings and the shapes of its columns.

It is a pure function of the text, the catalogue and the parameters, apart from what it asks of `Evidence`.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.engines.ontological.misreadings import patterns, projections, write_shape
from ontoshell.engines.ontological.misreadings.evidence import Evidence
from ontoshell.engines.ontological.misreadings.expressions import read, unpacked
from ontoshell.engines.ontological.misreadings.row_order import RowOrder
from ontoshell.engines.ontological.misreadings.schema_commands import check_schema_command
from ontoshell.engines.ontological.misreadings.state import Review, RowSource
from ontoshell.engines.ontological.misreadings.writes import Writer
from ontoshell.engines.ontological.paths import Paths
from ontoshell.engines.ontological.shapes import Form, Shape, either
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.values import Parameters


class Reviewed(NamedTuple):
    findings: list[Finding]
    columns: Mapping[str, Shape]
    catalogue: Catalogue  # with what the statement declares


def review_statement(
    statement: s.Statement, text: str, catalogue: Catalogue, parameters: Parameters, evidence: Evidence
) -> Reviewed:
    review = Review(text, catalogue, parameters, evidence, write=is_write(statement))
    columns: dict[str, Shape] = {}
    if isinstance(statement, s.Query):
        _union(review, statement)
        branches = [_branch(review, part) for part in statement.parts]
        columns = {name: either([branch.get(name, Shape()) for branch in branches]) for name in branches[0]}
    else:
        check_schema_command(review, statement)
    return Reviewed(
        sorted(review.findings, key=lambda finding: finding.span or ()), columns, review.catalogue
    )


def _union(review: Review, query: s.Query) -> None:
    for first, second in list(pairwise(query.parts))[:1]:
        message = (
            "Ontological runs only the first branch of a UNION. Run each branch as a statement of its own."
        )
        place = Span(first.span.end, second.span.end)
        review.report("misread-union", place, message, sure=True, probe=None if review.write else "union")


def _branch(review: Review, query: s.SingleQuery) -> Mapping[str, Shape]:
    review.clauses, review.scope, review.present, review.sources = query.clauses, {}, frozenset(), []
    if isinstance(query.clauses[-1], s.Return):
        review.rebuilt = {id(shown.expression) for shown in Paths(query).shown}
    writer = Writer(review, query.clauses[0]) if review.write and is_write(query) else None
    if writer:
        write_shape.check_outline(review, query.clauses)
    else:
        projections.sorted_then_collected(review, query)
    columns: Mapping[str, Shape] = {}
    for index, clause in enumerate(query.clauses):
        match clause:
            case s.Match():
                patterns.match(review, clause, opens=index == 0)
            case s.Unwind(source, variable):
                review.scope[variable.name] = shape = unpacked(read(review, source))
                review.sources.append(RowSource(None, shape, {}, unwinds=variable.name))
            case s.With() if not (writer and write_shape.changes_nothing(clause, query.clauses[index + 1 :])):
                projections.carry(review, clause)
            case s.With():
                pass
            case s.CallProcedure(yields=yields):
                review.scope |= {item.variable.name: Shape(form=Form.NATIVE) for item in yields or ()}
            case s.Return() if writer:
                columns = write_shape.give_after_write(writer, clause)
            case s.Return(projection):
                columns = projections.give(review, query, projection)
                for later in query.clauses[index + 1 : index + 2]:
                    message = (
                        "Nothing may follow RETURN. Ontological runs this first, and only the last RETURN."
                    )
                    review.report("misread-invalid", later, message, sure=True)
            case s.Create() | s.Merge() | s.Set() | s.Remove() | s.Delete() if writer:
                writer.apply(clause)
            case _:
                review.unproven(clause)
    if writer:
        RowOrder(review, writer.accesses).check()
        review.evidence.expect_gaps(review.catalogue.with_tables(writer.types_with_gaps))
    return columns


def review_unreadable(text: str) -> list[Finding]:
    """Of text that the server accepts and our parser doesn't, only this much can be said."""
    return [
        Finding(
            "misread-invalid",
            Severity.WARNING,
            "This comment is never closed. Ontological ignores all that follows, and runs what comes before.",
            Span(start, end),
        )
        for kind, word, start, end in lexer.scan(text)
        if kind == "unclosed" and word.startswith("/*")
    ]
