"""What each node of a plan does in the graph: a table is a label, and its alias a variable."""

import re
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import skim
from ontoshell.cypher.text import quote_name
from ontoshell.engines.age.agtype import UNLABELLED, decode
from ontoshell.engines.age.catalogue import Catalogue, Label
from ontoshell.model.plans import PlanStep, RawPlan, StepKind

_KEYS = re.compile(r"""ARRAY\[(?:\w+\.)?properties, '("(?:[^']|'')*?")'|properties @>>? '((?:[^']|'')*)'""")
_OWN_COLUMNS = re.compile(r"(?<![.\w'])(start_id|end_id|id)(?= = |\))")


class PlanSteps:
    def __init__(self, catalogue: Catalogue, statement: s.Statement) -> None:
        self._catalogue = catalogue
        nodes = list(skim(statement))
        self._variables = {node.name for node in nodes if isinstance(node, s.Variable)}
        self._long_hops = [node for node in nodes if isinstance(node, s.RelationshipPattern) and node.length]

    def describe(self, node: RawPlan) -> PlanStep | None:
        if node.get("Function Name") == "age_vle":
            return self._paths()
        if node["Node Type"] == "ProjectSet":
            return PlanStep(StepKind.UNWIND, "unwind")
        label = self._catalogue.labels.get(node.get("Relation Name", ""))
        if label is None:
            return None
        alias = node.get("Alias", "")
        # EXPLAIN numbers the aliases of the tables that a pattern with no label reads.
        variable = next(
            (each for each in (alias, re.sub(r"_\d+$", "", alias)) if each in self._variables), ""
        )
        step = (_relationships if label.is_relationship else _nodes)(
            label, node, variable and quote_name(variable)
        )
        return replace(step, variables=(variable,) if variable else (), filter=_keys(node.get("Filter", "")))

    def _paths(self) -> PlanStep:
        if len(self._long_hops) != 1:
            return PlanStep(StepKind.PATHS, "paths, in AGE's copy of the graph")
        [hop] = self._long_hops
        assert hop.length
        names = "".join(f":{quote_name(name)}" for name in hop.type_names)
        bracket = f"[{names}*{hop.length.minimum}..{hop.length.maximum or ''}]"
        arrow = f"{'<' * (hop.direction == 'left')}-{bracket}-{'>' * (hop.direction == 'right')}"
        title = f"paths {arrow}, in AGE's copy of the graph"
        return PlanStep(StepKind.PATHS, title, types=hop.type_names, span=hop.span)


def _nodes(label: Label, node: RawPlan, variable: str) -> PlanStep:
    labels = () if label.name == UNLABELLED else (label.name,)
    shown, suffix = (
        f":{quote_name(label.name)}" if labels else "unlabelled nodes",
        variable and f" ({variable})",
    )
    if keys := _keys(_sought(node)):
        return PlanStep(StepKind.INDEX, _index_title(label, keys) + suffix, labels=labels, keys=keys)
    if _OWN_COLUMNS.search(_sought(node)):
        return PlanStep(StepKind.LOOKUP, f"look up {shown}{suffix}", labels=labels)
    return PlanStep(StepKind.SCAN, f"scan {shown}{suffix}", labels=labels)


def _relationships(label: Label, node: RawPlan, variable: str) -> PlanStep:
    bracket, types = f"[{variable}:{quote_name(label.name)}]", (label.name,)
    if keys := _keys(_sought(node)):
        return PlanStep(StepKind.INDEX, f"{_index_title(label, keys)} -{bracket}->", types=types, keys=keys)
    columns = set(_OWN_COLUMNS.findall(_sought(node)))
    if columns == {"end_id"}:
        return PlanStep(StepKind.EXPAND, f"expand <-{bracket}-", types=types)
    kind = StepKind.EXPAND if columns else StepKind.SCAN
    return PlanStep(kind, f"{kind} -{bracket}->", types=types)


def _index_title(label: Label, keys: tuple[str, ...]) -> str:
    shown = quote_name(keys[0]) if len(keys) == 1 else f"({', '.join(map(quote_name, keys))})"
    return f"index on {quote_name(label.name)}.{shown}"


def _sought(node: RawPlan) -> str:
    return str(node.get("Index Cond") or node.get("Recheck Cond") or "")


def _keys(condition: str) -> tuple[str, ...]:
    """A map that is not constant is built in the condition, key by key."""
    found: list[str] = []
    for key, entries in _KEYS.findall(condition):
        value = decode((key or entries).replace("''", "'"))
        found += [value] if key else value if isinstance(value, dict) else []
    if re.search(r"properties @>>? agtype_build_map", condition):
        found += (key.replace("''", "'") for key in re.findall(r"'((?:[^']|'')*)'::text, ", condition))
    return tuple(dict.fromkeys(found))
