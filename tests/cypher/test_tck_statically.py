"""The parser and the analysis alone, against every query of the openCypher TCK."""

import re

import pytest

from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import analyze
from ontoshell.cypher.vocabulary import Argument, Signature
from ontoshell.model.errors import StatementError
from tests.tck.scenarios import TCK, features, scenarios


def arguments(text):
    return tuple(Argument(name, kind) for name, kind in re.findall(r"(\w+) :: (\w+)", text))


def queries():
    """Each query, its procedures, and the kinds of error allowed for it, where None is no error."""
    for scenario in (each for feature in features() for each in scenarios(feature)):
        procedures, found = {}, []
        for step in scenario.steps:
            if declared := re.match(r"there exists a procedure ([\w.]+)\((.*?)\) :: (.*)", step.text):
                name, inputs, outputs = declared.groups()
                procedures[name.lower()] = Signature(name, arguments(inputs), outputs=arguments(outputs))
            elif step.document:
                found.append((step.document, procedures, {None}))
            elif raised := re.search(r"raised at (compile|any) time: (\S+)", step.text):
                allowed = found[-1][2]
                if raised[1] == "any":
                    allowed.add("InvalidArgumentType")
                elif raised[2] != "MissingParameter":  # That takes the parameters to know.
                    allowed.symmetric_difference_update({None, raised[2]})
        yield from found


@pytest.mark.skipif(not TCK.is_dir(), reason="the TCK is not beside the checkout")
def test_valid_queries_pass_and_compile_time_errors_are_found_by_kind():
    wrong, seen = [], 0
    for text, procedures, allowed in queries():
        seen += 1
        try:
            analyze(parse(text), procedures)
            kind = message = None
        except StatementError as error:
            kind, message = error.kind, error.message
        if kind not in allowed:
            wrong.append((text, allowed, kind, message))
    assert wrong == []
    assert seen > 3897
