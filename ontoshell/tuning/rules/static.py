"""The findings that need no database."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.model.assessment import Thresholds
from ontoshell.model.findings import Finding
from ontoshell.tuning.estimation.forecast import forecast
from ontoshell.tuning.estimation.graph_shape import AssumedShape
from ontoshell.tuning.rules.limits import product_findings, walk_findings
from ontoshell.tuning.rules.waivers import standing

_NO_ROW_LIMIT = Thresholds(rows=10**300)  # the sizes are assumed, so none of them is a fault


def static_findings(text: str) -> tuple[Finding, ...]:
    tree = parse(text)
    if not isinstance(tree, s.Query):
        return ()
    expected = forecast(text, tree, {}, AssumedShape())
    products = product_findings(expected.products, with_figures=False)
    return standing([*products, *walk_findings(text, expected.walks, _NO_ROW_LIMIT)], text)
