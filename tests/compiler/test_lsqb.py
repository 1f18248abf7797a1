"""LSQB's nine queries give the published counts on its example data."""

import csv
import re
from pathlib import Path

import pytest

LSQB = Path(__file__).parents[3] / "shared/data/lsqb"
DATA = LSQB / "data/social-network-sfexample-projected-fk"


def read_ids(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="|"))[1:]


@pytest.mark.skipif(not LSQB.exists(), reason="../shared/data/lsqb is absent")
def test_the_published_counts(builtin):
    for path in sorted(DATA.glob("*.csv"), key=lambda path: "_" in path.stem):
        if "_" in path.stem:
            start, verb, end = path.stem.split("_")
            type_ = re.sub("(?=[A-Z])", "_", verb).upper()
            write = f"MATCH (a:{start} {{id: row[0]}}), (b:{end} {{id: row[1]}}) CREATE (a)-[:{type_}]->(b)"
        else:
            write = f"CREATE (:{path.stem}{':Message' * (path.stem in ('Post', 'Comment'))} {{id: row[0]}})"
        builtin.run("default", f"UNWIND $rows AS row {write}", {"rows": read_ids(path)})
    queries = [(LSQB / f"cypher/q{number}.cypher").read_text(encoding="utf-8") for number in range(1, 10)]
    counts = [count for query in queries for (count,) in builtin.run("default", query, {})]
    assert counts == [8, 3, 6, 8, 3, 8, 11, 2, 4]
