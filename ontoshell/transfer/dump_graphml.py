"""The `graphml` dump. It has booleans, numbers and strings only, so other values are written as text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from xml.sax.saxutils import escape, quoteattr

from ontoshell.model.changes import Element
from ontoshell.model.values import Node, Temporal, Value
from ontoshell.output.values import float_text, json_text
from ontoshell.store.writing import WriteStore
from ontoshell.transfer.dump_format import Outline

_TYPES = {bool: "boolean", int: "long", float: "double"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(outline: Outline, store: WriteStore, notices: list[str]) -> Iterator[tuple[bytes, int]]:
    """Keys must be declared first, so the graph is read twice."""
    keys: dict[tuple[str, str, str], str] = {}
    for batch in _batches(store):
        for element in batch:
            for key, value in element.properties.items():
                keys.setdefault(_key(element, key, value), f"k{len(keys)}")
        yield b"", 0
    names = {}
    for domain, name in (("node", "labels"), ("edge", "label")):
        while any(key[:2] == (domain, name) for key in keys):
            name = f"_{name}"
        names[domain, name, "string"] = domain

    def encoded(lines: Iterable[str]) -> bytes:
        text, replaced = _NOT_XML.subn("\ufffd", "\n".join(lines))
        if (
            replaced
            and (notice := "XML has no control characters, so U+FFFD stands for them.") not in notices
        ):
            notices.append(notice)
        return f"{text}\n".encode()

    def written(element: Element) -> str:
        data = "".join(_data(keys[_key(element, *item)], item[1]) for item in element.properties.items())
        if isinstance(element, Node):
            labels = "".join(f":{label}" for label in outline.all_labels(element.labels))
            return f'<node id="n{element.id}">{_data("node", labels)}{data}</node>'
        ends = f'source="n{element.start}" target="n{element.end}"'
        return f'<edge id="e{element.id}" {ends}>{_data("edge", element.type)}{data}</edge>'

    top = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
    ]
    top += [
        f'<key id="{id_}" for="{domain}" attr.name={quoteattr(name)} attr.type="{type_}"/>'
        for (domain, name, type_), id_ in (names | keys).items()
    ]
    yield encoded([*top, '<graph edgedefault="directed">']), 0
    for batch in _batches(store):
        yield encoded(map(written, batch)), len(batch)
    yield encoded(["</graph>", "</graphml>"]), 0


def _batches(store: WriteStore) -> Iterator[Sequence[Element]]:
    yield from store.all_nodes()
    yield from store.all_relationships()


def _key(element: Element, name: str, value: Value) -> tuple[str, str, str]:
    return "node" if isinstance(element, Node) else "edge", name, _TYPES.get(type(value), "string")


def _data(key: str, value: Value) -> str:
    match value:
        case str(text) | Temporal(_, text):
            pass
        case float():
            text = float_text(value)
        case _:
            text = json_text(value)
    return f'<data key="{key}">{escape(text, {chr(13): "&#13;"})}</data>'
