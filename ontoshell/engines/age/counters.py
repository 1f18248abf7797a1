"""What a write did, from PostgreSQL's counts of rows, as AGE has no counters.

They give elements exactly. Properties are worked out from the text, for each element that was written.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import skim
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.engines.age.agtype import UNLABELLED
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Parameters
from ontoshell.postgres.connecting import Connection

_ACTIVITY = """
SELECT l.name, l.kind = 'e', inserted, updated, deleted,
       has_table_privilege(l.relation, 'INSERT'), has_any_column_privilege(l.relation, 'UPDATE'),
       has_table_privilege(l.relation, 'DELETE')
FROM ag_catalog.ag_label l JOIN ag_catalog.ag_graph g ON g.graphid = l.graph,
     pg_stat_get_xact_tuples_inserted(l.relation) inserted,
     pg_stat_get_xact_tuples_updated(l.relation) updated,
     pg_stat_get_xact_tuples_deleted(l.relation) deleted
WHERE g.name = $1::text::name AND inserted + updated + deleted > 0"""


class Activity(NamedTuple):
    label: str
    is_relationship: bool
    inserted: int
    updated: int
    deleted: int
    may_insert: bool
    may_update: bool
    may_delete: bool


def activity(connection: Connection, graph: str, since: Sequence[Activity] = ()) -> list[Activity]:
    """Both readings must come from one transaction, where the counts need not start at zero."""
    earlier = {each.label: each for each in since}
    found = []
    for now in map(Activity._make, connection.execute(_ACTIVITY, [graph])):
        if then := earlier.get(now.label):
            now = now._replace(
                inserted=now.inserted - then.inserted,
                updated=now.updated - then.updated,
                deleted=now.deleted - then.deleted,
            )
        found.append(now)
    return found


def require_rights(done: Sequence[Activity]) -> None:
    """1.5.0 changes and deletes rows for anyone who can read them."""
    for each in done:
        for right, rows, is_granted in (
            ("INSERT", each.inserted, each.may_insert),
            ("UPDATE", each.updated, each.may_update),
            ("DELETE", each.deleted, each.may_delete),
        ):
            if rows and not is_granted:
                raise StatementError(
                    f"Permission denied: this user has no {right} right on :{quote_name(each.label)}. Ask "
                    "the database's owner to grant that right, or connect as another user.",
                    kind="42501",
                )


def counters(done: Sequence[Activity], resolved: Resolved, parameters: Parameters) -> dict[str, int]:
    created, assigned = _created_keys(resolved, parameters), list(_assigned_keys(resolved))
    totals: Counter[str] = Counter()
    for each in done:
        noun = "relationships" if each.is_relationship else "nodes"
        totals[f"{noun}-created"] += each.inserted
        totals[f"{noun}-deleted"] += each.deleted
        totals["labels-added"] += 0 if each.is_relationship or each.label == UNLABELLED else each.inserted
        keys = [number for labels, number in assigned if not labels or each.label in labels]
        totals["properties-set"] += round(each.inserted * _mean(created.get(each.label, [0])))
        totals["properties-set"] += round(each.updated * _mean(keys or [1]))
    return {name: number for name, number in totals.items() if number}


def _mean(numbers: Sequence[int]) -> float:
    return sum(numbers) / len(numbers)


def _created_keys(resolved: Resolved, parameters: Parameters) -> dict[str, list[int]]:
    """For each label, how many properties each pattern that creates one gives it."""
    nulls = [s.Literal(None), *(s.Parameter(name) for name, value in parameters.items() if value is None)]
    found: dict[str, list[int]] = {}
    for clause in (node for node in skim(resolved.statement) if isinstance(node, s.Create | s.Merge)):
        for node in s.walk(clause, lambda part: not isinstance(part, s.Expression)):
            if isinstance(node, s.NodePattern | s.RelationshipPattern):
                binding = resolved.binding_of(node.variable)
                if binding is None or binding.declared_by is node:
                    names = node.label_names if isinstance(node, s.NodePattern) else node.type_names
                    entries = node.properties.entries if isinstance(node.properties, s.MapLiteral) else ()
                    number = sum(entry.value not in nulls for entry in entries)
                    found.setdefault(names[0] if names else UNLABELLED, []).append(number)
    return found


def _assigned_keys(resolved: Resolved) -> Iterator[tuple[tuple[str, ...], int]]:
    """AGE rewrites an element once for each clause, however many of its keys that assigns."""
    for clause in skim(resolved.statement):
        groups: Sequence[Sequence[s.Node]] = ()
        if isinstance(clause, s.Set | s.Remove):
            groups = [clause.items]
        elif isinstance(clause, s.Merge):
            groups = [clause.on_create, clause.on_match]
        for items in groups:
            keys: Counter[tuple[s.Expression, tuple[str, ...]]] = Counter()
            for item in items:
                if isinstance(item, s.SetProperty | s.RemoveProperty):
                    keys[item.target.subject, resolved.labels_of(item.target.subject)] += 1
                elif isinstance(item, s.SetProperties):
                    size = len(item.value.entries) if isinstance(item.value, s.MapLiteral) else 1
                    keys[item.variable, resolved.labels_of(item.variable)] += max(1, size)
            yield from ((labels, number) for (_, labels), number in keys.items())
