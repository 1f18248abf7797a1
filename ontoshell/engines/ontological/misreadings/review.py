"""One pass over a statement, which gives its findings and the shapes of its columns.

It is a pure function of the text, the catalogue and the parameters, apart from what it asks of `Evidence`.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.guarding.outline import changes_nothing
from ontoshell.engines.guarding.review import ClauseRules, Update
from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.engines.ontological.misreadings import patterns, projections, write_shape
from ontoshell.engines.ontological.misreadings.evidence import Evidence
from ontoshell.engines.ontological.misreadings.expressions import read, unpacked
from ontoshell.engines.ontological.misreadings.row_order import RowOrder
from ontoshell.engines.ontological.misreadings.schema_commands import check_schema_command
from ontoshell.engines.ontological.misreadings.state import Review, RowSource
from ontoshell.engines.ontological.misreadings.writes import Writer
from ontoshell.engines.ontological.paths import Paths
from ontoshell.engines.ontological.shapes import Form, Shape, either, through_sql
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.values import Parameters


class Reviewed(NamedTuple):
    findings: list[Finding]
    columns: Mapping[str, Shape]
    catalogue: Catalogue  # with what the statement declares


def review_statement(
    resolved: Resolved, text: str, catalogue: Catalogue, parameters: Parameters, evidence: Evidence
) -> Reviewed:
    review, statement = Review(text, resolved, catalogue, parameters, evidence), resolved.statement
    columns: dict[str, Shape] = {}
    if isinstance(statement, s.Query):
        _union(review, statement)
        branches = [_columns(review, part) for part in statement.parts]
        columns = {name: either([branch.get(name, Shape()) for branch in branches]) for name in branches[0]}
    else:
        check_schema_command(review, statement)
    return Reviewed(review.findings, columns, review.catalogue)


def _union(review: Review, query: s.Query) -> None:
    for first, second in list(pairwise(query.parts))[:1]:
        message = (
            "Ontological runs only the first branch of a UNION. Run each branch as a statement of its own."
        )
        place = Span(first.span.end, second.span.end)
        review.report("misread-union", place, message, sure=True, probe=None if review.write else "union")


def _columns(review: Review, query: s.SingleQuery) -> Mapping[str, Shape]:
    rules = _WriteRules(review, query) if review.write and is_write(query) else _ReadRules(review, query)
    rules.apply()
    return rules.columns


class _BranchRules(ClauseRules):
    def __init__(self, review: Review, query: s.SingleQuery) -> None:
        super().__init__(review, query)
        self.review = review
        self.columns: Mapping[str, Shape] = {}
        review.shapes, review.present, review.sources = {}, frozenset(), []
        if isinstance(query.clauses[-1], s.Return):
            review.rebuilt = {id(shown.expression) for shown in Paths(review.resolved, query).shown}

    def on_match(self, clause: s.Match) -> None:
        patterns.match(self.review, clause, opens=self.index == 0)

    def on_unwind(self, clause: s.Unwind) -> None:
        source = read(self.review, clause.source)
        if self.review.write and source.values is not None:
            source = source._replace(values=tuple(map(through_sql, source.values)))
        shape = unpacked(source)
        self.review.bind(clause.variable, shape)
        self.review.sources.append(RowSource(None, shape, {}, unwinds=clause.variable.name))

    def on_with(self, clause: s.With) -> None:
        projections.carry(self.review, clause)

    def on_procedure(self, clause: s.CallProcedure) -> None:
        for item in clause.yields or ():
            self.review.bind(item.variable, Shape(form=Form.NATIVE))


class _ReadRules(_BranchRules):
    def apply(self) -> None:
        projections.sorted_then_collected(self.review, self.query)
        super().apply()

    def on_return(self, clause: s.Return) -> None:
        self.columns = projections.give(self.review, self.query, clause)
        for later in self.later[:1]:
            message = "Nothing may follow RETURN. Ontological runs this first, and only the last RETURN."
            self.review.report("misread-invalid", later, message, sure=True)


class _WriteRules(_BranchRules):
    def __init__(self, review: Review, query: s.SingleQuery) -> None:
        super().__init__(review, query)
        self._writer = Writer(review, query.clauses[0])

    def apply(self) -> None:
        review = self.review
        write_shape.check_outline(review, self.query.clauses)
        super().apply()
        RowOrder(review, self._writer.accesses).check()
        review.evidence.expect_gaps(review.catalogue.with_tables(self._writer.types_with_gaps))

    def on_with(self, clause: s.With) -> None:
        if not changes_nothing(clause, self.later):
            super().on_with(clause)

    def on_update(self, clause: Update) -> None:
        self._writer.apply(clause)

    def on_return(self, clause: s.Return) -> None:
        self.columns = write_shape.give_after_write(self._writer, clause)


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
