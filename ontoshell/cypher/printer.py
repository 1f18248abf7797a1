"""Syntax trees back to Cypher, and edits to a statement's text that are built from nodes."""

from collections.abc import Mapping

from ontoshell.cypher import syntax as s
from ontoshell.cypher.nodes import NOWHERE
from ontoshell.cypher.printing.expressions import ATOM, precedence
from ontoshell.cypher.printing.statements import StatementPrinter
from ontoshell.model.findings import Edit


def to_cypher(node: s.Node, verbatim: Mapping[int, str] | None = None) -> str:
    """On one line, but for comments. Parsing it gives an equal tree."""
    printer = StatementPrinter(verbatim)
    match node:
        case s.Expression():
            return printer.expression(node)
        case s.Clause():
            return printer.clause(node)
        case s.SingleQuery(clauses):
            return printer.clauses(clauses)
        case s.PathPattern():
            return printer.path(node)
        case s.NodePattern():
            return printer.node(node)
        case s.RelationshipPattern():
            return printer.hop(node)
        case s.Projection():
            return printer.projection(node)
        case s.ReturnItem():
            return printer.item(node)
        case s.MapEntry():
            return printer.entry(node)
    if isinstance(node, s.LabelTerm):
        return printer.label(node)
    if isinstance(node, s.SetItem | s.RemoveProperty | s.RemoveLabels):
        return printer.change(node)
    if isinstance(node, s.Statement):
        return printer.statement(node)
    raise TypeError(f"A {type(node).__name__} is only printed with what holds it.")


def replacing(text: str, old: s.Node, new: s.Node, *more: s.Node) -> Edit:
    """An edit that puts `new` where `old` stands in `text`, with `more` clauses or items after it.

    Parts of `old` that `new` holds keep their spelling and comments. An expression gets parentheses if it
    holds together less tightly than the old one.
    """
    reused = {id(part) for each in (new, *more) for part in s.walk(each)}
    verbatim = {
        id(part): text[part.span.start : part.span.end]
        for part in s.walk(old, lambda part: id(part) not in reused or not _stands_alone(text, part))
        if id(part) in reused and _stands_alone(text, part)
    }
    separator = " " if isinstance(new, s.Clause) else ", "
    printed = separator.join(to_cypher(each, verbatim) for each in (new, *more))
    if isinstance(old, s.Expression) and isinstance(new, s.Expression):
        is_looser = precedence(new) < (ATOM if old.parentheses else precedence(old))
        printed = f"({printed})" if is_looser and not new.parentheses else printed
    joins_left = text[: old.span.start][-1:].isalnum() and printed[:1].isalnum()
    joins_right = text[old.span.end :][:1].isalnum() and printed[-1:].isalnum()
    return Edit(old.span, " " * joins_left + printed + " " * joins_right)


def _stands_alone(text: str, part: s.Node) -> bool:
    """Whether its span holds all of it, unlike the `.name` of `n {.name}` or the test of `WHEN > 1`."""
    start, end = part.span
    is_short_match = isinstance(part, s.Match) and not text[start:end].upper().startswith(
        ("MATCH", "OPTIONAL")
    )
    inside = all(start <= child.span.start and child.span.end <= end for child in s.children(part))
    return part.span != NOWHERE and start < end and inside and not is_short_match
