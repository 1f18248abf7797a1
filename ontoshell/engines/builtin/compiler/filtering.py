"""A MATCH's conditions, spelled so that a scan drops most rows at its first and quickest test.

PostgreSQL runs filters by their cost, and `=` last among equals, though it mostly drops the most rows.
"""

from collections.abc import Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.builtin.compiler.expressions import Scope
from ontoshell.engines.builtin.compiler.terms import Entity
from ontoshell.engines.builtin.values.fragments import Type, quote


def quickest_first(scope: Scope, conditions: Sequence[s.Expression]) -> list[str]:
    others = [each for each in conditions if not (isinstance(each, s.Binary) and each.operator == "=")]
    filtered = {name for each in others if len(names := variable_names(each)) == 1 for name in names}
    sieves, tests = [], []
    for condition in conditions:
        match condition:
            case s.Binary(
                "=", s.Property(s.Variable(name), key) as subject, s.Literal() | s.Parameter() as value
            ):
                entity, wanted = scope.variables.get(name), scope.value(value)
                if isinstance(entity, Entity) and not _is_indexed(scope, entity, key):
                    if wanted.type is Type.STRING:
                        sieves.append(_sieve(entity, key, wanted.sql))
                    elif name in filtered:  # A list of one is rated cheaper, and has the same statistics.
                        condition = s.Binary("IN", subject, s.ListLiteral((value,)), span=condition.span)
        tests.append(scope.condition(condition))
    return sieves + tests


def _is_indexed(scope: Scope, entity: Entity, key: str) -> bool:
    indexes = scope.context.graph.indexes
    return any(
        index.is_indexed and index.label in entity.names and key in index.properties for index in indexes
    )


def _sieve(entity: Entity, key: str, text: str) -> str:
    """Text compares far faster than jsonb. The planner expects this form to keep nearly every row."""
    return f"CASE WHEN {entity.column('props')} ->> {quote(key)} = {text} THEN true END IS NOT NULL"
