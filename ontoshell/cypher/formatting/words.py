"""A statement's tokens, each with the node that it belongs to, and spelled as the style guide has it."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.statements import StatementParser
from ontoshell.cypher.text import blank_prefix
from ontoshell.cypher.vocabulary import vocabulary

_COMMENT = re.compile(lexer.COMMENT, re.DOTALL)
_CALLS = (s.FunctionCall, s.CountStar, s.Quantifier, s.Reduce, s.PatternPredicate, s.Variable)
_NOT_IN_CAPITALS = {"SHORTESTPATH": "shortestPath", "ALLSHORTESTPATHS": "allShortestPaths"}


class LeadingComment(NamedTuple):
    text: str
    line_ends: int  # between it and what came before


@dataclass(slots=True)
class Word:
    text: str
    key: str  # a keyword in capitals, a symbol, or else the token's kind
    start: int
    owner: s.Node  # the innermost node that it lies in
    comments: list[LeadingComment] = field(default_factory=list)
    line_ends: int = 0  # right before it
    opens: s.Clause | None = None  # the clause whose first word it is
    ends_arrow: bool = False  # it is the last of a relationship, with its quantifier


class _NameNoter(StatementParser):
    """Any name that the parser does not take as an identifier is a keyword."""

    def __init__(self, text: str) -> None:
        self.identifiers: set[int] = set()
        super().__init__(text)

    def identifier(self, expected: str) -> str:
        self.identifiers.add(self.start)
        return super().identifier(expected)


def read_words(text: str) -> tuple[s.Statement, list[Word]]:
    """The last word is of the kind "end", and holds the comments after the statement."""
    parser = _NameNoter(blank_prefix(text)[1])
    tree = parser.statement()
    tokens = list(lexer.scan(text))
    starts = [start for _, _, start, _ in tokens]
    nodes = list(s.walk(tree, lambda node: not _names_its_column(node)))
    owners: list[s.Node] = [tree] * len(tokens)
    for node in sorted(nodes, key=lambda node: node.span.start - node.span.end):
        first, last = (bisect_left(starts, position) for position in node.span)
        owners[first:last] = [node] * (last - first)
    clauses = {node.span.start: node for node in nodes if isinstance(node, s.Clause)}

    arrow_ends = {node.span.end for node in nodes if type(node) is s.RelationshipPattern}

    words: list[Word] = []
    done = 0
    for at, ((kind, token, start, end), owner) in enumerate(zip(tokens, owners, strict=True)):
        if start < done:
            continue
        word = Word(token, kind, start, owner, opens=clauses.get(start), ends_arrow=end in arrow_ends)
        if _names_its_column(owner):
            word.text, word.key, end = text[start : owner.span.end], "column", owner.span.end
        elif kind == "string" and token[0] == '"' and "'" not in token and "\\" not in token:
            word.text = f"'{token[1:-1]}'"
        elif kind == "name":
            _respell(word, is_identifier=start in parser.identifiers, following=tokens[at + 1][0])
        for comment in _COMMENT.finditer(text, done, start):
            word.comments.append(LeadingComment(comment[0].rstrip(), text.count("\n", done, comment.start())))
            done = comment.end()
        word.line_ends, done = text.count("\n", done, start), end
        words.append(word)
    return tree, words


def _names_its_column(node: s.Node) -> bool:
    return isinstance(node, s.ReturnItem) and node.alias is None


def _respell(word: Word, *, is_identifier: bool, following: str) -> None:
    owner, capitals = word.owner, word.text.upper()
    if isinstance(owner, s.Literal):
        word.text = word.text if isinstance(owner.value, float) else word.text.lower()
    elif isinstance(owner, s.SubqueryExpression) or not is_identifier:
        is_call = isinstance(owner, s.Root) and following == "(" and capitals in ("EXISTS", "LABELS", "TYPE")
        if is_call or capitals in _NOT_IN_CAPITALS:
            word.text = _NOT_IN_CAPITALS.get(capitals, capitals.lower())
        else:
            word.text = word.key = capitals
    elif following == "(" and isinstance(owner, _CALLS):
        is_dotted = isinstance(owner, s.FunctionCall) and "." in owner.name
        name = owner.name if isinstance(owner, s.FunctionCall) and is_dotted else word.text
        if known := vocabulary().signature(name):
            word.text = known.name.rpartition(".")[2]
