"""Model-written scripts, each for a kind of fault that users have met on other engines."""

import json
from pathlib import Path

import pytest

from ontoshell.cypher.scripts import split
from ontoshell.engines.protocol import RunOptions

FOLDER = Path(__file__).with_name("reported")


@pytest.mark.parametrize("script", sorted(FOLDER.glob("*.cypher")), ids=lambda path: path.stem)
def test_gives_the_expected_rows(graph, script):
    graph.options, rows = RunOptions(import_folders=(FOLDER,)), []
    for piece in split(script.read_text(encoding="utf-8")):
        result = graph.run(piece.text)
        rows += [dict(zip(result.columns, row, strict=True)) for row in result]
    expected = script.with_suffix(".expected.jsonl").read_text(encoding="utf-8").splitlines()
    assert rows == [json.loads(line) for line in expected]
