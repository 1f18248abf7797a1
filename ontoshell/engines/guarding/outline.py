"""The outline of a write that extensions run faithfully: a reading part, updates, and a plain RETURN."""

from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved


def reading_part(clauses: tuple[s.Clause, ...]) -> tuple[s.Clause, ...]:
    """The MATCH and UNWIND clauses that lead it."""
    others = (index for index, clause in enumerate(clauses) if not isinstance(clause, s.Match | s.Unwind))
    return clauses[: next(others, len(clauses))]


def has_modifiers(projection: s.Projection) -> bool:
    return bool(projection.distinct or projection.order or projection.skip or projection.limit)


def only_passes_on(clause: s.With) -> bool:
    """Whether it keeps every row, and each variable under its own name."""
    projection = clause.projection
    plain = all(item.expression == s.Variable(item.name) for item in projection.items)
    return plain and not clause.where and not has_modifiers(projection)


def changes_nothing(clause: s.With, later: tuple[s.Clause, ...]) -> bool:
    """Setting, removing or deleting twice is the same as once, so before those even DISTINCT may be lost."""
    if all(isinstance(each, s.Set | s.Remove | s.Delete) for each in later):
        clause = replace(clause, projection=replace(clause.projection, distinct=False))
    return only_passes_on(clause)


def drops_a_name_used_later(resolved: Resolved, clause: s.With, later: tuple[s.Clause, ...]) -> bool:
    dropped = resolved.scope_before(clause).keys() - resolved.columns_of(clause).keys()
    uses = (node for each in later for node in s.walk(each) if isinstance(node, s.Variable))
    return bool(dropped) and any(use.name in dropped for use in uses)
