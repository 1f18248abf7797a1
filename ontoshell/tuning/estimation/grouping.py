"""How many rows are left by grouping or DISTINCT."""

import math
from collections.abc import Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.tuning.estimation.cardinality import Bound, Flow
from ontoshell.tuning.estimation.context import Surroundings
from ontoshell.tuning.estimation.graph_shape import distinct_among
from ontoshell.tuning.estimation.list_sizes import USUAL_LENGTH


def groups(flow: Flow, keys: Sequence[s.Expression], around: Surroundings) -> float:
    """How many different combinations of these expressions the rows have."""
    selectivity, schema = around.selectivity, around.shape.schema
    properties: dict[str, set[str]] = {}
    whole: set[str] = set()
    few = 1.0
    for key in keys:
        match key:
            case s.FunctionCall() | s.Binary() | s.Subscript() if sampled := _sampled(flow, key, around):
                few *= sampled
            case s.Case(_, branches):
                few *= len(branches) + 1
            case s.FunctionCall("labels" | "type" as function):
                few *= max(1, len(schema.labels if function == "labels" else schema.types))
            case s.FunctionCall("length" | "size"):
                few *= USUAL_LENGTH
            case _:
                for node in s.walk(key, lambda node: not isinstance(node, s.Property)):
                    if isinstance(node, s.Property) and isinstance(node.subject, s.Variable):
                        properties.setdefault(node.subject.name, set()).add(node.key)
                    elif isinstance(node, s.Property | s.Variable):
                        whole |= variable_names(node)
    counts = [few]
    for name in (whole | properties.keys()) & flow.variables.keys():
        bound = flow.variables[name]
        count = flow.distinct(bound)
        if name not in whole and bound.kind != "value":
            values = math.prod(selectivity.values(bound, key) for key in properties[name])
            count = count if values >= selectivity.size(bound) else distinct_among(count, values)
        counts.append(count)
    return min(flow.rows, math.prod(counts))


def _sampled(flow: Flow, key: s.Expression, around: Surroundings) -> float | None:
    """The planner takes a computed key, such as a date's month, to differ in nearly every row."""
    match [(name, flow.variables.get(name, Bound())) for name in variable_names(key)]:
        case [(name, element)] if len(element.population or element.types) == 1:
            values = around.probes.few_values(name, element, key)
            around.selectivity.overruled |= values is not None
            return values
    return None
