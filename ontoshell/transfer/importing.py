"""Carrying out an import plan: atomically, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar, cast

from ontoshell.cypher.text import literal, quote_name
from ontoshell.engines.isolation import one_at_a_time
from ontoshell.model.changes import Element, same_value
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.session.session import Session
from ontoshell.session.write_log import Write
from ontoshell.store.writing import WriteStore, covers
from ontoshell.transfer.columns import Column
from ontoshell.transfer.import_plan import ImportPlan
from ontoshell.transfer.import_request import End
from ontoshell.transfer.progress import Progress, counted
from ontoshell.transfer.scratch import ScratchMap, scratch_map
from ontoshell.transfer.tables import Batch

E = TypeVar("E", bound=Element)
Properties: TypeAlias = dict[str, Value]

_REMEMBERED_ENDS = 250_000  # for each label


@dataclass
class ImportResult:
    noun: str
    dry_run: bool
    created: int = 0
    changed: int = 0
    unchanged: int = 0
    index: str = ""  # a new one
    notices: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        create, change, leave, index = (
            ("Would create", "change", "leave", "index")
            if self.dry_run
            else ("Created", "changed", "left", "indexed")
        )
        parts = [f"{create} {counted(self.created, self.noun)}"]
        parts += [f"{change} {self.changed:,}"] * bool(self.changed)
        parts += [f"{leave} {self.unchanged:,} unchanged"] * bool(self.unchanged)
        parts += [f"{index} {self.index}"] * bool(self.index)
        return f"{', '.join(parts)}."


def run_import(
    session: Session, plan: ImportPlan, progress: Progress, *, dry_run: bool = False
) -> ImportResult:
    """A dry run only reads. It finds missing ends, but not what a constraint would refuse.

    The session must have no open transaction.
    """
    plan.require_settled()
    result = ImportResult("relationship" if plan.request.type else "node", dry_run)
    if not dry_run:
        session.require_writable()
    if plan.rows:
        with (
            session.working(write=not dry_run) as engine,
            one_at_a_time(engine, f"ontoshell transfer {session.graph}"),
            engine.writing(session.graph) as store,
            scratch_map() as seen,
        ):
            _Import(store, plan, seen, result, progress).run()
        if not dry_run:
            session.writes.committed = Write(gap="an import keeps no old values")
            session.estimator.forget()
    return result


class _Import:
    def __init__(
        self, store: WriteStore, plan: ImportPlan, seen: ScratchMap, result: ImportResult, progress: Progress
    ) -> None:
        self._store, self._plan, self._result, self._progress = store, plan, result, progress
        self._seen = seen  # the line in which each key first came
        self._writes = not result.dry_run
        self._file = plan.table.source.name
        self._repeats, self._first_repeat = 0, ""
        self._ends: dict[tuple[str, str], dict[Value, int]] = {}

    def run(self) -> None:
        if self._writes:
            self._store.prepare(self._plan.census)
        if self._plan.request.type:
            self._import_relationships()
        else:
            self._import_nodes()
        if self._repeats:
            self._result.notices.append(
                f"{counted(self._repeats, 'row')} of {self._file} merged with an earlier one, first "
                f"{self._first_repeat}. The later values win."
            )

    def _import_nodes(self) -> None:
        store, labels, key = self._store, self._plan.request.labels, self._plan.key
        if (index := self._plan.index) and not any(covers(each, index) for each in store.indexes()):
            self._result.index = f"{quote_name(index.label)}.{quote_name(index.properties[0])}"
            if self._writes and self._plan.properties[index.properties[0]].filled:
                store.create_index(index)
        for batch in self._batches():
            nodes = [Node(0, labels, properties) for properties in self._properties(batch)]
            if key is None:
                self._create(nodes, store.create_nodes)
                continue
            merged = self._without_repeats(batch.lines, nodes, lambda node: _identity(node.properties[key]))
            found = store.find_nodes(labels[0], key, [node.properties[key] for node, _ in merged.values()])
            present = store.nodes([id_ for ids in found for id_ in ids], lock=self._writes)
            matches = [[present[id_] for id_ in ids if id_ in present] for ids in found]
            self._merge(list(merged.values()), matches, store.create_nodes, store.change_nodes)

    def _import_relationships(self) -> None:
        store, request = self._store, self._plan.request
        if not (request.merge or self._plan.key):
            for _, relationships in self._relationships():
                self._create(relationships, store.create_relationships)
            return
        with scratch_map() as ids:
            for existing in store.all_relationships():
                self._progress("Reading the graph's relationships", None)
                ids.add((self._identify(each), each.id) for each in existing if each.type == request.type)
            for lines, relationships in self._relationships():
                merged = self._without_repeats(lines, relationships, self._identify)
                found = ids.find(merged)
                present = store.relationships(found.values(), lock=self._writes)
                matches = [[present[found[each]]] if found.get(each) in present else [] for each in merged]
                made = self._merge(
                    list(merged.values()), matches, store.create_relationships, store.change_relationships
                )
                ids.add((self._identify(each), id_) for each, id_ in made)

    def _identify(self, relationship: Relationship) -> str:
        key = relationship.properties.get(self._plan.key) if self._plan.key else None
        return f"{relationship.start} {relationship.end} {_identity(key)}"

    def _batches(self) -> Iterator[Batch]:
        source = self._plan.table.source
        for batch in self._plan.table.batches():
            self._progress(f"{'Importing' if self._writes else 'Checking'} {source.name}", source.share_read)
            yield batch

    def _values(self, batch: Batch, column: Column, *, required: bool) -> list[Value]:
        values = column.read(batch.lines, batch.columns.get(column.name) or [None] * len(batch.lines))
        if required and (None in values or not {list, dict}.isdisjoint(map(type, values))):
            at = next(at for at, value in enumerate(values) if isinstance(value, list | dict | None))
            raise StatementError(
                f"Line {batch.lines[at]} of {self._file} has no {'' if values[at] is None else 'single '}"
                f"value in the column {column.name}, which every row needs."
            )
        return values

    def _properties(self, batch: Batch) -> list[Properties]:
        rows: list[Properties] = [{} for _ in batch.lines]
        for key, column in self._plan.properties.items():
            if column.name in batch.columns or key == self._plan.key:
                for row, value in zip(
                    rows, self._values(batch, column, required=key == self._plan.key), strict=True
                ):
                    if value is not None:
                        row[key] = value
        return rows

    def _relationships(self) -> Iterator[tuple[Sequence[int], list[Relationship]]]:
        plan, type_ = self._plan, self._plan.request.type
        for batch in self._batches():
            starts, ends = (
                self._end_ids(batch, *each) for each in zip(plan.request.ends, plan.ends, strict=True)
            )
            rows = zip(starts, ends, self._properties(batch), strict=True)
            yield batch.lines, [Relationship(0, type_, start, end, values) for start, end, values in rows]

    def _end_ids(self, batch: Batch, end: End, column: Column) -> list[int]:
        values = self._values(batch, column, required=True)
        known = self._ends.setdefault((end.label, end.key), {})
        if len(known) > _REMEMBERED_ENDS:
            known.clear()
        if wanted := [value for value in dict.fromkeys(values) if value not in known]:
            for value, ids in zip(wanted, self._store.find_nodes(end.label, end.key, wanted), strict=True):
                if len(ids) != 1:
                    raise StatementError(
                        f"Line {batch.lines[values.index(value)]} of {self._file}: "
                        f"{f'{len(ids):,} nodes match' if ids else 'there is no node'} "
                        f"(:{quote_name(end.label)} {literal({end.key: value})}). Nothing was imported."
                    )
                known[value] = ids[0]
        return list(map(known.__getitem__, values))

    def _without_repeats(
        self, lines: Sequence[int], elements: Sequence[E], identify: Callable[[E], str]
    ) -> dict[str, tuple[E, bool]]:
        """One element for each identity, and whether an earlier batch had that too."""
        identities = list(map(identify, elements))
        first_lines = self._seen.find(identities)
        earlier = set(first_lines)
        merged: dict[str, tuple[E, bool]] = {}
        for line, identity, element in zip(lines, identities, elements, strict=True):
            if identity in first_lines:
                self._repeats += 1
                self._first_repeat = self._first_repeat or f"line {line} with line {first_lines[identity]}"
            first_lines.setdefault(identity, line)
            if identity in merged:
                merged[identity][0].properties.update(element.properties)
            else:
                merged[identity] = element, identity in earlier
        self._seen.add(first_lines.items())
        return merged

    def _create(self, elements: Sequence[E], create: Callable[[Sequence[E]], Sequence[int]]) -> Sequence[int]:
        self._result.created += len(elements)
        return create(elements) if elements and self._writes else ()

    def _merge(
        self,
        rows: Sequence[tuple[E, bool]],
        matches: Sequence[Sequence[E]],
        create: Callable[[Sequence[E]], Sequence[int]],
        change: Callable[[Sequence[E]], None],
    ) -> list[tuple[E, int]]:
        """Gives the new elements with their ids. A repeated row was counted when it first came."""
        new: list[E] = []
        changed: list[E] = []
        for (row, repeated), present in zip(rows, matches, strict=True):
            if not present and not repeated:
                new.append(row)
            for old in present:
                updated = _updated(old, self._store.as_stored(row.properties), self._plan.request.labels[1:])
                if updated:
                    changed.append(updated)
                if not repeated:
                    self._result.changed += bool(updated)
                    self._result.unchanged += not updated
        if changed and self._writes:
            change(changed)
        return list(zip(new, self._create(new, create), strict=False))


def _updated(old: E, properties: Properties, further_labels: Sequence[str]) -> E | None:
    """None if a row adds nothing to it."""
    new = replace(old, properties=old.properties | properties)
    if (
        isinstance(old, Node)
        and (labels := tuple(dict.fromkeys([*old.labels, *further_labels]))) != old.labels
    ):
        return cast(E, Node(old.id, labels, new.properties))
    return None if same_value(old.properties, new.properties) else new


def _identity(key: Value) -> str:
    """Keys that Cypher finds equal have the same one."""
    return ascii(int(key) if isinstance(key, float) and key.is_integer() else key)
