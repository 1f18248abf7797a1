"""CREATE INDEX and CREATE CONSTRAINT: the name of what is asked for, and whether it is there already."""

from collections.abc import Sequence
from itertools import count

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.results import Result
from ontoshell.store.reading import Index
from ontoshell.store.writing import covers


def wanted_index(command: s.CreateIndex | s.CreateConstraint, present: Sequence[Index]) -> Index:
    if isinstance(command, s.CreateIndex) and command.kind not in ("", "RANGE", "BTREE", "TEXT"):
        raise Unsupported(f"{command.kind} indexes are not supported.", command.span)
    kind = command.kind if isinstance(command, s.CreateConstraint) else "index"
    keys = tuple(key.name for key in command.properties)
    if len(set(keys)) < len(keys):
        raise StatementError("A property is named twice.", command.span)
    name = command.name
    if name is None:
        stem = "_".join([kind, command.label.name, *keys])[:200]
        taken = {index.name for index in present}
        name = next(each for n in count(1) if (each := stem if n == 1 else f"{stem}_{n}") not in taken)
    unique, required = kind in ("unique", "key"), kind in ("key", "exists")
    return Index(0, name, command.label.name, keys, command.on_relationships, unique, required)


def already_there(
    command: s.CreateIndex | s.CreateConstraint, wanted: Index, present: Sequence[Index]
) -> Result | None:
    """The result of a command that has nothing to do. Without IF NOT EXISTS, that is an error."""
    for index in present:
        if index.name == wanted.name:
            reason = f"The {noun_of(index)} {quote_name(index.name)} already exists"
        elif covers(index, wanted):
            reason = f"The {noun_of(index)} {quote_name(index.name)} already does this"
        else:
            continue
        if command.if_not_exists:
            return Result(notices=[f"{reason}, so nothing was made."])
        raise StatementError(f"{reason}. Add IF NOT EXISTS to let that pass.", command.span)
    return None


def noun_of(index: Index) -> str:
    return "constraint" if index.is_constraint else "index"
