"""Where vim's motions and text objects lead, on plain text and offsets."""

import re
from typing import Literal, NamedTuple

from ontoshell.model.findings import Span

_WORDS = {False: re.compile(r"\w+|[^\w\s]+"), True: re.compile(r"\S+")}
_INDENT = re.compile(r"[ \t]*")
_PAIRS = {sign: pair for pair in ("()", "[]", "{}") for sign in pair} | {"b": "()", "B": "{}"}
_LOOKED_BACK = 2_000  # characters


class Target(NamedTuple):
    offset: int
    reach: Literal["exclusive", "inclusive", "lines"] = "exclusive"


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)


def first_word(text: str, at: int) -> int:
    indent = _INDENT.match(text, line_start(text, at))
    return indent.end() if indent else at


def lines_away(text: str, at: int, distance: int, column: int) -> int:
    start = line_start(text, at)
    for _ in range(abs(distance)):
        if distance < 0 < start:
            start = line_start(text, start - 1)
        elif distance > 0 and line_end(text, start) < len(text):
            start = line_end(text, start) + 1
        else:
            break
    return min(start + column, line_end(text, start))


def motion(text: str, at: int, keys: str, count: int | None, column: int) -> Target | None:
    """None if the keys are no motion, or it has nowhere to go. `column` is the one that j and k aim at."""
    times, start, end = count or 1, line_start(text, at), line_end(text, at)
    match keys:
        case "h":
            return Target(max(start, at - times))
        case "l" | " ":
            return Target(min(end, at + times))
        case "j" | "k":
            there = lines_away(text, at, times if keys == "j" else -times, column)
            return None if start <= there <= end else Target(there, "lines")
        case "0":
            return Target(start)
        case "^":
            return Target(first_word(text, at))
        case "$":
            return Target(line_end(text, lines_away(text, at, times - 1, 0)))
        case "gg" | "G":
            there = lines_away(text, 0, times - 1, 0) if count or keys == "gg" else len(text)
            return Target(first_word(text, there), "lines")
        case "w" | "W" | "e" | "E" | "b" | "B" | "{" | "}":
            for _ in range(min(times, len(text))):
                at = _step(text, at, keys)
            return Target(at, "inclusive" if keys in "eE" else "exclusive")
    if len(keys) == 2 and keys[0] in "ftFT":
        forward = keys[0].islower()
        for _ in range(times):
            at = text.find(keys[1], at + 1, end) if forward else text.rfind(keys[1], start, at)
            if at < 0:
                return None
        return Target(at + {"t": -1, "T": 1}.get(keys[0], 0), "inclusive" if forward else "exclusive")
    return None


def _step(text: str, at: int, key: str) -> int:
    if key == "}":
        found = re.compile(r"[^\n]\n(?=\n)").search(text, at)
        return found.end() if found else len(text)
    if key == "{":
        return text.rfind("\n\n", 0, len(text[:at].rstrip("\n"))) + 1
    words = _WORDS[key.isupper()]
    if key in "bB":
        return max((word.start() for word in words.finditer(text, max(0, at - _LOOKED_BACK), at)), default=0)
    if key in "eE":
        return found.end() - 1 if (found := words.search(text, at + 1)) else max(0, len(text) - 1)
    inside = words.match(text, at)
    return found.start() if (found := words.search(text, inside.end() if inside else at)) else len(text)


def text_object(text: str, at: int, keys: str) -> Span | None:
    """`keys` is i or a, and then w, W, a quote or a bracket."""
    around, kind, start, end = keys[0] == "a", keys[1], line_start(text, at), line_end(text, at)
    if kind in "wW":
        runs = re.compile(rf"{_WORDS[kind == 'W'].pattern}|\s+").finditer(text, start, end)
        if (word := next((run for run in runs if run.end() > at), None)) is None:
            return None
        gap = len(text[word.end() : end]) - len(text[word.end() : end].lstrip())
        return Span(word.start(), word.end() + gap * around)
    if kind in "'\"`":
        strings = re.compile(rf"{kind}(?:[^{kind}\\]|\\.)*{kind}").finditer(text, start, end)
        whole = next((Span(*string.span()) for string in strings if string.end() > at), None)
    else:
        whole = _enclosing(text, at, _PAIRS[kind]) if kind in _PAIRS else None
    return whole if around or whole is None else Span(whole.start + 1, whole.end - 1)


def _enclosing(text: str, at: int, pair: str) -> Span | None:
    opened = []
    for sign in re.compile(f"[{re.escape(pair)}]").finditer(text, max(0, at - _LOOKED_BACK)):
        if sign[0] == pair[0]:
            opened.append(sign.start())
        elif opened and (start := opened.pop()) <= at < sign.end():
            return Span(start, sign.end())
    return None
