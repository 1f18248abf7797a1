"""WHERE, spelled for a planner that runs filters wherever and in whatever order they are cheapest.

A condition that can fail, such as `10 / n.x > 1`, is kept from rows that the rest of the query rules out.
An equality, which PostgreSQL tests last though it mostly drops the most rows, is brought forward.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations

from ontoshell.compiler.error_deferral import at_risk, is_constant
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.terms import Entity
from ontoshell.compiler.values.filters import index_order
from ontoshell.compiler.values.fragments import Fragment, Type, quote
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import skim, variable_names
from ontoshell.sql.tree import Sql, raw, separated

_MOST_GUARDS = 8  # Each is repeated in the conditions that it guards.


def row_condition(scope: Scope, condition: s.Expression) -> Sql:
    """One with rand() is tested for each whole row, and not once for a node that is in many."""
    return (scope.per_row() if scope.context.is_volatile(condition) else scope).condition(condition)


def _note_index_orders(scope: Scope, conditions: Sequence[s.Expression]) -> None:
    """So that `WHERE n.id > $last … ORDER BY n.id LIMIT 10` reads ten rows. All the conditions must hold."""
    for each in conditions:
        for subject, bound in permutations((each.left, each.right)) if isinstance(each, s.Binary) else ():
            match each, subject:
                case s.Binary(operator), s.Property(s.Variable(name), key) if (
                    isinstance(entity := scope.variables.get(name), Entity)
                    and _is_indexed(scope, entity, key)
                    and is_constant(bound, scope.variables)
                ):
                    value = scope.value(subject)
                    if order := index_order(operator, value, scope.value(bound)):
                        scope.pipeline.index_orders[value.sql] = order


def in_turn(tests: Sequence[Sql]) -> Sql:
    """All of `tests`, each evaluated only if those before it hold."""
    if len(tests) == 1:
        return tests[0]
    return raw(
        "CASE {} ELSE true END",
        separated(" ", (raw("WHEN ({}) IS NOT TRUE THEN false", test) for test in tests)),
    )


def match_conditions(
    scope: Scope,
    conditions: Sequence[s.Expression],
    reached: Callable[[str], Sql | None],
    starts_elsewhere: Callable[[str], bool],
) -> list[Sql]:
    """`reached` gives a test that waits for the joins that lead to a variable, if they narrow it down.

    `starts_elsewhere` tells whether the pattern seeks another node than this one.
    """
    mentions = [variable_names(each) for each in conditions]
    risks = [at_risk(each) for each in conditions]
    about: dict[str, list[int]] = {}  # the conditions on one variable alone, those that can't fail first
    for at in sorted(range(len(conditions)), key=lambda at: bool(risks[at])):
        if len(mentions[at]) == 1 and _can_be_repeated(scope, conditions[at]):
            about.setdefault(min(mentions[at]), []).append(at)
    _note_index_orders(scope, conditions)
    sieves, tests = [], []
    for at, condition in enumerate(conditions):
        variables = {}
        for name in sorted(risks[at]):
            if isinstance(entity := scope.variables.get(name), Entity):
                own = about.get(name, [])
                earlier = own[: own.index(at)] if at in own else own
                guards = [scope.condition(conditions[each]) for each in earlier[:_MOST_GUARDS]]
                # A guard that mentions other tables would keep a join from using an index or a hash.
                if len(mentions[at]) == 1 and (wait := reached(name)):
                    guards.append(wait)
                variables[name] = _null_unless(entity, guards)
        match condition:
            case s.Binary(
                "=", s.Property(s.Variable(name), key) as subject, s.Literal() | s.Parameter() as value
            ):
                entity, wanted = scope.variables.get(name), scope.value(value)
                if isinstance(entity, Entity) and not (
                    _is_indexed(scope, entity, key) or entity.stored_property(key)
                ):
                    if wanted.type is Type.STRING:
                        sieves.append(_sieve(entity, key, wanted.sql))
                    elif len(about[name]) > 1:  # A list of one is rated cheaper, and has the same statistics.
                        condition = s.Binary("IN", subject, s.ListLiteral((value,)), span=condition.span)
            case s.Binary("IN", s.Property(s.Variable(name)) as subject, s.Variable() as listed):
                items = scope.term(listed)
                # As a join it could be planned as a pass over the list for each row.
                is_set = (
                    isinstance(items, Fragment) and items.key_set and scope.value(subject).type is items.item
                )
                if is_set and starts_elsewhere(name):
                    tests.append(scope.condition(condition, alone=False))
                    continue
        guarded = replace(scope, variables={**scope.variables, **variables}) if variables else scope
        tests.append(row_condition(guarded, condition))
    return sieves + tests


def _can_be_repeated(scope: Scope, condition: s.Expression) -> bool:
    """Subqueries nest, and each would double those inside it."""
    nests = any(isinstance(part, s.SubqueryExpression | s.PatternComprehension) for part in skim(condition))
    return not (nests or scope.context.is_volatile(condition))


def _null_unless(entity: Entity, guards: Sequence[Sql]) -> Entity:
    """The properties are hidden, not the condition, since the planner estimates that by its shape."""
    if not guards:
        return entity

    def guarded(sql: Sql) -> Sql:
        return raw("(CASE WHEN {} THEN {} END)", in_turn(guards), sql)

    def stored_property(key: str) -> Fragment | None:
        value = entity.stored_property(key)
        return value and replace(value, sql=guarded(value.sql))

    return replace(
        entity,
        column=lambda name: guarded(entity.column(name)) if name == "props" else entity.column(name),
        stored_property=stored_property,
    )


def _is_indexed(scope: Scope, entity: Entity, key: str) -> bool:
    indexes = scope.context.store.indexes
    return any(
        index.is_indexed and index.label in entity.names and key in index.properties for index in indexes
    )


def _sieve(entity: Entity, key: str, text: Sql) -> Sql:
    """Text compares far faster than jsonb. The planner expects this form to keep nearly every row."""
    return raw("CASE WHEN {} ->> {} = {} THEN true END IS NOT NULL", entity.column("props"), quote(key), text)
