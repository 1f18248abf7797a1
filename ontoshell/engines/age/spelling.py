"""Cypher that AGE has, but reads in another spelling. Most of these refusals carry that as their fix."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ontoshell.cypher import facts, lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import literal
from ontoshell.engines.age.build import Build
from ontoshell.model.errors import Unsupported
from ontoshell.model.findings import Edit, Fix, Span

_OLD_KEYWORDS = frozenset(
    """all analyze and as asc ascending by call case coalesce contains create delete desc descending detach
    distinct else end ends exists explain false in is limit match merge not null optional or order remove
    return set skip starts then true union unwind verbose when where with xor yield""".split()  # noqa: SIM905
)
_KEYWORDS = _OLD_KEYWORDS | {"any", "count", "none", "on", "operator", "reduce", "single"}
_NEVER_ALIASES = ("end", "null", "true", "false")
_ODD_ESCAPE = re.compile(r"""\\(?:[\\bfnrt"'uU]|(.))""", re.DOTALL)
_MAY_BE_RESPELT = re.compile(r"!=|\\|0o|\d_|\$[\d`]|\bOFFSET\b|\bNODETACH\b", re.IGNORECASE)
_SYNONYMS = {"!=": "<>", "OFFSET": "SKIP", "NODETACH": ""}

# AGE's own additions, at which our parser stops.
_CAST = re.compile(r"::\s*\w+")
_OPERATOR = re.compile(r"@>|<@|#>>?|->>?|\?[|&]?")


def misspellings(text: str, statement: s.Statement, build: Build) -> Iterator[Unsupported]:
    nodes = list(facts.skim(statement))
    yield from _keywords_as_names(text, nodes, build)
    for node in nodes:
        match node:
            case s.Unary("+", operand):
                yield _respelt("a + before a value", node.span, f"({text[slice(*operand.span)]})")
            case s.RelationshipPattern(direction="both") if (hop := text[slice(*node.span)])[:1] == "<":
                yield _respelt("a hop with two arrowheads", node.span, hop[1:-1])
    if _MAY_BE_RESPELT.search(text):
        yield from _tokens(text, nodes)


def own_syntax(text: str, at: int) -> Unsupported | None:
    """For a syntax error at this place: whether the text is AGE's own addition to Cypher there."""
    tokens = (start for _, _, start, _ in lexer.scan(text) if at - 3 <= start <= at)
    for start in tokens:
        if found := _CAST.match(text, start):
            message = f"ontoshell can't check AGE's cast {found[0]}. Use toInteger(), toFloat() or their kin."
            return Unsupported(message, Span(*found.span()))
        if (found := _OPERATOR.match(text, start)) and found.end() > at and text[start - 1] not in "-]":
            message = f"ontoshell can't check AGE's operator {found[0]}. Use n.key, keys(n) or IN."
            return Unsupported(message, Span(*found.span()))
    return None


def _respelt(what: str, span: Span, spelling: str) -> Unsupported:
    title = f"Write {spelling}" if 0 < len(spelling) < 30 else "Respell it" if spelling else "Leave it out"
    fix = Fix(title, (Edit(span, spelling),))
    return Unsupported(f"AGE does not support {what}. {title}.", span, kind="Unsupported", fix=fix)


def _tokens(text: str, nodes: list[s.Node]) -> Iterator[Unsupported]:
    projections = (node for node in nodes if isinstance(node, s.Projection))
    skips = {each.skip.span.start for each in projections if each.skip}
    deletes = {node.span.start for node in nodes if isinstance(node, s.Delete)}
    for (kind, word, start, end), following in pairwise(lexer.scan(text)):
        span = Span(start, end)
        if word.upper() in _SYNONYMS and (kind == "!=" or following[2] in skips or start in deletes):
            yield _respelt(word, span, _SYNONYMS[word.upper()])
        elif kind in ("integer", "float") and ("_" in word or word.startswith("0o")):
            yield _respelt(
                f"the number {word}", span, str(int(word, 0)) if kind == "integer" else word.replace("_", "")
            )
        elif kind == "string" and (odd := next(filter(None, _ODD_ESCAPE.findall(word)), None)):
            yield _respelt(f"the escape \\{odd}", span, literal(lexer.decode_string(word, span)))
        elif kind == "parameter" and (word[1] == "`" or word[1].isdigit()):
            yield Unsupported(f"AGE does not support the parameter {word}. Give it a plain name.", span)


def _keywords_as_names(text: str, nodes: list[s.Node], build: Build) -> Iterator[Unsupported]:
    """Backticks help on 1.8.0, which also takes most keywords as the name of a column."""
    is_old = build.has_old_grammar
    keywords = _OLD_KEYWORDS if is_old else _KEYWORDS
    aliases = {id(node.alias) for node in nodes if isinstance(node, s.ReturnItem)}
    aliases |= {id(node.variable) for node in nodes if isinstance(node, s.Unwind)}
    places: dict[tuple[str, str], list[Span]] = {}
    for node in nodes:
        if isinstance(node, s.Variable) and node.name.lower() in keywords:
            if is_old or id(node) not in aliases or node.name.lower() in _NEVER_ALIASES:
                places.setdefault(("variable", node.name), []).append(_bare(text, node))
        elif isinstance(node, s.Property) and node.key.lower() in keywords:
            places.setdefault(("key", node.key), []).append(node.key_span)
    for (noun, name), spans in places.items():
        spans = [each for each in dict.fromkeys(spans) if is_old or text[each.start] != "`"]
        message = f"{name} is a keyword on AGE {build.version}, which does not support it as a {noun} here."
        if spans and is_old:
            remedy = "Rename it." if noun == "variable" else f"Read it with ['{name}'], and set it with +=."
            yield Unsupported(f"{message} {remedy}", spans[0], kind="Unsupported")
        elif spans:
            fix = Fix("Put it in backticks", tuple(Edit(each, f"`{name}`") for each in spans))
            yield Unsupported(f"{message} Put it in backticks.", spans[0], kind="Unsupported", fix=fix)


def _bare(text: str, variable: s.Variable) -> Span:
    """Without its parentheses."""
    tokens = lexer.scan(text, variable.span.start)
    return next(Span(start, end) for kind, _, start, end in tokens if kind != "(")
