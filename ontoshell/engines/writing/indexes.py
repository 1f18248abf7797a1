"""CREATE and DROP of indexes and constraints: which one is meant, and whether it is there."""

from collections.abc import Sequence
from itertools import count
from typing import TypeVar

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.results import Result
from ontoshell.store.reading import Index
from ontoshell.store.writing import covers

Listed = TypeVar("Listed", bound=Index)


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
            reason = f"The {_noun(index)} {quote_name(index.name)} already exists"
        elif covers(index, wanted):
            reason = f"The {_noun(index)} {quote_name(index.name)} already does this"
        else:
            continue
        if command.if_not_exists:
            return Result(notices=[f"{reason}, so nothing was made."])
        raise StatementError(f"{reason}. Add IF NOT EXISTS to let that pass.", command.span)
    return None


def to_drop(command: s.DropIndex | s.DropConstraint, present: Sequence[Listed]) -> Listed | Result:
    """A result if there is nothing to do."""
    noun = "index" if isinstance(command, s.DropIndex) else "constraint"
    index = next((each for each in present if _is_named_by(command, each)), None)
    if index is None:
        missing = (
            f"There is no {noun} {quote_name(command.name)}" if command.name else f"There is no such {noun}"
        )
        if command.if_exists:
            return Result(notices=[f"{missing}, so nothing was dropped."])
        listing = "SHOW INDEXES" if noun == "index" else "SHOW CONSTRAINTS"
        raise StatementError(f"{missing}. {listing} lists those there are.", command.span)
    if _noun(index) != noun:
        name = quote_name(index.name)
        raise StatementError(
            f"{name} is not that kind: use DROP {_noun(index).upper()} {name}.", command.span
        )
    return index


def _noun(index: Index) -> str:
    return "constraint" if index.is_constraint else "index"


def _is_named_by(command: s.DropIndex | s.DropConstraint, index: Index) -> bool:
    match command:
        case s.DropIndex(None, _, s.Name() as label, properties):
            wanted = wanted_index(s.CreateIndex(None, label, properties), ())
        case s.DropConstraint(None, _, s.CreateConstraint() as definition):
            wanted = wanted_index(definition, ())
        case _:
            return index.name == command.name
    return covers(index, wanted) and covers(wanted, index)
