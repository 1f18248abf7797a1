"""A Pygments lexer over our tokenizer. The package registers it under the alias `ontoshell`."""

from collections.abc import Iterator

from pygments import token
from pygments.lexer import Lexer

from ontoshell.cypher.highlighting import highlight_line

_TOKENS = {
    "command": token.Name.Builtin,
    "comment": token.Comment,
    "constant": token.Keyword.Constant,
    "function": token.Name.Function,
    "keyword": token.Keyword,
    "label": token.Name.Label,
    "number": token.Number,
    "operator": token.Operator,
    "parameter": token.Name.Variable,
    "property": token.Name.Property,
    "punctuation": token.Punctuation,
    "string": token.String,
    "variable": token.Name,
}


class OntoshellLexer(Lexer):
    """Cypher, with ontoshell's colon commands. It claims no file name, so `*.cypher` keeps its lexer."""

    name = "ontoshell"
    aliases = ("ontoshell",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, token._TokenType, str]]:
        state, done, line_start = "", 0, 0
        for line in text.split("\n"):
            spans, state = highlight_line(line, state)
            for start, end, style in spans:
                start, end = line_start + start, line_start + end
                if done < start:
                    yield done, token.Whitespace, text[done:start]
                yield start, _TOKENS[style], text[start:end]
                done = end
            line_start += len(line) + 1
        if done < len(text):
            yield done, token.Whitespace, text[done:]
