"""Reads the openCypher TCK's feature files, with every row of an outline as a scenario of its own."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from gherkin import Compiler, Parser

TCK = Path(__file__).resolve().parents[3] / "shared" / "data" / "tck"
TEMPORAL = "expressions/temporal"


@dataclass(frozen=True)
class Step:
    text: str
    document: str
    table: list[list[str]]


@dataclass(frozen=True)
class Scenario:
    id: str  # such as "clauses/match/Match1[7]", or "clauses/match/Match1[7]#2" for an outline's second row
    title: str
    steps: list[Step]


def features():
    """Names such as "clauses/match/Match1"."""
    folder = TCK / "features"
    return sorted(path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.feature"))


def scenarios(feature):
    text = (TCK / "features" / f"{feature}.feature").read_text(encoding="utf-8")
    rows = Counter()
    for pickle in Compiler().compile({**Parser().parse(text), "uri": feature}):
        number, _, title = pickle["name"].partition(" ")
        rows[number] += 1
        row = f"#{rows[number]}" if len(pickle["astNodeIds"]) > 1 or rows[number] > 1 else ""
        yield Scenario(f"{feature}{number}{row}", title, [_step(step) for step in pickle["steps"]])


def _step(step):
    argument = step.get("argument", {})
    rows = argument.get("dataTable", {}).get("rows", [])
    return Step(
        step["text"].strip(),
        argument.get("docString", {}).get("content", ""),
        [[cell["value"] for cell in row["cells"]] for row in rows],
    )


def named_graph(name):
    return (TCK / "graphs" / name / f"{name}.cypher").read_text(encoding="utf-8")
