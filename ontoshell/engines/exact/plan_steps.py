"""A plan's nodes in Cypher, from nothing but the store's tables and the compiler's aliases."""

import re
from collections.abc import Mapping, Sequence

from ontoshell.cypher.text import quote_name
from ontoshell.engines.compiled_plans import derived_step, variable_of
from ontoshell.model.plans import PlanStep, RawPlan, StepKind
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import Sql
from ontoshell.store.reading import ColumnName, ReadStore, Table

_ALIAS = "t"
_COLUMN = re.compile(rf'\b{_ALIAS}\.(?:"((?:[^"]|"")+)"|(\w+))')
_RELATION = re.compile(r'\.(?:"((?:[^"]|"")+)"|(\w+))')
_ENDS: tuple[ColumnName, ...] = ("id", "src", "dst")


class PlanSteps:
    def __init__(self, store: ReadStore, meanings: Mapping[str, str], keys: Sequence[str]) -> None:
        """`keys` are the properties that the statement names."""
        self._store, self._meanings, self._named_keys = store, meanings, keys
        self._nodes = {_plain_name(table): table for table in store.node_tables()}
        self._relationships = {_plain_name(table): table for table in store.relationship_tables()}

    def describe(self, node: RawPlan) -> PlanStep | None:
        relation = node.get("Relation Name")
        if relation is None:
            return derived_step(self._meanings, node)
        table = self._nodes.get(relation) or self._relationships.get(relation)
        if table is None:
            return None
        shown, variables = variable_of(self._meanings, node)
        sought = node.get("Index Cond") or node.get("Recheck Cond") or ""
        keys, tested = self._keys(table, sought), self._keys(table, node.get("Filter", ""))
        tested = tuple(key for key in tested if key not in keys or not _has_index_key(table, key))
        name = f":{quote_name(table.name)}" if table.name else ""
        names = (table.name,) if table.name else ()
        if keys:
            kind, title = StepKind.INDEX, f"index on {name[1:]}.{', '.join(map(quote_name, keys))}"
        elif relation in self._nodes:
            kind, title = (StepKind.LOOKUP, "look up") if sought else (StepKind.SCAN, "scan")
            title += f" {name or 'nodes'}"
        else:
            kind, title = _hop(
                {end for end in _ENDS if _mentions(sought, table.column(_ALIAS, end))}, f"[{shown}{name}]"
            )
        if relation not in self._nodes:
            return PlanStep(kind, title, variables, types=names, keys=keys, filter=tested)
        above = (label for label in self._store.labels if table in self._store.node_tables(label))
        labels = tuple(dict.fromkeys((*names, *above)))
        return PlanStep(
            kind, f"{title} ({shown})" if shown else title, variables, labels, keys=keys, filter=tested
        )

    def _keys(self, table: Table, condition: str) -> tuple[str, ...]:
        """Those of the statement's keys that the condition reads, by a column or by a quoted name."""

        def is_read(key: str) -> bool:
            stored = table.stored_property(_ALIAS, key)
            if stored is None or _quotes(generate(stored.sql).text, key):
                return _quotes(condition, key)
            return _mentions(condition, stored.sql)

        return tuple(filter(is_read, self._named_keys if condition else ()))


def _hop(sought: set[ColumnName], bracket: str) -> tuple[StepKind, str]:
    if "id" in sought:
        return StepKind.LOOKUP, f"look up -{bracket}->"
    if sought == {"dst"}:
        return StepKind.EXPAND, f"expand <-{bracket}-"
    kind = StepKind.SCAN if not sought else StepKind.EXPAND if len(sought) == 1 else StepKind.CHECK
    return kind, f"{kind} -{bracket}->"


def _has_index_key(table: Table, key: str) -> bool:
    """Then the filter repeats what the index found."""
    stored = table.stored_property(_ALIAS, key)
    return bool(stored and stored.search_key)


def _quotes(sql: str, key: str) -> bool:
    """As text, or as a JSON string, which is escaped again inside an array."""
    return any(quoted in sql for quoted in (f"'{key}'", f"'\"{key}\"'", f'"\\"{key}\\""', f'\\"{key}\\":'))


def _mentions(condition: str, sql: Sql) -> bool:
    """In a condition, only the scanned table's own columns go without an alias."""
    found = _COLUMN.search(generate(sql).text)
    return bool(found and re.search(rf"(?<![.\w']){re.escape(found[1] or found[2])}\b", condition))


def _plain_name(table: Table) -> str:
    """As a plan has it. A relation that is a subquery reads its own table first."""
    found = _RELATION.search(table.relation)
    return (found[2] or found[1].replace('""', '"')) if found else table.relation
