"""Giving a variable another name, without changing what the statement does or what its columns are called."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import blank_prefix, quote_name
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Edit, Fix, Span


def occurrences(text: str, offset: int) -> list[Span]:
    """Every place of the variable at the offset; none if there is no variable. Raises what `parse` raises."""
    resolved = _resolved(text)
    return [variable.span for variable in _mentions(resolved, offset)]


def rename_variable(text: str, offset: int, new_name: str) -> Fix:
    """`text` is one statement. Raises `StatementError` if the new name would change its meaning.

    A returned column keeps its name through an alias, unless the variable is that alias or `*` returns it.
    """
    resolved = _resolved(text)
    mentions = _mentions(resolved, offset)
    if not mentions:
        raise StatementError("There is no variable here to rename.", Span(offset, offset))
    if len(new_name) > 2 and new_name[0] == new_name[-1] == "`":
        new_name = new_name[1:-1].replace("``", "`")
    if not new_name:
        raise StatementError("A variable needs a name.")
    old, new = quote_name(mentions[0].name), quote_name(new_name)
    if old == new:
        return Fix(f"Rename {old} to {new}")
    fix = Fix(f"Rename {old} to {new}", _edits(resolved, mentions, new))
    try:
        renamed = _resolved(fix.apply(text))
    except StatementError:
        raise StatementError(f"{new} is a keyword where {old} stands. Choose another name.") from None
    if len(renamed.errors) > len(resolved.errors) or _sharing(renamed) != _sharing(resolved):
        raise StatementError(f"{new} already means something else where {old} is used. Choose another name.")
    return fix


def _resolved(text: str) -> Resolved:
    return resolve(parse(blank_prefix(text)[1]), foreign=True)


def _mentions(resolved: Resolved, offset: int) -> list[s.Variable]:
    variables = [node for node in s.walk(resolved.statement) if isinstance(node, s.Variable)]
    under = [
        each
        for each in variables
        if each.span.start <= offset <= each.span.end and each.name not in s.CSV_PLACE
    ]
    if not under or (binding := resolved.binding_of(under[-1])) is None:
        return []
    family = _namesakes(resolved, binding)
    found = {each.span: each for each in variables if resolved.binding_of(each) in family}
    return [found[span] for span in sorted(found)]


def _namesakes(resolved: Resolved, binding: Binding) -> set[Binding]:
    """Those that must share a name: a UNION's column in each branch, or a repeated element and its list."""
    outermost = (
        resolved.columns_of(resolved.statement).values() if isinstance(resolved.statement, s.Query) else ()
    )
    ties = [
        {each, *each.sources}
        for columns in resolved.outputs.values()
        for each in columns.values()
        if each.sources
        and not isinstance(each.declared_by, s.ReturnItem)
        # The statement's own branches get aliases instead, unless an alias is what is renamed.
        and (each.declared_by is not resolved.statement or (each in outermost and _is_alias(binding)))
    ]
    family = {binding}
    while more := [tie for tie in ties if tie & family and not tie <= family]:
        family = family.union(*more)
    return family


def _is_alias(binding: Binding) -> bool:
    return isinstance(binding.declared_by, s.ReturnItem)


def _edits(resolved: Resolved, mentions: list[s.Variable], new: str) -> tuple[Edit, ...]:
    old = quote_name(mentions[0].name)
    texts = {each.span: "(" * each.parentheses + new + ")" * each.parentheses for each in mentions}
    for node in s.walk(resolved.statement):
        if isinstance(node, s.MapEntry) and node.span == node.value.span and node.span in texts:
            texts[node.span] = f"{old}: {new}"  # The key of `n {x}` is the variable's name.
        elif isinstance(node, s.YieldItem) and node.span in texts:
            texts[node.span] = f"{old} AS {new}"
    edits = [Edit(span, text) for span, text in texts.items()]
    for part in resolved.statement.parts if isinstance(resolved.statement, s.Query) else ():
        last = part.clauses[-1]
        for item in last.projection.items if isinstance(last, s.Return) else ():
            if item.alias is None and any(node.span in texts for node in s.walk(item)):
                edits.append(Edit(Span(item.span.end, item.span.end), f" AS {quote_name(item.name)}"))
    return tuple(sorted(edits, key=lambda edit: edit.span))


def _sharing(resolved: Resolved) -> list[int]:
    """Which mentions are of one variable. Aliases are left out, as renaming may add some."""
    nodes = list(s.walk(resolved.statement))
    aliases = {id(node.alias) for node in nodes if isinstance(node, s.ReturnItem)}
    numbers: dict[object, int] = {}
    found = []
    for node in nodes:
        if isinstance(node, s.Variable) and id(node) not in aliases:
            binding = resolved.binding_of(node)
            found.append(numbers.setdefault(binding.origin if binding else None, len(numbers)))
    return found
