"""What the rules share as they go through one statement: how the extension holds each variable."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.guarding.nulls import present_if
from ontoshell.engines.guarding.review import Review as BaseReview
from ontoshell.engines.ontological.catalogue import Catalogue, StoredType
from ontoshell.engines.ontological.misreadings.evidence import Evidence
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
from ontoshell.model.values import Parameters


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


class Review(BaseReview):
    def __init__(
        self, text: str, resolved: Resolved, catalogue: Catalogue, parameters: Parameters, evidence: Evidence
    ) -> None:
        super().__init__("Ontological", text, resolved, evidence.has_fault)
        self.catalogue = catalogue  # grows with what the statement declares
        self.parameters = parameters
        self.evidence = evidence
        self.shapes: dict[Binding, Shape] = {}  # of the variables declared so far
        self.present: frozenset[s.Expression] = frozenset()  # what can't be null at this point
        self.sources: list[RowSource] = []
        self.rebuilt: set[int] = set()  # the ids of the path expressions that the decoder rebuilds
        self.is_conditional = False  # inside a CASE or a comprehension, which only some of the rows reach
        self._stored = catalogue

    def bind(self, variable: s.Variable, shape: Shape) -> None:
        if binding := self.resolved.binding_of(variable):
            self.shapes[binding] = shape

    def is_bound(self, variable: s.Variable | None) -> bool:
        return self.resolved.binding_of(variable) in self.shapes

    def shape_of(self, variable: s.Variable) -> Shape | None:
        """Where Cypher means a new column, or nothing, the extension reads the last variable of that name."""
        if (binding := self.resolved.binding_of(variable)) and binding in self.shapes:
            return self.shapes[binding]
        return next((self.shapes[each] for each in reversed(self.shapes) if each.name == variable.name), None)

    def kinds_of(self, variable: s.Variable) -> frozenset[str]:
        return (self.shape_of(variable) or UNKNOWN).kinds

    @contextmanager
    def assuming(self, present: frozenset[s.Expression]) -> Iterator[None]:
        before = self.present
        self.present = before | present
        yield
        self.present = before

    @contextmanager
    def iterating(self, variable: s.Variable, item: Shape) -> Iterator[None]:
        """Inside a comprehension or a quantifier."""
        before = self.present, self.shapes, self.is_conditional
        self.is_conditional = True
        self.present = frozenset(each for each in self.present if variable.name not in variable_names(each))
        self.shapes = dict(self.shapes)
        self.bind(variable, item)
        yield
        self.present, self.shapes, self.is_conditional = before

    def results(
        self, case: s.Case, test: Callable[[s.Expression], object], value: Callable[[s.Expression], Shape]
    ) -> list[Shape]:
        """Goes through the branches, each with what the conditions so far have shown to be present."""
        results = []
        outer, self.is_conditional = self.is_conditional, True
        with self.assuming(frozenset()):
            for branch in case.branches:
                test(branch.condition)
                condition = None if case.subject else branch.condition
                with self.assuming(present_if(condition, True)):
                    results.append(value(branch.result))
                self.present |= present_if(condition, False)
            results.append(value(case.default) if case.default else NULL)
        self.is_conditional = outer
        return results

    def variable(self, variable: s.Variable) -> Shape:
        if (shape := self.shape_of(variable)) is None:
            if self.write:
                message = f"{variable.name} is not defined. Ontological would take it as null."
                self.report("misread-invalid", variable, message)
            return UNKNOWN
        return self.narrowed(variable, shape)

    def narrowed(self, node: s.Expression, shape: Shape) -> Shape:
        """Not null, if a test on the way here has shown that."""
        is_present = shape.nullable and self.present and node in self.present
        return shape._replace(nullable=False) if is_present else shape

    def may_miss(self, node: s.Expression, shape: Shape) -> bool:
        """Habits such as `n.visits + 1` and `n.name <> 'x'` are right where every element has the property.

        That can take a whole scan, so it is only asked for a write.
        """
        match node:
            case s.Property(s.Variable(name) as variable, key) if self.write and shape.nullable:
                element = self.shape_of(variable) or UNKNOWN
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
