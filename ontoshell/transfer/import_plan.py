"""What a first reading of an import's file shows. Nothing here writes."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ontoshell.files.source import Source
from ontoshell.model.errors import StatementError, Unsupported, UsageError
from ontoshell.model.schema import Schema
from ontoshell.session.session import Session
from ontoshell.store.census import Census, Group
from ontoshell.store.reading import Index
from ontoshell.store.writing import WriteStore
from ontoshell.transfer.cell_types import CELL_TYPES, STRING, CellType
from ontoshell.transfer.columns import Cell, Column
from ontoshell.transfer.import_request import SKIP, ImportRequest
from ontoshell.transfer.progress import Progress
from ontoshell.transfer.tables import Table, column_named, open_table


class Question(NamedTuple):
    column: str
    cell: Cell
    choices: list[CellType]

    @property
    def meanings(self) -> dict[str, str]:
        """By the name of each choice."""
        values = ((each.name, each.read(self.cell.text)) for each in self.choices)
        return {name: "text" if name == "string" else str(getattr(v, "text", v)) for name, v in values}

    def __str__(self) -> str:
        return f"The column {self.column} is ambiguous: {self.cell} can be read in several ways."


@dataclass
class ImportPlan:
    request: ImportRequest
    table: Table
    rows: int = 0
    columns: dict[str, Column] = field(default_factory=dict)
    properties: dict[str, Column] = field(default_factory=dict)  # by the key under which each is stored
    ends: list[Column] = field(default_factory=list)
    key: str | None = None  # among `properties`
    questions: list[Question] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)
    alterations: list[str] = field(default_factory=list)

    @property
    def notices(self) -> list[str]:
        return [*self.table.notices.values(), *self.alterations]

    @property
    def census(self) -> Census:
        group, census = Group(self.rows), Census()
        group.properties |= {key: each.stored_types for key, each in self.properties.items() if each.filled}
        if self.request.type:
            census.relationships[self.request.type] = group
        else:
            census.nodes[tuple(sorted(self.request.labels))] = group
        return census

    @property
    def index(self) -> Index | None:
        labels = self.request.labels
        return Index(0, "", labels[0], (self.key,)) if self.key and labels else None

    def require_settled(self) -> None:
        problems = [
            f"{question} Add "
            + ", or ".join(
                f"--column {_shell_word(f'{question.column}={name}')} for {meaning}"
                for name, meaning in question.meanings.items()
            )
            + "."
            for question in self.questions
        ]
        if problems:
            raise StatementError("\n".join([*problems, "Nothing was imported."]))
        if self.objections:
            remedy = "Nothing was imported. --column NAME=string makes text, and NAME=skip leaves out."
            raise Unsupported("\n".join([*self.objections, remedy]))


def plan_import(session: Session, source: Source, request: ImportRequest, progress: Progress) -> ImportPlan:
    plan = ImportPlan(request, open_table(source, request.layout))
    if plan.table.names:  # A mistyped name need not wait for the whole file.
        for name in _named_columns(request):
            column_named(plan.table, name)
    _survey(plan, progress)
    if not plan.rows:
        return plan
    owners = [*request.labels, request.type, *(end.label for end in request.ends)]
    with session.working() as engine:
        _assign(plan, engine.schema(session.graph, only=owners))
        with engine.writing(session.graph) as store:
            _fit(plan, store)
            plan.alterations = store.alterations(plan.census)
            plan.alterations += (
                f"{engine.name} takes n.{key} for {meaning}, so only exact mode can read this column. "
                f"To store it under another key, use --rename {column.name}=KEY."
                for key, meaning in store.misread_keys.items()
                if (column := plan.properties.get(key))
            )
    return plan


def _named_columns(request: ImportRequest) -> Iterator[str]:
    yield from (*request.types, *request.renames, *(end.column for end in request.ends))
    if request.key and request.key not in request.renames.values():
        yield request.key


def _survey(plan: ImportPlan, progress: Progress) -> None:
    table = plan.table
    for batch in table.batches():
        progress(f"Reading {table.source.name}", table.source.share_read)
        plan.rows += len(batch.lines)
        for name, cells in batch.columns.items():
            if name not in plan.columns:
                plan.columns[name] = Column(name, table.source.name, table.separator, plan.request.nulls)
            plan.columns[name].observe(batch.lines, cells)


def _assign(plan: ImportPlan, schema: Schema) -> None:
    """Give each column its part and its type."""
    request, table = plan.request, plan.table
    chosen = {column_named(table, name): type_ for name, type_ in request.types.items()}
    keys = {name: name for name in plan.columns}
    renames = {column_named(table, old): new for old, new in request.renames.items()}
    if request.key and request.key not in renames.values():
        key_column = column_named(table, request.key)
        renames.setdefault(key_column, request.key)
        plan.key = renames[key_column]
    else:
        plan.key = request.key
    keys |= renames

    def settle(column: Column, present: str, *, is_key: bool) -> None:
        if chosen.get(column.name, SKIP) != SKIP:
            column.type = CELL_TYPES[chosen[column.name]]
            return
        column.infer(present)
        if is_key and present in ("STRING", "INTEGER") and set(column.stored_types) != {present}:
            # Keys of another type would match nothing.
            column.type, column.note = CELL_TYPES[present.lower()], "as the key is in the graph"
        elif doubt := column.doubt():
            plan.questions.append(Question(column.name, *doubt))

    for end in request.ends:
        if schema.label(end.label) is None:
            raise StatementError(f"The graph has no label {end.label}. Import its nodes first.")
        plan.ends.append(column := plan.columns[column_named(table, end.column)])
        settle(column, _type_in_graph(schema, end.label, end.key), is_key=True)
    for name, column in plan.columns.items():
        if chosen.get(name) == SKIP or (column in plan.ends and keys[name] != plan.key):
            continue
        if keys[name] in plan.properties:
            raise UsageError(f"Two columns would both be stored as {keys[name]}.")
        plan.properties[keys[name]] = column
        owner = request.type or request.labels[0]
        settle(column, _type_in_graph(schema, owner, keys[name]), is_key=keys[name] == plan.key)
    if plan.key and plan.key not in plan.properties:
        raise UsageError(f"The key {plan.key} can't be skipped.")


def _type_in_graph(schema: Schema, owner: str, key: str) -> str:
    info = schema.label(owner) or schema.type(owner)
    return next((each.type for each in info.properties if each.name == key), "") if info else ""


def _fit(plan: ImportPlan, store: WriteStore) -> None:
    """Where the engine has no type for inferred dates or times, they stay the text that they were."""
    plan.objections = store.objections(plan.census)
    chosen = {column_named(plan.table, name) for name in plan.request.types}
    for column in plan.properties.values():
        inferred = column.type
        if plan.objections and inferred and "date" in inferred.name and column.name not in chosen:
            column.type = STRING
            if len(fewer := store.objections(plan.census)) < len(plan.objections):
                plan.objections, column.note = (
                    fewer,
                    f"this graph can't hold it as {inferred.stored_as.lower()}",
                )
                plan.questions = [each for each in plan.questions if each.column != column.name]
            else:
                column.type = inferred


def _shell_word(text: str) -> str:
    return text if re.fullmatch(r"[\w=.-]+", text) else shlex.quote(text)
