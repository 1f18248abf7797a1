"""A drawing as Mermaid, as Graphviz's DOT, or as one interactive page that needs no network."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Mapping
from importlib.resources import files

from ontoshell.model.schema import Schema
from ontoshell.model.values import Value
from ontoshell.output.drawing import Drawing, Vertex, drawing_of_schema
from ontoshell.output.text import visible
from ontoshell.output.values import cell_text

# Light enough for dark text, on any background.
_FILLS = ("#9fd0ff", "#ffcf8f", "#a6e3b4", "#f7b2d9", "#cdb8ff", "#8fe3dc", "#f2e28a", "#ffb0a6")
_INK = "#1f2530"
_NOTHING = "There is nothing to draw. Return nodes, relationships or paths."
_MERMAID_SYNTAX = re.compile(r"[^\w ,.'/()-]|_(?![^\W_])|(?<![^\W_])_")


def mermaid(drawing: Drawing) -> str:
    def text(words: str) -> str:
        return _MERMAID_SYNTAX.sub(lambda sign: f"#{ord(sign[0])};", words)

    names, groups = _names(drawing), drawing.groups
    lines = ["flowchart LR", *([] if names else [f"%% {_NOTHING}"])]
    for key, vertex in drawing.vertices.items():
        words = "<br>".join(map(text, _lines(vertex, drawing)))
        lines.append(f'{names[key]}("{words}"):::label{groups.index(vertex.group)}')
    lines += [f'{names[e.start]} -->|"{text(e.caption)}"| {names[e.end]}' for e in drawing.edges.values()]
    lines += [f"classDef label{n} fill:{_fill(n)},stroke:{_INK},color:{_INK}" for n in range(len(groups))]
    return "\n  ".join(lines) + "\n"


def dot(drawing: Drawing) -> str:
    def text(words: str) -> str:
        return words.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    names, groups = _names(drawing), drawing.groups
    lines = [
        "digraph {",
        "rankdir=LR",
        'node [shape=box, style="rounded,filled", fontname="Helvetica"]',
        'edge [fontname="Helvetica", fontsize=10]',
        *([] if names else [f"// {_NOTHING}"]),
    ]
    for key, vertex in drawing.vertices.items():
        words = "\\n".join(map(text, _lines(vertex, drawing)))
        lines.append(f'{names[key]} [label="{words}", fillcolor="{_fill(groups.index(vertex.group))}"]')
    lines += [
        f'{names[e.start]} -> {names[e.end]} [label="{text(e.caption)}"]' for e in drawing.edges.values()
    ]
    return "\n  ".join(lines) + "\n}\n"


def html(drawing: Drawing) -> str:
    """The data is JSON in which no tag can start, and the page's policy lets only its own script run."""
    positions, groups = {key: position for position, key in enumerate(drawing.vertices)}, drawing.groups
    data = {
        "nothing": _NOTHING,
        "groups": [{"name": name, "fill": _fill(number)} for number, name in enumerate(groups)],
        "nodes": [
            {
                "caption": vertex.caption,
                "group": groups.index(vertex.group),
                "labels": "".join(f":{visible(label)}" for label in vertex.node.labels),
                "properties": _listed(vertex.node.properties),
            }
            for vertex in drawing.vertices.values()
        ],
        "edges": [
            {
                "start": positions[edge.start],
                "end": positions[edge.end],
                "caption": edge.caption,
                "properties": _listed(edge.properties),
            }
            for edge in drawing.edges.values()
        ],
    }
    page, script = (
        files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.html", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"DIGEST": digest, "SCRIPT": script, "DATA": json.dumps(data).replace("<", "\\u003c")}
    return re.sub(r"@(DIGEST|SCRIPT|DATA)@", lambda name: parts[name[1]], page)


WRITERS: Mapping[str, Callable[[Drawing], str]] = {"mermaid": mermaid, "dot": dot, "html": html}


def _names(drawing: Drawing) -> dict[int, str]:
    return {key: f"n{position}" for position, key in enumerate(drawing.vertices)}


def _lines(vertex: Vertex, drawing: Drawing) -> list[str]:
    labels = "".join(f":{visible(label)}" for label in vertex.node.labels)
    return [vertex.caption, labels] if labels and not drawing.of_schema else [vertex.caption]


def _fill(group: int) -> str:
    return _FILLS[group % len(_FILLS)]


def _listed(properties: Mapping[str, Value]) -> list[tuple[str, str]]:
    return [(visible(key), cell_text(value)) for key, value in properties.items()]


def schema_drawn(format: str, schema: Schema) -> str:
    return WRITERS[format](drawing_of_schema(schema)).rstrip("\n")
