"""The examples in the AsciiDoc pages of Neo4j's Cypher manual, each with the result that it prints."""

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

PAGES = Path("modules/ROOT/pages")
TOPICS = (
    "clauses",
    "subqueries",
    "patterns",
    "queries",
    "syntax",
    "functions",
    "values-and-types",
    "indexes",
    "constraints",
)
_BLOCK = re.compile(
    r"^\[(?P<attributes>(?:source|[^\]\n]*queryresult)[^\n]*)\] *\n(?:[.\[][^\n]*\n|\n)*"
    r"(?P<fence>----+|\|===+) *\n(?P<body>.*?)^(?:----+|\|===+) *$",
    re.MULTILINE | re.DOTALL,
)
_GIVEN_IN_PROSE = re.compile(r"parameter `(\w+)` \(here set to `(.+?)`\)")
_CALLOUT = re.compile(r"[ \t]*(?://)? *<\d+>[ \t]*$", re.MULTILINE)
_CELL_START = re.compile(r"(?:(?<=\s)|^)(?:\d+\+)?[<^>]?[adm]?\|", re.MULTILINE)
_COUNTER = re.compile(r"(Nodes|Relationships|Properties|Labels) (created|deleted|set|added|removed): (\d+)")


@dataclass
class Printed:
    """A result's cells as text. `columns` is empty if the table has no header."""

    columns: list[str]
    rows: list[list[str]]
    counters: dict[str, int] = field(default_factory=dict)


@dataclass
class Example:
    place: str
    text: str
    attributes: str
    parameters: dict
    printed: Printed | None = None

    @property
    def is_setup(self):
        return "test-setup" in self.attributes

    @property
    def must_fail(self):
        return "test-fail" in self.attributes

    @property
    def has_url(self):
        return bool(re.search(r"""['"](?:https?|ftp|s3|gs|azb)://""", self.text))

    @property
    def excluded_columns(self):
        return re.findall(r"test-exclude-cols=(\w+)", self.attributes)


def pages(manual):
    return [page for topic in TOPICS for page in sorted((manual / PAGES / topic).rglob("*.adoc"))]


def read_page(manual, page):
    """Its examples in order, and the CSV files that it prints, by name."""
    text, examples, files, parameters = page.read_text(encoding="utf-8"), [], {}, {}
    for block in _BLOCK.finditer(text):
        attributes, body = block["attributes"].replace(" ", ""), block["body"]
        if attributes.startswith("source,cypher"):
            place = f"{page.relative_to(manual / PAGES)}:{text.count(chr(10), 0, block.start()) + 1}"
            in_prose = _GIVEN_IN_PROSE.findall(text, 0, block.start())
            parameters = {name: json.loads(value) for name, value in in_prose} | parameters
            examples.append(Example(place, _CALLOUT.sub("", body).strip(), attributes, parameters))
        elif attributes.startswith(("source,parameters", "source,json")):
            parameters = parameters | _parameters(body)
        elif name := re.search(r'filename="(.+?)"', attributes):
            files[name[1]] = body
        elif "queryresult" in attributes and examples and examples[-1].printed is None:
            is_table = block["fence"].startswith("|")
            examples[-1].printed = _table(attributes, body) if is_table else _box(body)
    return examples, files


def _parameters(body):
    try:
        return json.loads(body if body.lstrip().startswith("{") else f"{{{body}}}")
    except ValueError:
        return {}


def _table(attributes, body):
    body, *footer = re.split(r"(?:\d+\+)?d?\| *(?:Rows: |\d+ rows?\b)", body, maxsplit=1)
    counters = {f"{noun.lower()}-{verb}": int(n) for noun, verb, n in _COUNTER.findall("".join(footer))}
    if "header" not in attributes or "(empty result)" in body:
        return Printed([], [], counters)
    header = next(line for line in body.splitlines() if line.strip())
    columns, cells = _cells(header), _cells(body)
    width = len(columns)
    if spec := re.search(r'cols="([^"]*)"', attributes):
        declared = sum(int(each.split("*")[0]) if "*" in each else 1 for each in spec[1].split(","))
        width = declared if len(cells) % declared == 0 and declared > width else width
    if not width:
        return None
    return Printed(
        cells[:width], [cells[at : at + width] for at in range(width, len(cells), width)], counters
    )


def _cells(text):
    return [_unmarked(cell) for cell in re.split(r"(?<!\\)\|", _CELL_START.sub("|", text))[1:]]


def _unmarked(cell):
    cell = re.sub(r"\s*\+\n\s*", " ", cell.strip()).replace("\\|", "|")
    while marked := re.fullmatch(r"([+`])(.+)\1", cell, re.DOTALL):
        cell = marked[2]
    return cell.replace("\\{", "{").replace("\\}", "}")


def _box(body):
    """A table as cypher-shell draws it."""
    lines = [line.strip()[1:-1] for line in body.splitlines() if line.lstrip().startswith("|")]
    if not lines or "Operator" in lines[0] or "Plan" in lines[0]:
        return None
    edges = [-1, *(at for at, character in enumerate(lines[0]) if character == "|"), None]
    header, *rows = ([line[a + 1 : b].strip() for a, b in pairwise(edges)] for line in lines)
    return Printed(header, rows)
