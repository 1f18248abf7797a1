"""The few words that a node is known by, in a diagram, a tree or a path."""

import re
from collections.abc import Iterable, Mapping

from ontoshell.model.schema import IndexInfo
from ontoshell.model.values import Node, Value
from ontoshell.output.text import clipped
from ontoshell.output.values import cell_text

_LONGEST = 60
_LONGEST_TELLING = 120
# Keys are compared in lower case, without separators. {} is the node's label.
_NAMES = ("name", "title", "{}name", "{}title", "displayname", "fullname", "companyname", "topic", "label")
_NAME_PAIRS = (("firstname", "lastname"), ("givenname", "familyname"), ("forename", "surname"))
_LESSER_NAMES = (
    "caption",
    "username",
    "screenname",
    "filename",
    "subject",
    "headline",
    "{}description",
    "{}",
)
_IDENTIFIERS = ("{}id", "{}code", "{}key", "id", "code", "key")
_SEPARATORS = re.compile(r"[\s_-]")
_NOT_TELLING = re.compile(r"0x|\w+://|null$|n/a$|[\d\W]*$|\d{4}-\d\d-\d\d|[0-9a-f-]{16,}$", re.IGNORECASE)


class Captions:
    """A setting for the label decides, else a name-like key, else a unique one, else the shortest text."""

    def __init__(self, chosen: Mapping[str, tuple[str, ...]] | None = None) -> None:
        self._chosen = chosen or {}
        self._unique: dict[str, tuple[str, ...]] = {}

    def learn(self, indexes: Iterable[IndexInfo]) -> None:
        self._unique = {each.label: each.properties for each in indexes if each.unique}

    def of(self, node: Node) -> str:
        """Safe, and on one line."""
        words = (clipped(cell_text(node.properties[key]), _LONGEST) for key in self.keys(node))
        return clipped(" ".join(words), _LONGEST) or f"#{node.id}"

    def keys(self, node: Node) -> list[str]:
        filled = {key: value for key, value in node.properties.items() if value not in (None, "", [])}
        plain = {_plain(key): key for key in filled}
        labels = [_plain(label) for label in reversed(node.labels)] or [""]

        def declared(by_label: Mapping[str, tuple[str, ...]]) -> list[str]:
            found = ([key for key in by_label.get(label, ()) if key in filled] for label in node.labels[::-1])
            return next(filter(None, found), [])

        def first(names: Iterable[str]) -> list[str]:
            spelled = (name.format(label) for name in names for label in labels)
            return next(([plain[name]] for name in spelled if name in plain), [])

        return (
            declared(self._chosen)
            or first(_NAMES)
            or next(([plain[a], plain[b]] for a, b in _NAME_PAIRS if a in plain and b in plain), [])
            or first(_LESSER_NAMES)
            or declared(self._unique)
            or first(_IDENTIFIERS[:3])
            or first(name.replace("{", "{{").replace("}", "}}") for name in plain if name.endswith("name"))
            or _shortest_text(filled)
            or first(_IDENTIFIERS[3:])
            or [key for key, value in filled.items() if not isinstance(value, list | dict)][:1]
        )


def _plain(name: str) -> str:
    return _SEPARATORS.sub("", name).lower()


def _shortest_text(properties: Mapping[str, Value]) -> list[str]:
    lengths = {
        key: len(value)
        for key, value in properties.items()
        if isinstance(value, str) and 2 < len(value) <= _LONGEST_TELLING and not _NOT_TELLING.match(value)
    }
    return sorted(lengths, key=lengths.__getitem__)[:1]
