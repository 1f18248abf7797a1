"""What to say about the word under the cursor."""

from collections.abc import Iterator
from contextlib import suppress

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.completion import complete
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import blank_prefix
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.model.schema import Schema


def hover_text(text: str, offset: int, schema: Schema | None, dialect: str = "") -> tuple[Span, str] | None:
    """`text` is one statement."""
    for kind, word, start, end in lexer.scan(text):
        if kind in lexer.NAMES and start <= offset < end:
            span = Span(start, end)
            meaning = next(_meanings(text, span, lexer.unquote(word), schema or Schema(), dialect), None)
            return (span, meaning) if meaning else None
    return None


def _meanings(text: str, span: Span, name: str, schema: Schema, dialect: str) -> Iterator[str]:
    """The most certain first."""
    with suppress(StatementError):
        resolved = resolve(parse(blank_prefix(text)[1]), foreign=True)
        for node in s.walk(resolved.statement):
            if isinstance(node, s.Variable) and node.span == span and (binding := resolved.binding_of(node)):
                labels = "".join(f" :{label}" for label in resolved.labels_of(node))
                yield f"{name}: {binding.type.kind}{labels}"
    typed, fitting = complete(text, span.end, schema, dialect=dialect)
    whole = text[typed.start : typed.end].replace("`", "")  # with its namespace
    for item in fitting:
        if item.text.replace("`", "") == whole and item.kind in ("label", "type", "property"):
            owner = {"label": schema.label(name), "type": schema.type(name)}.get(item.kind)
            properties = (
                f"\n.{each.name} {each.type}".rstrip() for each in (owner.properties if owner else ())
            )
            yield f"{item.kind} {name}: {item.detail}".rstrip(": ") + "".join(properties)
    if text[span.end :].lstrip().startswith("(") and (signature := vocabulary(dialect).signature(whole)):
        yield f"{signature.text}\n{signature.help}"
    if text[: span.start].rstrip()[-1:] not in (".", ":"):
        for phrase, summary in sorted(vocabulary().keywords.items(), key=lambda each: len(each[0])):
            if name.upper() in phrase.split():
                yield f"{phrase}\n{summary}"
