"""Small suites, run through the real command."""

import json

from tests.cli.command import ontoshell
from tests.support.servers import open_engine

FRIENDS = """
[[questions]]
name = "friends"
params = [{ start = 1 }, { start = 2 }]
variants.inline = { cypher = "MATCH (:P {val: $start})-[:K]->(b:P) RETURN b.val AS v" }
variants.where = { cypher = "MATCH (a:P)-[:K]->(b:P) WHERE a.val = $start RETURN b.val AS other_name" }
"""


def fill(dsn, nodes=30):
    """Each node knows the next two."""
    links = [(n, "K", (n + step) % nodes, {}) for n in range(nodes) for step in (1, 2)]
    with open_engine(dsn) as engine:
        engine.load("default", [("P", {"val": n}) for n in range(nodes)], links, lambda _: None)
    return dsn


def question(name, *variants, more=""):
    """The variants are called v0, v1, …, and are SQL if they are in lower case."""
    lines = [
        f"variants.v{n} = {{ {'sql' if text[0].islower() else 'cypher'} = {json.dumps(text)} }}"
        for n, text in enumerate(variants)
    ]
    return "\n".join(["[[questions]]", f'name = "{name}"', more, *lines, ""])


def bench(folder, targets, questions, *options, top=""):
    """The outcome, and the raw result."""
    tables = "".join(f"[targets.{name}]\ndsn = {json.dumps(dsn)}\n" for name, dsn in targets.items())
    (folder / "suite.toml").write_text(f"runs = 5\n{top}\n{tables}{questions}")
    outcome = ontoshell("bench", "suite.toml", "--output", "result.json", *options, cwd=folder)
    assert (folder / "result.json").exists(), outcome.err
    return outcome, json.loads((folder / "result.json").read_text())


def statuses(result):
    return {each["name"]: [cell["status"] for cell in each["cells"]] for each in result["questions"]}
