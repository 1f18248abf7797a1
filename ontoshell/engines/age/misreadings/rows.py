"""Whether the rows that reach a write all differ in some respect, which decides if it can meet itself."""

from collections.abc import Sequence

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.engines.age.misreadings.state import Review


class Rows:
    """`keys` are the variables and expressions that together tell any two rows apart."""

    def __init__(self, review: Review, clauses: Sequence[s.Clause]) -> None:
        self._review = review
        self._keys: set[Binding | s.Expression | None] = set()  # None is one that nothing can name
        self._found_by: dict[Binding, list[s.Expression]] = {}
        for clause in clauses:
            self._add(clause)

    @property
    def is_single(self) -> bool:
        return not self._keys

    def differ_in(self, expressions: Sequence[s.Expression]) -> bool:
        """Whether no two rows have the same values for all of these."""
        review = self._review
        covered: set[Binding | s.Expression | None] = set(expressions)
        pending = list(expressions)
        while pending:
            expression = pending.pop()
            if binding := review.resolved.binding_of(expression):
                if binding not in covered:
                    pending += self._found_by.get(binding, ())
                covered.add(binding)
            if not isinstance(expression, s.Variable) or isinstance(
                binding and binding.declared_by, s.Unwind
            ):
                values = review.constants(expression) or []
                if len(set(map(repr, values))) == len(values) > 0:
                    covered |= review.resolved.free_bindings(expression)
                elif binding:
                    covered.discard(binding)
        return self._keys <= covered

    def _add(self, clause: s.Clause) -> None:
        review, resolved = self._review, self._review.resolved
        if isinstance(clause, s.Unwind):
            lists = review.constants(clause.source)
            if not (lists and len(lists) == 1 and isinstance(lists[0], list) and len(lists[0]) < 2):
                self._keys.add(resolved.binding_of(clause.variable) if lists and len(lists) == 1 else None)
        elif isinstance(clause, s.Match):
            self._add_match(clause)
        elif isinstance(clause, s.With) and self._keys:
            projection = clause.projection
            if projection.limit == s.Literal(1):
                self._keys = set()
            elif projection.distinct or facts.contains_aggregate(projection):
                computed = {item.name for item in projection.items if facts.contains_aggregate(item)}
                columns = resolved.columns_of(clause)
                self._keys = {s.Variable(name) for name in columns if name not in computed}

    def _add_match(self, clause: s.Match) -> None:
        graph = self._review.resolved.graph_of(clause)
        joined = {end.binding for edge in graph.edges for end in (edge.left, edge.right)}
        for edge in graph.edges:
            is_plain = not edge.syntax.length and edge.syntax.direction != "both"
            self._keys.add(edge.binding if is_plain else None)
        for binding, node in graph.nodes.items():
            equal = {
                test.left.key: test.right
                for test in (condition.expression for condition in graph.conditions)
                if isinstance(test, s.Binary) and test.operator == "=" and isinstance(test.left, s.Property)
                if self._review.resolved.binding_of(test.left.subject) is binding
            }
            self._found_by.setdefault(binding, []).extend(equal.values())
            if not (node.bound or binding in joined or self._is_one(node.labels, equal)):
                self._keys.add(binding)

    def _is_one(self, labels: tuple[str, ...], equal: dict[str, s.Expression]) -> bool:
        """By a constraint, or because the data has only one such node now."""
        review = self._review
        label = review.evidence.catalogue.labels.get(labels[0]) if labels else None
        if label is None or not equal:
            return False
        if any(index.unique and equal.keys() >= set(index.properties) for index in label.indexes):
            return True
        known = {key: review.constants(value) or [] for key, value in equal.items()}
        fixed = {key: values[0] for key, values in known.items() if len(values) == 1}
        return bool(fixed) and not review.evidence.has_several(label, fixed)
