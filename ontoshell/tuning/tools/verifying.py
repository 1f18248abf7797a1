"""Where an extension's answer to a statement, or its changes, differ from exact mode's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest

from ontoshell.compiler.lookahead import has_volatile_call
from ontoshell.cypher import syntax as s
from ontoshell.model.changes import Change, ChangeSet, Element, ElementKey, key_of
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Path, Relationship, Row, Value
from ontoshell.tuning.figures import exactly
from ontoshell.tuning.rewrites import tree_of

_MOST_ROWS = 200_000
_MOST_SHOWN = 10  # of each kind of difference
_DIGITS = 13  # The two ways may add floats in another order.


@dataclass(slots=True)
class Outcome:
    """What one way made of the statement."""

    columns: tuple[str, ...] = ()
    rows: Sequence[Row] = ()
    counters: Mapping[str, int] = field(default_factory=dict)
    changes: ChangeSet = field(default_factory=ChangeSet)
    error: str = ""


def tally(rows: Iterable[Row]) -> list[Row]:
    kept = list(islice(rows, _MOST_ROWS + 1))
    if len(kept) > _MOST_ROWS:
        raise StatementError(f":verify compares at most {_MOST_ROWS:,} rows. Narrow the statement.")
    return kept


def agreement(standard: Outcome, *, write: bool) -> str:
    facts = [f"the same {exactly(len(standard.rows), 'row')}"] if standard.columns else []
    if write:
        facts.append(f"the same changes to {exactly(len(standard.changes.changes), 'element')}, rolled back")
    return f"Both ways agree on this data: {' and '.join(facts) or 'no rows'}."


def differences(theirs: Outcome, standard: Outcome, text: str) -> list[Row]:
    """Each is what differs, the extension's side, and exact mode's."""
    if theirs.error:
        return [("outcome", f"refused: {theirs.error}", "runs")]
    tree = tree_of(text)
    found = [*_of_rows(theirs, standard, _is_sorted(tree)), *_of_changes(theirs, standard)]
    if found and tree and has_volatile_call(tree):
        found.append(("note", "random values differ", "in every run"))
    return found


def _of_rows(theirs: Outcome, standard: Outcome, is_sorted: bool) -> Iterator[Row]:
    if theirs.columns != standard.columns:
        yield "columns", list(theirs.columns), list(standard.columns)
    if len(theirs.rows) != len(standard.rows):
        yield "number of rows", len(theirs.rows), len(standard.rows)
    rows = [[row[0] if len(row) == 1 else list(row) for row in each.rows] for each in (theirs, standard)]
    unmatched = list(_unmatched("row", *rows))
    yield from unmatched
    if is_sorted and not unmatched:
        for number, (one, other) in enumerate(zip(*rows, strict=True), 1):
            if _comparable(one) != _comparable(other):
                yield f"order from row {number:,}, unless they tie", one, other
                break


def _of_changes(theirs: Outcome, standard: Outcome) -> Iterator[Row]:
    if theirs.changes.gap or standard.changes.gap:
        # Only a sample of the elements is known.
        yield "not compared one by one, because", theirs.changes.gap or None, standard.changes.gap or None
        for name in sorted({*theirs.counters, *standard.counters}):
            if theirs.counters.get(name) != standard.counters.get(name):
                yield name, theirs.counters.get(name, 0), standard.counters.get(name, 0)
        return
    old = [{key_of(c.element): c for c in each.changes.changes if c.before} for each in (theirs, standard)]
    existing = list(_of_existing(*old))
    for kind, name in ((Node, "nodes"), (Relationship, "relationships")):
        rows = [(_placed(each), *fates) for each, *fates in existing if isinstance(each, kind)]
        yield from _capped(name, rows)
    yield from _unmatched("new element", *(_created(each.changes) for each in (theirs, standard)))


def _of_existing(theirs: Mapping[ElementKey, Change], standard: Mapping[ElementKey, Change]) -> Iterator[Row]:
    for key, change in {**theirs, **standard}.items():
        before = change.before
        after = [each[key].after if key in each else before for each in (theirs, standard)]
        if _comparable(after[0]) != _comparable(after[1]):
            yield before, *(_fate(each.get(key)) for each in (theirs, standard))


def _placed(element: Value) -> Value:
    if not isinstance(element, Relationship):
        return element
    return f"{element.type} from node {element.start} to {element.end}"


def _fate(change: Change | None) -> Value:
    if change is None or change.after is None:
        return "deleted" if change else "unchanged"
    return {key: new for key, (_, new) in change.properties().items()} or change.after


def _created(changes: ChangeSet) -> list[Value]:
    """A relationship comes with its ends: a new node by what it holds, and any other by its id."""
    new: list[Element] = [change.element for change in changes.changes if change.before is None]
    nodes = {each.id: each for each in new if isinstance(each, Node)}
    return [
        each
        if isinstance(each, Node)
        else [nodes.get(each.start, each.start), each, nodes.get(each.end, each.end)]
        for each in new
    ]


def _unmatched(what: str, theirs: Sequence[Value], standard: Sequence[Value]) -> Iterator[Row]:
    """Those that only one side has, or has more often."""
    keys = [list(map(_comparable, side)) for side in (theirs, standard)]
    value_of = dict(zip([*keys[0], *keys[1]], [*theirs, *standard], strict=True))
    one, other = map(Counter, keys)
    sides = ([value_of[key] for key in extra.elements()] for extra in (one - other, other - one))
    yield from _capped(f"{what}s", [(what, *pair) for pair in zip_longest(*sides, fillvalue="(none)")])


def _capped(what: str, rows: Sequence[Row]) -> Iterator[Row]:
    yield from rows[:_MOST_SHOWN]
    if len(rows) > _MOST_SHOWN:
        yield f"{len(rows) - _MOST_SHOWN:,} more {what}", "…", "…"


def _comparable(value: Value) -> object:
    """Without ids, which differ for new elements. 2 equals 2.0."""
    match value:
        case Node():
            return "node", frozenset(value.labels), _comparable(value.properties)
        case Relationship():
            return "relationship", value.type, _comparable(value.properties)
        case Path():
            return "path", _comparable([*value.nodes, *value.relationships])
        case dict():
            return frozenset((key, _comparable(item)) for key, item in value.items())
        case list():
            return "list", *map(_comparable, value)
        case bool():
            return "boolean", value
        case float() if not value.is_integer():
            return "float", f"{value:.{_DIGITS}g}"
    return value


def _is_sorted(tree: s.Statement | None) -> bool:
    last = tree.parts[-1].clauses[-1] if isinstance(tree, s.Query) and len(tree.parts) == 1 else None
    return isinstance(last, s.Return) and bool(last.projection.order)
