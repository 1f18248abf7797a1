"""The variables at the end of a statement still being typed, which is finished with blanks and resolved."""

from collections.abc import Callable
from typing import TypeVar

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding, Mention
from ontoshell.cypher.outline import Element, Variables
from ontoshell.cypher.parsing.statements import StatementParser
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import blank_prefix
from ontoshell.model.errors import StatementError

_T = TypeVar("_T")


class _FinishingParser(StatementParser):
    """Once the text has ended, whatever is expected is taken to be there, with an empty name."""

    def __init__(self, text: str) -> None:
        self.first_blank: s.Variable | None = None
        self.indexed: Variables = {}  # the variable of an index or constraint
        super().__init__(text, errors=[])

    def expect(self, key: str, expected: str = "") -> None:
        if self.key != "end":
            super().expect(key, expected)

    def identifier(self, expected: str) -> str:
        return "" if self.key == "end" else super().identifier(expected)

    def listed(self, item: Callable[[], _T], closer: str) -> tuple[_T, ...]:
        items = () if self.key == closer else self.separated(item)
        self.expect(closer)
        return items

    def follows_in_bracket(self, wanted: str, position: int) -> bool:
        is_open = wanted == "|" and super().follows_in_bracket("end", position)
        return is_open or super().follows_in_bracket(wanted, position)

    def _atom(self) -> s.Expression:
        if self.key != "end":
            return super()._atom()
        blank = s.Variable("", span=self.here)
        self.first_blank = self.first_blank or blank
        return blank

    def _subject(self, kind: str = "") -> tuple[str, tuple[s.Name, ...], bool]:
        variable, labels, on_relationships = super()._subject(kind)
        self.indexed[variable] = Element(is_node=not on_relationships, names=[each.name for each in labels])
        return variable, labels, on_relationships


def variables_at_end(text: str) -> Variables:
    """Each with what is known of it, if it is a node or a relationship."""
    try:
        parser = _FinishingParser(blank_prefix(text)[1])
    except StatementError:
        return {}
    try:
        statement = parser.statement()
    except StatementError:
        return parser.indexed
    if isinstance(statement, s.Show) and statement.yields:
        return {item.name: None for item in statement.yields.items if item.name}
    if not isinstance(statement, s.Query):
        return parser.indexed
    resolved = resolve(statement, foreign=True)
    mentions = sorted(resolved.mentions.values(), key=lambda mention: mention.variable.span)
    labels = {mention.binding: mention.labels for mention in mentions}
    hops = {
        id(node): hop
        for path in s.walk(statement)
        if isinstance(path, s.PathPattern)
        for hop, node in zip(path.relationships, path.nodes[1:], strict=True)
    }
    return {
        name: _element(binding, labels.get(binding, binding.labels), hops.get(id(binding.origin.declared_by)))
        for name, binding in _last_scope(resolved, mentions, parser.first_blank).items()
        if name and name not in s.CSV_PLACE
    }


def _last_scope(resolved: Resolved, mentions: list[Mention], blank: s.Variable | None) -> dict[str, Binding]:
    if blank and id(blank) in resolved.mentions:
        return dict(resolved.scope_at(blank))
    clauses = [
        node
        for node in s.walk(resolved.statement)
        if id(node) in resolved.scopes and isinstance(node, s.Clause)
    ]
    last = max(reversed(clauses), key=lambda clause: clause.span.end)
    if mentions and mentions[-1].variable.span.start >= last.span.start:
        return mentions[-1].seen_from.visible()
    return dict(resolved.scope_after(last))


def _element(
    binding: Binding, names: tuple[str, ...], reached_by: s.RelationshipPattern | None
) -> Element | None:
    if binding.type not in (types.NODE, types.RELATIONSHIP):
        return None
    hop = None
    if reached_by:
        hop = Element(is_node=False, names=reached_by.type_names, leftward=reached_by.direction == "left")
        hop.rightward = reached_by.direction == "right"
    return Element(is_node=binding.type == types.NODE, names=names, beside=hop)
