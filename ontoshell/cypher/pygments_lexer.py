"""Our highlighting, for libraries that take a Pygments lexer."""

from collections.abc import Iterator

from pygments import token
from pygments.lexer import Lexer

from ontoshell.cypher.highlighting import highlight_line

TOKENS = {
    "keyword": token.Keyword,
    "function": token.Name.Function,
    "label": token.Name.Label,
    "property": token.Name.Attribute,
    "variable": token.Name.Variable,
    "parameter": token.Name.Variable.Global,
    "string": token.String,
    "number": token.Number,
    "constant": token.Keyword.Constant,
    "comment": token.Comment,
    "operator": token.Operator,
    "punctuation": token.Punctuation,
    "command": token.Name.Builtin,
}


class CypherLexer(Lexer):
    name = "Cypher"

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, token._TokenType, str]]:
        state, offset, done = "", 0, 0
        for line in text.split("\n"):
            spans, state = highlight_line(line, state)
            for start, end, style in spans:
                if offset + start > done:
                    yield done, token.Text, text[done : offset + start]
                yield offset + start, TOKENS[style], line[start:end]
                done = offset + end
            offset += len(line) + 1
        if done < len(text):
            yield done, token.Text, text[done:]
