"""Which property's value is being typed at the cursor, so that completion can offer its common values."""

from typing import NamedTuple

from ontoshell.cypher import lexer
from ontoshell.cypher.outline import Outline
from ontoshell.cypher.scripts import Splitter
from ontoshell.cypher.unfinished import variables_at_end
from ontoshell.model.findings import Span

_LONGEST_STATEMENT = 50_000


class WantedValue(NamedTuple):
    owner: str  # a label or a relationship type
    of_node: bool
    key: str
    typed: Span  # the start of the value, if any


def wanted_value(text: str, offset: int) -> WantedValue | None:
    """After `n.key =` or `n.key <>`, and after `key:` in a pattern."""
    splitter = Splitter()
    splitter.feed(text[:offset])
    if offset - splitter.offset > _LONGEST_STATEMENT:
        return None
    tokens = list(lexer.scan(text[:offset], splitter.offset))[:-1]
    typed = Span(offset, offset)
    if tokens and tokens[-1][3] == offset and tokens[-1][0] in ("unclosed", "integer", "float", "name"):
        typed = Span(tokens.pop()[2], offset)
    if len(tokens) < 4 or tokens[-2][0] not in lexer.NAMES or text[tokens[-1][3] : typed.start].strip():
        return None
    variable, before, key, sign = tokens[-4:]
    outline, element = Outline(tokens, variables_at_end(text[splitter.offset : typed.start])), None
    if sign[0] in ("=", "<>") and before[0] == ".":
        element = outline.variables.get(lexer.unquote(variable[1]))
    elif sign[0] == ":" and before[0] in ("{", ",") and outline.inner.role == "properties":
        element = outline.inner.element
    if element is None or not element.names:
        return None
    return WantedValue(element.names[0], element.is_node, lexer.unquote(key[1]), typed)
