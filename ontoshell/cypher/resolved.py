"""The resolved query: a syntax tree, with what each of its names means. `semantics.resolve` makes one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count

from ontoshell.cypher import facts, types
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding, Mention, Snapshot
from ontoshell.cypher.pattern_graph import PatternGraph, PatternOwner, build_graph
from ontoshell.cypher.types import Type
from ontoshell.model.errors import StatementError


class Resolved:
    """Nodes are looked up by identity, so they must come from `statement`, or from one of its pattern graphs.

    After rewriting a tree, resolve it again.
    """

    def __init__(self, statement: s.Statement) -> None:
        self.statement = statement
        self.columns: tuple[str, ...] = ()
        self.errors: list[StatementError] = []
        # The resolver fills these in, by each node's id.
        self.types: dict[int, Type] = {}
        self.mentions: dict[int, Mention] = {}
        self.scopes: dict[int, tuple[Snapshot, Snapshot]] = {}
        self.outputs: dict[int, dict[str, Binding]] = {}
        self._graphs: dict[int, PatternGraph] = {}

    def binding_of(self, expression: s.Node | None) -> Binding | None:
        """Of a use or a declaration. None for an undefined variable, and for what is no variable."""
        mention = self.mentions.get(id(expression))
        return mention.binding if mention else None

    def labels_of(self, expression: s.Node | None) -> tuple[str, ...]:
        """Like `Binding.labels`, with what later clauses have matched, set or removed by this place."""
        mention = self.mentions.get(id(expression))
        return mention.labels if mention else ()

    def type_of(self, expression: s.Expression) -> Type:
        if isinstance(expression, s.Literal):
            return types.OF_LITERAL[type(expression.value)]
        binding = self.binding_of(expression)
        return binding.type if binding else self.types.get(id(expression), types.ANY)

    def mentions_of(self, binding: Binding) -> list[s.Variable]:
        """Its declaration and every use, in the order of the text. A `*` mentions nothing."""
        return self._mentions_by_binding.get(binding, [])

    def bindings_in(self, root: s.Node) -> set[Binding]:
        """Every variable that is mentioned in it, also those that it declares."""
        return {binding for node in facts.skim(root) if (binding := self.binding_of(node))}

    def free_bindings(self, root: s.Node) -> set[Binding]:
        """The variables that it takes from outside."""
        inside = {id(node) for node in facts.skim(root)}
        return {binding for binding in self.bindings_in(root) if id(binding.declared_by) not in inside}

    def scope_before(self, clause: s.Clause | PatternOwner) -> Mapping[str, Binding]:
        """Also of a pattern in an expression."""
        return self.scopes[id(clause)][0].visible()

    def scope_after(self, clause: s.Clause | PatternOwner) -> Mapping[str, Binding]:
        return self.scopes[id(clause)][1].visible()

    def scope_at(self, variable: s.Variable) -> Mapping[str, Binding]:
        return self.mentions[id(variable)].seen_from.visible()

    def columns_of(self, owner: s.With | s.Return | s.Query) -> Mapping[str, Binding]:
        """In order, with `*` spelled out. A query may be a subquery."""
        return self.outputs[id(owner)]

    def graph_of(self, owner: PatternOwner) -> PatternGraph:
        if id(owner) not in self._graphs:
            self._graphs[id(owner)] = build_graph(self, owner)
        return self._graphs[id(owner)]

    def graphs(self) -> Iterator[PatternGraph]:
        """Of every pattern in the statement, at any depth."""
        owners = (node for node in facts.skim(self.statement) if isinstance(node, PatternOwner))
        return (self.graph_of(owner) for owner in owners if id(owner) in self.scopes)

    def anonymous(self, element: s.Node, kind: Type, labels: tuple[str, ...], *, nullable: bool) -> Binding:
        """A binding for an element that has no variable."""
        return Binding(next(self._unused_names), kind, element, nullable, labels, anonymous=True)

    def new_use(self, binding: Binding, labels: tuple[str, ...], seen_from: Snapshot) -> s.Variable:
        """A use that the text only implies, such as the `n` of `n.k = 1` for `(n {k: 1})`."""
        variable = s.Variable(binding.name)
        self.mentions[id(variable)] = Mention(variable, binding, labels, seen_from)
        return variable

    @cached_property
    def _unused_names(self) -> Iterator[str]:
        taken = {mention.variable.name for mention in self.mentions.values()}
        return (name for number in count(1) if (name := f"unnamed {number}") not in taken)

    @cached_property
    def _mentions_by_binding(self) -> dict[Binding | None, list[s.Variable]]:
        found: dict[Binding | None, dict[int, s.Variable]] = {}
        for node in facts.skim(self.statement):
            if isinstance(node, s.Variable):
                found.setdefault(self.binding_of(node), {})[id(node)] = node
        return {binding: sorted(each.values(), key=lambda use: use.span) for binding, each in found.items()}
