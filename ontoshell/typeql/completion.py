"""Completion in TypeQL: the query's own variables, the graph's types and the language's words."""

import re

from ontoshell.cypher.completion import Completions, Suggestion
from ontoshell.model.findings import Span
from ontoshell.model.languages import Language
from ontoshell.model.schema import Schema
from ontoshell.typeql import lexer
from ontoshell.typeql.scripts import ScriptSplitter

_BEFORE_A_TYPE = frozenset({"isa", "isa!", "sub", "sub!", "has", "owns", "plays", "."})
_COMMAND = re.compile(r"\s*:")


def complete(text: str, offset: int, schema: Schema | None) -> Completions | None:
    """None on the line of a colon command, which is completed as in Cypher."""
    if _COMMAND.match(text, text.rfind("\n", 0, offset) + 1, offset):
        return None
    splitter = ScriptSplitter(Language.TYPEQL, switches=False)
    splitter.feed(text[:offset])
    tokens = list(lexer.scan(text[:offset], splitter.offset))
    typed = Span(offset, offset)
    if tokens and tokens[-1].end == offset and tokens[-1].kind != "sign":
        last = tokens.pop()
        if last.kind not in ("name", "variable"):
            return Completions(typed)
        typed = Span(last.start, offset)
    offered = [Suggestion(label.name, "label") for label in (schema or Schema()).labels]
    if not tokens or tokens[-1].text not in _BEFORE_A_TYPE:
        offered = [
            *(Suggestion(token.text, "variable") for token in tokens if token.kind == "variable"),
            *(Suggestion(word, "keyword") for word in sorted(lexer.KEYWORDS | lexer.VALUE_TYPES)),
            *(Suggestion(word, "function") for word in sorted(lexer.FUNCTIONS)),
            *offered,
        ]
    start = text[typed.start : offset]
    return Completions(typed, tuple(item for item in dict.fromkeys(offered) if item.text.startswith(start)))
