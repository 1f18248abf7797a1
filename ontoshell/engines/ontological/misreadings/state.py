"""What the rules share as they go through one statement: its scope, and the findings so far."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.ontological.catalogue import Catalogue, StoredType
from ontoshell.engines.ontological.misreadings.evidence import Evidence
from ontoshell.engines.ontological.misreadings.nulls import present_if
from ontoshell.engines.ontological.shapes import (
    ELEMENT,
    FLOAT,
    LIST,
    NULL,
    NUMBER,
    REPORTED,
    UNKNOWN,
    Form,
    Shape,
    of_values,
)
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.model.values import Parameters

Element = s.NodePattern | s.RelationshipPattern

_MOST_FINDINGS_OF_A_CODE = 5


class RowSource(NamedTuple):
    """A node, hop or UNWIND of the reading part: each can multiply the rows."""

    name: str | None
    shape: Shape
    equal_to: dict[str, Shape]  # a node's properties that the pattern fixes
    follows: str | None = None  # the relationship that leaves this node no choice
    unwinds: str | None = None  # the variable of an UNWIND

    @property
    def rows(self) -> int | None:
        """How many an UNWIND gives, where that is known."""
        parts = [self.shape, *(self.shape.fields or {}).values()]
        return max(len(part.values or ()) for part in parts) or None

    @property
    def constants(self) -> list[tuple[str, str | int]]:
        known = (
            (key, shape.values[0])
            for key, shape in self.equal_to.items()
            if len(shape.values or ()) == 1 and shape.values
        )
        return [(key, value) for key, value in known if isinstance(value, str | int)]


class Review:
    def __init__(
        self, text: str, catalogue: Catalogue, parameters: Parameters, evidence: Evidence, *, write: bool
    ) -> None:
        self.text = text
        self.catalogue = catalogue  # grows with what the statement declares
        self.parameters = parameters
        self.evidence = evidence
        self.write = write
        self.clauses: tuple[s.Clause, ...] = ()
        self.scope: dict[str, Shape] = {}
        self.present: frozenset[s.Expression] = frozenset()  # what can't be null at this point
        self.sources: list[RowSource] = []
        self.rebuilt: set[int] = set()  # the ids of the path expressions that the decoder rebuilds
        self.findings: list[Finding] = []
        self._stored = catalogue
        self._counts: Counter[tuple[str, Severity]] = Counter()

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
        if probe is None or self.evidence.has_fault(probe):
            self._add(code, Severity.WARNING if self.write or sure else Severity.HINT, place, message, fix)

    def hint(self, code: str, place: s.Node | Span, message: str, fix: Fix | None = None) -> None:
        self._add(code, Severity.HINT, place, message, fix)

    def unproven(self, node: s.Node) -> None:
        if self.write:
            self.report(
                "misread-unproven", node, f"Ontological is not known to run {self.quote(node)} as written."
            )

    def _add(
        self, code: str, severity: Severity, place: s.Node | Span, message: str, fix: Fix | None
    ) -> None:
        finding = Finding(code, severity, message, place.span if isinstance(place, s.Node) else place, fix)
        if self._counts[code, severity] < _MOST_FINDINGS_OF_A_CODE and finding not in self.findings:
            self._counts[code, severity] += 1
            self.findings.append(finding)

    def source(self, node: s.Node) -> str:
        return self.text[node.span.start : node.span.end]

    def quote(self, node: s.Node) -> str:
        """The node's text, short enough for a sentence."""
        text = " ".join(self.text[node.span.start : min(node.span.end, node.span.start + 200)].split())
        return text if len(text) <= 60 else text[:59] + "…"

    def wrapped(self, node: s.Node, function: str) -> Fix:
        return replacing(node, f"{function}({self.source(node)})", f"Wrap it in {function}()")

    @contextmanager
    def assuming(self, present: frozenset[s.Expression], **variables: Shape) -> Iterator[None]:
        before = self.present, self.scope
        self.present = self.present | present
        if variables:
            self.scope = {**self.scope, **variables}
            self.present = frozenset(p for p in self.present if variable_names(p).isdisjoint(variables))
        yield
        self.present, self.scope = before

    def results(
        self, case: s.Case, test: Callable[[s.Expression], object], value: Callable[[s.Expression], Shape]
    ) -> list[Shape]:
        """Goes through the branches, each with what the conditions so far have shown to be present."""
        results = []
        with self.assuming(frozenset()):
            for branch in case.branches:
                test(branch.condition)
                condition = None if case.subject else branch.condition
                with self.assuming(present_if(condition, True)):
                    results.append(value(branch.result))
                self.present |= present_if(condition, False)
            return [*results, value(case.default) if case.default else NULL]

    def entries(self, element: Element) -> tuple[s.MapEntry, ...]:
        """Of a node's or a hop's map. No other filter in a pattern is proven."""
        for part in (element.where, element.properties):
            if part and not isinstance(part, s.MapLiteral):
                self.unproven(part)
        return element.properties.entries if isinstance(element.properties, s.MapLiteral) else ()

    def variable(self, variable: s.Variable) -> Shape:
        if variable.name not in self.scope:
            if self.write:
                message = f"{variable.name} is not defined. Ontological would take it as null."
                self.report("misread-invalid", variable, message)
            return UNKNOWN
        return self.narrowed(variable, self.scope[variable.name])

    def narrowed(self, node: s.Expression, shape: Shape) -> Shape:
        """Not null, if a test on the way here has shown that."""
        is_present = shape.nullable and self.present and node in self.present
        return shape._replace(nullable=False) if is_present else shape

    def may_miss(self, node: s.Expression, shape: Shape) -> bool:
        """Habits such as `n.visits + 1` and `n.name <> 'x'` are right where every element has the property.

        That can take a whole scan, so it is only asked for a write.
        """
        match node:
            case s.Property(s.Variable(name), key) if self.write and shape.nullable:
                element = self.scope.get(name, UNKNOWN)
                if element.kinds & ELEMENT and not element.nullable and shape.form is not Form.NATIVE:
                    tables = self.tables(element)
                    fixed = [pair for each in self.sources if each.name == name for pair in each.constants]
                    return self.evidence.lacks(tables, key) and (
                        not fixed or self.evidence.lacks_where(tables, key, *fixed[0])
                    )
        return shape.nullable

    def is_single(self, source: RowSource) -> bool:
        """Whether it gives one row at most, as a node does that is found by a value which no other has."""
        tables = self.tables(source.shape)
        return any(not self.evidence.repeats(tables, key, value) for key, value in source.constants)

    def parameter(self, parameter: s.Parameter, form: Form) -> Shape:
        if parameter.name in self.parameters:
            return of_values([self.parameters[parameter.name]], form)
        if self.write:
            message = f"${parameter.name} has no value. Ontological would take it as null."
            self.report("misread-invalid", parameter, message)
        return REPORTED

    def tables(self, element: Shape) -> list[StoredType]:
        """As they are before the statement runs."""
        return self._stored.with_tables(element.types)

    def stored(self, element: Shape, key: str) -> Shape:
        """A property of a node or relationship."""
        columns = [self.catalogue.columns(name).get(key) for name in element.types]
        kinds = frozenset(column.kind for column in columns if column)
        form = Form.TYPED if kinds and element.label else Form.TEXT
        if not kinds and self.evidence.holds_lists(self.tables(element), key, thorough=self.write):
            kinds = LIST
        required = bool(columns) and all(column and column.required for column in columns)
        # A stored 2.0 reaches a write as 2.
        return Shape(
            kinds, element.nullable or not required, form, arrives=NUMBER if kinds == FLOAT else None
        )


def replacing(place: s.Node | Span, text: str, title: str) -> Fix:
    return Fix(title, (Edit(place.span if isinstance(place, s.Node) else place, text),))
