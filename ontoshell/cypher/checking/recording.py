"""What the resolver writes down as it goes: faults, declarations, uses, and the labels that are certain."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding, Mention, Scope
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.types import Type
from ontoshell.model.errors import CypherSyntaxError, StatementError, Unsupported
from ontoshell.model.findings import Fix, Span
from ontoshell.model.spelling import suggestion

_MOST_ERRORS = 50


class Recorder:
    def __init__(self, resolved: Resolved) -> None:
        self.resolved = resolved
        self.dropped: set[str] = set()  # names that a WITH has left behind, to explain their absence
        self._labels: dict[Binding, tuple[str, ...]] = {}  # of every binding so far, in the order declared
        self._learnt: list[tuple[Binding, str]] = []
        self._ages: dict[Binding, int] = {}

    def report(self, error: StatementError) -> None:
        """Resolving goes on after a fault. One place gets one message."""
        errors = self.resolved.errors
        if len(errors) < _MOST_ERRORS and all(earlier.span != error.span for earlier in errors):
            errors.append(error)

    def fault(self, message: str, span: Span, kind: str, fix: Fix | None = None) -> None:
        self.report(CypherSyntaxError(message, span, kind=kind, fix=fix))

    def introduce(self, binding: Binding, scope: Scope, variable: s.Variable | None = None) -> Binding:
        scope.own[binding.name] = binding
        self._labels.setdefault(binding, binding.labels)
        self._ages.setdefault(binding, len(self._ages))
        if variable is not None:
            self.mention(variable, binding, scope)
        return binding

    def local(self, variable: s.Variable, kind: Type, owner: s.Node, scope: Scope) -> Binding:
        """Declare a variable that may hide another of its name."""
        return self.introduce(Binding(variable.name, kind, owner), scope, variable)

    def declare(
        self,
        variable: s.Variable | None,
        kind: Type,
        owner: s.Node,
        scope: Scope,
        *,
        nullable: bool = True,
        remedy: str = "Choose another name.",
    ) -> None:
        if variable is None:
            return
        if known := scope.find(variable.name):
            self.already_bound(variable.name, variable.span, remedy)
            self.mention(variable, known, scope)
        else:
            self.introduce(Binding(variable.name, kind, owner, nullable), scope, variable)

    def already_bound(self, name: str, span: Span, remedy: str) -> None:
        self.fault(
            f"The variable {quote_name(name)} is already bound. {remedy}", span, "VariableAlreadyBound"
        )

    def mention(self, variable: s.Variable, binding: Binding | None, scope: Scope) -> None:
        labels = self.labels(binding) if binding else ()
        self.resolved.mentions[id(variable)] = Mention(variable, binding, labels, scope.snapshot())

    def use(self, variable: s.Variable, scope: Scope) -> Binding | None:
        found = scope.find(variable.name)
        self.mention(variable, found, scope)
        if found is None and variable.name in s.CSV_PLACE:
            alias = "line" if variable.name == s.LINE_NUMBER else "file"
            message = (
                f"{variable.name} is known from LOAD CSV to the next WITH, and not inside CALL {{ }}. "
                f"Pass it on: WITH row, {variable.name} AS {alias}."
            )
            self.report(Unsupported(message, variable.span, kind="Unsupported"))
        elif found is None and len(self.resolved.errors) < _MOST_ERRORS:
            remedy = suggestion(variable.name, scope.visible())
            if variable.name in self.dropped:
                remedy = " It was not passed on by WITH, RETURN or CALL."
            message = f"The variable {quote_name(variable.name)} is not defined.{remedy}"
            self.fault(message, variable.span, "UndefinedVariable")
        return found

    def labels(self, binding: Binding) -> tuple[str, ...]:
        return self._labels.get(binding, binding.labels)

    def learn(self, binding: Binding, labels: Iterable[str]) -> None:
        for label in labels:
            if label not in self.labels(binding):
                self._labels[binding] = (*self.labels(binding), label)
                self._learnt.append((binding, label))

    def unlearn(self, labels: Iterable[str] | None) -> None:
        """A REMOVE may reach a node under any of its names. None stands for labels that are computed."""
        removed = None if labels is None else set(labels)
        for binding, known in self._labels.items():
            if known and binding.type.may_be("NODE"):
                self._labels[binding] = tuple(each for each in known if removed and each not in removed)

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """What is learnt here about older variables holds only here, as in OPTIONAL MATCH."""
        start, age = len(self._learnt), len(self._ages)
        yield
        for binding, label in self._learnt[start:]:
            if self._ages.get(binding, 0) < age:
                self._labels[binding] = tuple(each for each in self._labels[binding] if each != label)
