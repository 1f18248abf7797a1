"""The findings that need no database."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.model.findings import Finding
from ontoshell.tuning.rules.comparison_hints import null_findings
from ontoshell.tuning.rules.limits import product_finding, unbounded_findings
from ontoshell.tuning.rules.products import products_in
from ontoshell.tuning.rules.shortest_hints import shortest_findings, with_shortest_fixes
from ontoshell.tuning.rules.waivers import standing


def static_findings(text: str) -> tuple[Finding, ...]:
    tree = parse(text)
    if not isinstance(tree, s.Query):
        return ()
    resolved = resolve(tree, foreign=True)
    found = [
        product_finding(each, holds=True, with_figures=False) for each in products_in(text, resolved, None)
    ]
    found += [
        *unbounded_findings(text, tree),
        *null_findings(text, resolved),
        *shortest_findings(text, resolved),
    ]
    return standing(with_shortest_fixes(found), text)
