"""The cases of tests/data/misreadings, and the two ways to judge them: with the extension and without."""

import json
from dataclasses import replace
from pathlib import Path

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.engines.ontological.misreadings.evidence import Evidence
from ontoshell.engines.ontological.misreadings.review import review_statement, review_unreadable
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Severity

FOLDER = Path(__file__).parent.parent / "data" / "misreadings"
MISREAD, EVERYDAY, REFUSED, ESCAPES = (
    json.loads((FOLDER / f"{name}.json").read_text("utf-8"))
    for name in ("misread", "everyday", "refused", "escapes")
)


def case_id(case):
    return f"{case.get('kind', '')} {' '.join(case['statement'].split())}"[:110].strip()


def held(findings):
    return [finding for finding in findings if finding.severity is Severity.WARNING]


def codes(findings):
    return sorted({finding.code.removeprefix("misread-") for finding in findings})


class Offline(Evidence):
    """The guard with no server: the catalogue and the data are worked out from CREATE statements."""

    def __init__(self, setup=(), *, shares_database=False, types=(), mended=()):
        self.catalogue = Catalogue(types, shares_database=shares_database)
        self.mended = mended
        self.elements = []
        for text in setup:
            self.apply(text)

    def apply(self, text, parameters=None):
        statement = parse(text)
        found = review_statement(
            resolve(statement, foreign=True), text, self.catalogue, parameters or {}, self
        ).catalogue
        types = [replace(stored, table=stored.name) for stored in found.types.values()]
        self.catalogue = Catalogue(types, shares_database=found.shares_database)
        for clause in (node for node in s.walk(statement) if isinstance(node, s.Create)):
            for node in s.walk(clause):
                if isinstance(node, s.NodePattern | s.RelationshipPattern):
                    names = node.label_names if isinstance(node, s.NodePattern) else node.type_names
                    entries = node.properties.entries if node.properties else ()
                    self.elements += [(name, {e.key: e.value for e in entries}) for name in names[-1:]]

    def findings(self, text, parameters=None):
        try:
            statement = parse(text)
        except StatementError:
            return review_unreadable(text)
        return review_statement(
            resolve(statement, foreign=True), text, self.catalogue, parameters or {}, self
        ).findings

    def _of(self, types):
        return [properties for name, properties in self.elements if name in {stored.name for stored in types}]

    def has_fault(self, probe):
        return probe not in self.mended

    def holds_lists(self, types, key, *, thorough):
        entries = (entry for properties in self._of(types) for entry in properties.items())
        return any(isinstance(value, s.ListLiteral) and key in (name, None) for name, value in entries)

    def lacks(self, types, key):
        return any(key not in properties for properties in self._of(types))

    def lacks_where(self, types, key, other_key, value):
        return any(key not in each and each.get(other_key) == s.Literal(value) for each in self._of(types))

    def repeats(self, types, key, value):
        return sum(properties.get(key) == s.Literal(value) for properties in self._of(types)) > 1


def offline_for(case):
    return Offline(case["setup"], shares_database="other_graph" in case)
