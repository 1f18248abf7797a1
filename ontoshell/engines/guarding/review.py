"""The state of one statement's review, and the loop that takes an extension's rules through its clauses."""

from collections import Counter
from collections.abc import Callable
from typing import TypeAlias, assert_never

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.resolved import Resolved
from ontoshell.model.findings import Finding, Fix, Severity, Span

Element: TypeAlias = s.NodePattern | s.RelationshipPattern
Update: TypeAlias = s.Create | s.Merge | s.Set | s.Remove | s.Delete

_MOST_FINDINGS_OF_A_CODE = 5


class Review:
    """`has_fault` says whether the server's build has a fault that only some builds have."""

    def __init__(self, engine: str, text: str, resolved: Resolved, has_fault: Callable[[str], bool]) -> None:
        self.engine = engine
        self.text = text
        self.resolved = resolved
        self.write = is_write(resolved.statement)
        self.clauses: tuple[s.Clause, ...] = ()  # of the branch under review
        self._has_fault = has_fault
        self._findings: list[Finding] = []
        self._counts: Counter[tuple[str, Severity]] = Counter()

    @property
    def findings(self) -> list[Finding]:
        return sorted(self._findings, key=lambda finding: finding.span or ())

    def report(
        self,
        code: str,
        place: s.Node | Span,
        message: str,
        fix: Fix | None = None,
        *,
        sure: bool = False,
        probe: str | None = None,
    ) -> None:
        """Any doubt holds a write back. A read is held only if it is `sure` to be wrong."""
        if probe is None or self._has_fault(probe):
            self._add(code, Severity.WARNING if self.write or sure else Severity.HINT, place, message, fix)

    def hint(self, code: str, place: s.Node | Span, message: str, fix: Fix | None = None) -> None:
        self._add(code, Severity.HINT, place, message, fix)

    def unproven(self, node: s.Node) -> None:
        """It lies outside the shape of write that the extension is known to run faithfully."""
        if self.write:
            message = f"{self.engine} is not known to run {self.quote(node)} as written."
            self.report("misread-unproven", node, message)

    def entries(self, element: Element) -> tuple[s.MapEntry, ...]:
        """Of a node's or a hop's map. No other filter in a pattern is proven."""
        for part in (element.where, element.properties):
            if part and not isinstance(part, s.MapLiteral):
                self.unproven(part)
        return element.properties.entries if isinstance(element.properties, s.MapLiteral) else ()

    def source(self, node: s.Node) -> str:
        return self.text[node.span.start : node.span.end]

    def quote(self, node: s.Node) -> str:
        """The node's text, short enough for a sentence."""
        text = " ".join(self.text[node.span.start : min(node.span.end, node.span.start + 200)].split())
        return text if len(text) <= 60 else text[:59] + "…"

    def _add(
        self, code: str, severity: Severity, place: s.Node | Span, message: str, fix: Fix | None
    ) -> None:
        finding = Finding(code, severity, message, place.span if isinstance(place, s.Node) else place, fix)
        if self._counts[code, severity] < _MOST_FINDINGS_OF_A_CODE and finding not in self._findings:
            self._counts[code, severity] += 1
            self._findings.append(finding)


class ClauseRules:
    """An extension's rules for one branch of a query. A clause with no rule holds a write as unproven."""

    def __init__(self, review: Review, query: s.SingleQuery) -> None:
        self._unproven = review.unproven
        self.query = query
        self.index = 0  # of the clause under review
        review.clauses = query.clauses

    @property
    def later(self) -> tuple[s.Clause, ...]:
        return self.query.clauses[self.index + 1 :]

    def apply(self) -> None:
        for index, each in enumerate(self.query.clauses):
            self.index = index
            match clause := s.exhaustive(each):
                case s.Match():
                    self.on_match(clause)
                case s.Unwind():
                    self.on_unwind(clause)
                case s.With():
                    self.on_with(clause)
                case s.Return():
                    self.on_return(clause)
                case s.CallProcedure():
                    self.on_procedure(clause)
                case s.Create() | s.Merge() | s.Set() | s.Remove() | s.Delete():
                    self.on_update(clause)
                case s.Finish() | s.Foreach() | s.LoadCsv() | s.CallSubquery():
                    self._unproven(clause)
                case _:
                    assert_never(clause)

    def on_match(self, clause: s.Match) -> None:
        self._unproven(clause)

    def on_unwind(self, clause: s.Unwind) -> None:
        self._unproven(clause)

    def on_with(self, clause: s.With) -> None:
        self._unproven(clause)

    def on_return(self, clause: s.Return) -> None:
        self._unproven(clause)

    def on_procedure(self, clause: s.CallProcedure) -> None:
        self._unproven(clause)

    def on_update(self, clause: Update) -> None:
        self._unproven(clause)
