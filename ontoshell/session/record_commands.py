"""What some engines keep beside the graph: `:versions`, `:asof`, `:similar`, `:audit` and `:roles`."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar, get_args

from ontoshell.config.secrets import masked, starred, without_passwords
from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.records import AuditOrder, Version
from ontoshell.model.values import Node, Relationship, Row, Value
from ontoshell.session.invocation import Invocation, WrongArguments, first_word, unquoted
from ontoshell.session.replies import Listing, Reply

Part = TypeVar("Part")

_MOST_VERSIONS = 1000
_MOST_STATEMENTS = 100
_USUAL_MATCHES, _MOST_MATCHES = 10, 500
_INSTANT = "SELECT to_json($1::text::timestamptz) #>> '{}'"
_INSTANT_AGO = "SELECT to_json(statement_timestamp() + $1::text::interval) #>> '{}'"


def versions(call: Invocation) -> Reply:
    session, (element, rest) = call.session, _element(call)
    if rest:
        raise WrongArguments
    with session.working() as engine:
        history = _needed(engine.history, engine, "history of elements")
        past = history.versions(session.graph, element, _MOST_VERSIONS)
    remarks = [past.gap or "None of its changes is recorded." * (not past.versions)]
    remarks += [f"There are {past.older:,} older versions, which :asof reaches."] * bool(past.older)
    rows = list(_version_rows(past.versions))[::-1]
    return Listing(("time", "event", "from", "to", "element"), rows, "History", " ".join(remarks).strip())


def as_of(call: Invocation) -> Reply:
    session, (element, rest) = call.session, _element(call)
    with session.working() as engine:
        history = _needed(engine.history, engine, "history of elements")
        time = _instant(engine, unquoted(rest))
        version = history.version_at(session.graph, element, time)
    if version is None:
        return Listing(("element", "since"), [], "History", f"At {time} it did not exist yet.")
    if version.event == "deleted":
        return Listing(("element", "since"), [], "History", f"It had been deleted, at {version.time}.")
    return Listing(
        ("element", "since"), [(version.element, version.time)], "History", f"As it was at {time}."
    )


def similar(call: Invocation) -> Reply:
    session, (element, rest) = call.session, _element(call)
    words = re.fullmatch(r"(.*?)\s*(?<!\S)([0-9]*)|(.*)", rest, re.DOTALL)
    assert words
    key, most = words[1] or words[3], int(words[2] or _USUAL_MATCHES)
    if not 0 < most <= _MOST_MATCHES:
        raise StatementError(f":similar gives 1 to {_MOST_MATCHES} elements.")
    with session.working() as engine:
        search = _needed(engine.similarity, engine, "search for similar elements")
        found = search.nearest(session.graph, element, unquoted(key) if key else None, most)
    rows = [(round(score, 6), each) for each, score in found.matches]
    return Listing((found.measure, "element"), rows, "Similar", f"By {found.key}, the nearest first.")


def audit(call: Invocation) -> Reply:
    session, word = call.session, call.argument.lower() or "slowest"
    order = next((each for each in get_args(AuditOrder) if each == word), None)
    if order is None:
        raise StatementError(f"The order is one of {', '.join(get_args(AuditOrder))}.")
    with session.working() as engine:
        report = _needed(engine.audit_log, engine, "audit log").statements(
            session.graph, order, _MOST_STATEMENTS
        )
    found = report.statements
    columns: dict[str, list[Value]] = {
        "runs": [each.runs for each in found],
        "max ms": [each.longest and round(each.longest, 1) for each in found],
        "statement": [starred(masked(each.text)) for each in found],
        "error": [each.error and without_passwords(each.error) for each in found],
        "mean ms": [each.mean and round(each.mean, 1) for each in found],
        "max rows": [each.most_rows for each in found],
        "last run": [each.last_run for each in found],
        "users": [each.users for each in found],
        "language": [each.language for each in found],
    }
    if order != "failed":
        del columns["error"]
    rows = list(zip(*columns.values(), strict=True))
    return Listing(tuple(columns), rows, f"Audit log: {order}", report.caveat)


def roles(call: Invocation) -> Reply:
    call.require_no_argument()
    with call.session.working() as engine:
        found = _needed(engine.agent_roles, engine, "roles of its own").roles()
    limits = list(dict.fromkeys(key for role in found for key in role.limits))
    rows = [
        (role.name, role.name == call.session.options.role, *map(role.limits.get, limits)) for role in found
    ]
    remarks = [
        f"Nothing enforces {role.name}'s {', '.join(role.unenforced)}." for role in found if role.unenforced
    ]
    lead = "--role NAME takes one on." if found else "There are none. SQL's og_create_role makes one."
    return Listing(("role", "in use", *limits), rows, "Agent roles", " ".join([lead, *remarks]))


def _needed(part: Part | None, engine: Engine, what: str) -> Part:
    if part is None:
        raise Unsupported(f"The {engine.name} engine has no {what}. Ontological has.")
    return part


def _element(call: Invocation) -> tuple[int, str]:
    """An id, or a parameter that holds one, and the rest of the argument."""
    word, rest = first_word(call.argument)
    if not re.fullmatch(r"[0-9]{1,18}|\$\w+", word):
        raise WrongArguments
    value = call.session.parameters.get(word[1:]) if word[0] == "$" else int(word)
    if type(value) is not int:
        raise StatementError(f"{word} holds no id. RETURN id(n) gives an element's id.")
    return value, rest


def _instant(engine: Engine, text: str) -> str:
    try:
        with shielded(engine):
            ((time,),) = engine.connection.execute(
                _INSTANT_AGO if text.lower().endswith("ago") else _INSTANT, [text]
            )
    except StatementError as error:
        raise StatementError(
            f"'{text}' is no time. Write one like 2025-06-30 14:00, or 2 hours ago."
        ) from error
    return str(time)


def _version_rows(versions: Sequence[Version]) -> Iterator[Row]:
    """With the properties that each changed. Where history starts with a change, those are not known."""
    before: Node | Relationship | None = None
    for version in versions:
        old, new = None, None
        if version.event == "changed" and before:
            was, now = before.properties, version.element.properties
            keys = [key for key in was | now if was.get(key) != now.get(key)]
            old, new = ({key: side.get(key) for key in keys} for side in (was, now))
        yield version.time, version.event, old, new, version.element
        before = version.element
