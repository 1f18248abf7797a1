"""CREATE and DROP of indexes and constraints: which one is meant, and whether it is there."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import index_making_call
from ontoshell.cypher.parsing.value_types import constraint_type
from ontoshell.cypher.procedures.arguments import arguments_of, known_value
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.results import Result
from ontoshell.model.values import Parameters
from ontoshell.store.reading import INDEX_KINDS, SEARCH_KINDS, Index
from ontoshell.store.writing import covers

Listed = TypeVar("Listed", bound=Index)


def with_name(statement: s.Statement, parameters: Parameters) -> s.Statement:
    """With the name that a parameter gives written out. A CALL that makes an index becomes its command."""
    if call := index_making_call(statement):
        return _vector_index(call, parameters)
    if isinstance(statement, s.Query | s.Show) or statement.name_parameter is None:
        return statement
    key, span = statement.name_parameter.name, statement.name_parameter.span
    if key not in parameters:
        raise StatementError(f"The parameter ${key} has no value.", span, kind="MissingParameter")
    if not isinstance(name := parameters[key], str) or not name:
        raise StatementError(f"${key} is a name here, so it must be a string that is not empty.", span)
    return replace(statement, name=name, name_parameter=None)


def _vector_index(call: s.CallProcedure, parameters: Parameters) -> s.CreateIndex:
    *names, dimensions, measure = arguments_of(call, vocabulary().procedures[call.name.lower()]).values()
    what = f"Each name given to {call.name}"
    match [known_value(each, what, parameters.get) for each in names]:
        case [str(name), str(label), str(key)] if name and label and key:
            settings = (
                s.MapEntry("vector.dimensions", dimensions),
                s.MapEntry("vector.similarity_function", measure),
            )
            options = s.MapLiteral((s.MapEntry("indexConfig", s.MapLiteral(settings)),), span=call.span)
            return s.CreateIndex(
                name, s.Name(label), (s.Name(key),), kind="VECTOR", options=options, span=call.span
            )
    raise StatementError(f"{what} must be a string that is not empty.", call.span)


def needless(statement: s.Statement) -> Result | None:
    """The result of making or dropping an index on labels or types themselves."""
    match statement:
        case s.CreateIndex(properties=()) | s.DropIndex(label=s.Name(), properties=()):
            return Result(notices=["Every label and type has a table of its own, which needs no such index."])
    return None


def wanted_index(
    command: s.CreateIndex | s.CreateConstraint, present: Sequence[Index], *, holds_search: bool = False
) -> Index:
    if isinstance(command, s.CreateIndex) and command.kind not in ("", "BTREE", *INDEX_KINDS):
        raise Unsupported(f"{command.kind} indexes are not supported.", command.span)
    if isinstance(command, s.CreateIndex) and command.kind in SEARCH_KINDS and not holds_search:
        raise Unsupported(
            f"ontoshell makes {command.kind} indexes on the built-in engine only.", command.span
        )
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
    index = Index(0, name, command.label.name, keys, command.on_relationships, unique, required)
    if isinstance(command, s.CreateIndex):
        if command.kind == "VECTOR" and len(keys) > 1:
            raise StatementError("A vector index is on one property.", command.span)
        more = tuple(dict.fromkeys(each.name for each in command.more_labels if each.name != index.label))
        return replace(index, kind=command.kind, more_labels=more) if command.kind in INDEX_KINDS else index
    if command.type and len(keys) > 1:
        raise StatementError("A type constraint is on one property.", command.span)
    return replace(index, value_type=constraint_type(command.type)) if command.type else index


def already_there(
    command: s.CreateIndex | s.CreateConstraint, wanted: Index, present: Sequence[Index]
) -> Result | None:
    """The result of a command that has nothing to do. Without IF NOT EXISTS, that is an error."""
    for index in present:
        if index.name == wanted.name:
            reason = f"The {_noun(index)} {quote_name(index.name)} already exists"
        elif covers(index, wanted):
            reason = f"The {_noun(index)} {quote_name(index.name)} already does this"
        elif (
            wanted.value_type
            and index.value_type
            and covers(index, replace(wanted, value_type=index.value_type))
        ):
            message = (
                f"The constraint {quote_name(index.name)} gives that property the type {index.value_type}."
            )
            raise StatementError(message, command.span)
        else:
            continue
        if command.if_not_exists:
            return Result(notices=[f"{reason}, so nothing was made."])
        raise StatementError(f"{reason}. Add IF NOT EXISTS to let that pass.", command.span)
    return None


def to_drop(command: s.DropIndex | s.DropConstraint, present: Sequence[Listed]) -> Listed | Result:
    """A result if there is nothing to do."""
    noun = "index" if isinstance(command, s.DropIndex) else "constraint"
    named = (each for each in present if _is_named_by(command, each))
    index = min(named, key=lambda each: each.kind != "RANGE", default=None)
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
            kind = "RANGE" if index.is_search else index.kind
            wanted = replace(wanted_index(s.CreateIndex(None, label, properties), ()), kind=kind)
        case s.DropConstraint(None, _, s.CreateConstraint() as definition):
            wanted = wanted_index(definition, ())
        case _:
            return index.name == command.name
    return covers(index, wanted) and covers(wanted, index)
