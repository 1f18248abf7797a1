"""The findings that need no database."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.model.findings import Finding
from ontoshell.tuning.rules.limits import product_finding, unbounded_findings
from ontoshell.tuning.rules.products import products_in
from ontoshell.tuning.rules.waivers import standing


def static_findings(text: str) -> tuple[Finding, ...]:
    tree = parse(text)
    if not isinstance(tree, s.Query):
        return ()
    products = products_in(text, resolve(tree, foreign=True), None)
    found = [product_finding(product, holds=True, with_figures=False) for product in products]
    return standing([*found, *unbounded_findings(text, tree)], text)
