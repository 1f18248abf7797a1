"""The types after `IS ::`, in Neo4j's spellings."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.cursor import Cursor
from ontoshell.model.errors import StatementError

_SPELLINGS = {
    "null": "NULL",
    "nothing": "NOTHING",
    "boolean": "BOOLEAN, BOOL",
    "string": "STRING, VARCHAR",
    "integer": "INTEGER, INT, SIGNED INTEGER",
    "float": "FLOAT",
    "date": "DATE",
    "localtime": "LOCAL TIME, TIME WITHOUT TIME ZONE, TIME WITHOUT TIMEZONE",
    "time": "ZONED TIME, TIME WITH TIME ZONE, TIME WITH TIMEZONE",
    "localdatetime": "LOCAL DATETIME, TIMESTAMP WITHOUT TIME ZONE, TIMESTAMP WITHOUT TIMEZONE",
    "datetime": "ZONED DATETIME, TIMESTAMP WITH TIME ZONE, TIMESTAMP WITH TIMEZONE",
    "duration": "DURATION",
    "point": "POINT",
    "property": "PROPERTY VALUE, ANY PROPERTY VALUE",
    "node": "NODE, VERTEX, ANY NODE, ANY VERTEX",
    "relationship": "RELATIONSHIP, EDGE, ANY RELATIONSHIP, ANY EDGE",
    "map": "MAP, ANY MAP",
    "path": "PATH",
    "list": "LIST, ARRAY",
    "any": "ANY, ANY VALUE",
}
_KINDS = {tuple(name.split()): kind for kind, names in _SPELLINGS.items() for name in names.split(", ")}
_BEGINNINGS = {words[: at + 1] for words in _KINDS for at in range(len(words))}
_STORABLE = frozenset(
    {
        "boolean",
        "string",
        "integer",
        "float",
        "date",
        "localtime",
        "time",
        "localdatetime",
        "datetime",
        "duration",
        "point",
    }
)


def value_type(cursor: Cursor, *, bar_may_end: bool = False) -> s.ValueType:
    options = [_option(cursor)]
    # In `[x IN l WHERE x IS :: INT | FLOAT | x]`, the last bar is the comprehension's.
    while cursor.key == "|" and (not bar_may_end or cursor.follows_in_bracket("|", cursor.end)):
        cursor.advance()
        options.append(_option(cursor))
    kinds = frozenset(kind for option in options for kind in option.kinds)
    return s.ValueType(kinds, tuple(items for option in options for items in option.lists))


def _option(cursor: Cursor) -> s.ValueType:
    found = _nullable(cursor, _named(cursor))
    while cursor.accept("LIST") or cursor.accept("ARRAY"):
        cursor.deepen()
        found = _nullable(cursor, s.ValueType(frozenset(), (found,)))
    return found


def _named(cursor: Cursor) -> s.ValueType:
    words: tuple[str, ...] = ()
    while (*words, cursor.key) in _BEGINNINGS:
        words += (cursor.key,)
        cursor.advance()
    kind = _KINDS.get(words) or cursor.fail("a type such as INTEGER, LIST<STRING> or ZONED DATETIME")
    if kind == "list" or (kind == "any" and cursor.key == "<"):
        cursor.expect("<")
        inner = cursor.nested(lambda: value_type(cursor))
        cursor.expect(">")
        return s.ValueType(frozenset(), (inner,)) if kind == "list" else inner
    if kind == "property":
        return s.ValueType(_STORABLE, (s.ValueType(_STORABLE),))
    return s.ValueType(frozenset([kind]))


def _nullable(cursor: Cursor, found: s.ValueType) -> s.ValueType:
    """Every type but NOTHING has null, unless it says otherwise."""
    required = cursor.accept("!") or cursor.phrase("NOT", "NULL") or found.kinds == {"nothing"}
    return s.ValueType(found.kinds - {"null"} if required else found.kinds | {"null"}, found.lists)


def spell_type(wanted: s.ValueType) -> str:
    options = [_SPELLINGS[kind].partition(",")[0] for kind in sorted(wanted.kinds - {"null"})]
    options += [f"LIST<{spell_type(items)}>" for items in wanted.lists]
    required = [option if option == "NOTHING" else f"{option} NOT NULL" for option in options]
    if "null" not in wanted.kinds:
        return " | ".join(required) or "NULL NOT NULL"
    return " | ".join(options if set(options) - {"NOTHING"} else [*options, "NULL"])


def constraint_type(wanted: s.ValueType) -> str:
    """Its spelling, if it is one that a stored property can have and that lets the property be absent."""
    is_storable = (wanted.kinds - {"null"}) <= _STORABLE and all(
        len(items.kinds) == 1 and items.kinds <= _STORABLE and not items.lists for items in wanted.lists
    )
    if not is_storable or "null" not in wanted.kinds or wanted == s.ValueType(frozenset({"null"})):
        raise StatementError(
            f"A constraint can't have the type {spell_type(wanted)}. It takes a type such as STRING, "
            "LIST<FLOAT NOT NULL> or INTEGER | FLOAT."
        )
    return spell_type(s.ValueType(wanted.kinds, tuple(sorted(set(wanted.lists), key=spell_type))))
