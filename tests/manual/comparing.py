"""Whether a result is the one that the manual prints. Its notation is loose, so tokens are compared."""

import math
import re
from collections import Counter

from ontoshell.model.values import Node, Path, Point, Relationship

_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w:-])|[\w.+-]+|\S""",
    re.DOTALL,
)
_QUOTES = "\"'`"
_ESCAPES = {"n": "\n", "t": "\t"}
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")
# These give another answer on each run or each database, so only the number of rows is compared.
_VARYING = re.compile(
    r"\b(rand|randomUUID|timestamp|id|elementId)\s*\(|\.(realtime|statement|transaction)\s*\("
    r"|\b(date|time|datetime|localtime|localdatetime)\s*\(\s*(\{\s*timezone[^}]*\}\s*)?\)",
    re.IGNORECASE,
)


def difference(example, columns, rows, counters):
    """What differs, or None."""
    printed = example.printed
    for name, count in printed.counters.items():
        if counters.get(name, 0) != count:
            return f"{name} is {counters.get(name, 0)}, and the manual has {count}"
    if not printed.columns:
        return None
    if len(rows) != len(printed.rows):
        return f"{len(rows)} rows, and the manual has {len(printed.rows)}: {rows[:6]}"
    if len(columns) != len(printed.columns):
        return f"the columns are {list(columns)}, and the manual has {printed.columns}"
    if _VARYING.search(example.text):
        return None
    order = range(len(columns))
    if sorted(columns) == sorted(printed.columns):
        order = [columns.index(name) for name in printed.columns]
    compared = [at for at, name in enumerate(printed.columns) if name not in example.excluded_columns]
    left = list(printed.rows)
    is_ordered = re.search(
        r"ORDER\s+BY(?!.*\b(RETURN|UNION)\b)[^}]*$", example.text, re.IGNORECASE | re.DOTALL
    )
    for row in rows:
        candidates = left[:1] if is_ordered else left
        same = (each for each in candidates if all(_is_printed(row[order[at]], each[at]) for at in compared))
        if (found := next(same, None)) is None:
            return (
                f"the row {list(row)} is not {'next' if is_ordered else 'there'}; the manual has {left[:4]}"
            )
        left.remove(found)
    return None


def _is_printed(value, cell):
    if isinstance(value, str) and value in (cell, cell[1:-1]):
        return True
    theirs = _tokens(cell)
    if _is_ordered(value):
        return _same_tokens(_tokens(_shown(value)), theirs)
    # Keys and labels have no order, and a node may be printed without its labels or with an id.
    with_names, without = (Counter(_words(_tokens(_shown(value, names)))) for names in (True, False))
    found = Counter(_words(_tokens(re.sub(r"(Node|Relationship|:\w+)\[\d+\]", r"\1", cell))))
    del found["Node"], found["Relationship"]
    return found in (with_names, without)


def _is_ordered(value):
    if isinstance(value, list):
        return all(map(_is_ordered, value))
    return not isinstance(value, dict | Node | Relationship | Path)


def _tokens(text):
    """A time may be printed with zeros that say nothing, and UTC as an offset."""
    found = []
    text = re.sub(r"(\d\d:\d\d:\d\d)(\.\d*?)0*(?!\d)", lambda each: each[1] + each[2].rstrip("."), text)
    text = re.sub(r"(?<![\d:])(\d\d:\d\d):00(?![\d.])", r"\1", text).replace("+00:00", "Z")
    for token in _TOKEN.findall(text.replace("<null>", "null")):
        if token[0] in "\"'" and len(token) > 1:
            found += _TOKEN.findall(
                re.sub(r"\\(.)", lambda each: _ESCAPES.get(each[1], each[1]), token[1:-1])
            )
        elif token not in _QUOTES:
            found.append(token.lower() if token.lower() in ("null", "true", "false") else token)
    return [token for token in found if token not in _QUOTES]


def _words(tokens):
    return [
        f"{float(token):.10g}" if _NUMBER.fullmatch(token) else token
        for token in tokens
        if re.search(r"\w", token)
    ]


def _same_tokens(ours, theirs):
    def same(a, b):
        if _NUMBER.fullmatch(a) and _NUMBER.fullmatch(b):
            return a.lstrip("-").isdigit() == b.lstrip("-").isdigit() and math.isclose(float(a), float(b))
        return a == b

    return len(ours) == len(theirs) and all(map(same, ours, theirs))


def _shown(value, names=True):
    match value:
        case Node(_, labels, properties):
            return f"({' '.join(labels if names else ())} {_shown(properties)})"
        case Relationship():
            return f"[{value.type if names else ''} {_shown(value.properties)}]"
        case Path(nodes, relationships):
            return " ".join(_shown(each, names) for each in (*nodes, *relationships))
        case Point():
            return f"point({_shown(value.fields)})"
        case dict():
            return "{" + ", ".join(f"{key}: {_shown(each, names)}" for key, each in value.items()) + "}"
        case list():
            return f"[{', '.join(_shown(each, names) for each in value)}]"
        case None:
            return "null"
        case float() if not math.isfinite(value):
            return repr(value).replace("inf", "Infinity").replace("nan", "NaN")
    return str(getattr(value, "text", value))
