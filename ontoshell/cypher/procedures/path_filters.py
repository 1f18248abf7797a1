"""The strings by which APOC's searches choose relationships and labels."""

import re
from collections.abc import Iterator
from typing import Literal

from ontoshell.model.errors import Unsupported


def relationship_filter(text: str) -> Iterator[tuple[str, Literal["src", "dst"]]]:
    """From such as `KNOWS>|<OWNS|LIKES`: each type, or "" for any, and the end that it is followed from."""
    for item in _items(text) or [""]:
        name = re.sub("^:|`", "", item.strip("<> "))
        if "<" not in item:
            yield name, "src"
        if "<" in item or ">" not in item:
            yield name, "dst"


def label_filter(text: str) -> dict[str, list[list[str]]]:
    """From such as `+Person|Movie:New|-Old|/Stop|>End`, by sign: the sets of labels that a node may have.

    A label with no sign has that of the one before, and `*` is the empty set.
    """
    found: dict[str, list[list[str]]] = {sign: [] for sign in "+-/>"}
    sign = "+"
    for item in _items(text):
        sign, item = (item[0], item[1:]) if item[0] in found else (sign, item)
        found[sign].append([] if item == "*" else [label.strip(" `") for label in item.split(":") if label])
    return found


def _items(text: str) -> list[str]:
    if "," in text:
        raise Unsupported(f"A sequence of filters, as in '{text}', is not supported. Join them with |.")
    return [item for each in text.split("|") if (item := each.strip())]
