"""What each node of a plan does in the graph.

A type's elements are the table `n_N` or `e_N`, a hop reads `og_adj`, and a variable-length hop is the
recursive query `walk` or the function `og_reach`.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.engines.ontological.catalogue import Catalogue, StoredType
from ontoshell.model.findings import Span
from ontoshell.model.plans import PlanStep, RawPlan, StepKind

_NODE_IN_SQL = re.compile(r"og_data\.(?:v_(\d+)|og_node) n(\d+)\b")
_HOP_IN_SQL = re.compile(r"og_data\.og_adj adj(\d+)\b")
_CONDITIONS = ("Index Cond", "Recheck Cond", "Filter")


class PlanSteps:
    def __init__(self, catalogue: Catalogue, statement: s.Statement | None, sql: str) -> None:
        self._catalogue = catalogue
        self._sql = sql
        self._by_id = {stored.id: stored for stored in catalogue.types.values()}
        self._by_table = {(stored.table or "").rpartition(".")[2]: stored for stored in self._by_id.values()}
        self._variables = dict(self._name_aliases(statement)) if isinstance(statement, s.Query) else {}
        self._spans = dict(self._place_aliases(statement)) if isinstance(statement, s.Query) else {}

    def describe(self, node: RawPlan) -> PlanStep | None:
        step = self._step(node)
        return replace(step, span=self._spans.get(node.get("Alias", ""))) if step else None

    def _place_aliases(self, query: s.Query) -> Iterator[tuple[str, Span]]:
        """The SQL numbers its hops in pattern order, and a plan numbers their neighbour lists likewise."""
        numbers = [int(number) for number in _HOP_IN_SQL.findall(self._sql)]
        hops = [each for each in s.walk(query) if isinstance(each, s.RelationshipPattern) and not each.length]
        if len(numbers) != len(hops) or len({*numbers}) != len(hops):
            return
        hops.sort(key=lambda hop: hop.span)
        clauses = query.parts[0].clauses
        is_flat = len(query.parts) == 1 and not any(
            isinstance(each, s.With | s.PatternPredicate | s.PatternComprehension | s.SubqueryExpression)
            or (isinstance(each, s.RelationshipPattern) and each.length)
            for clause in clauses
            for each in s.walk(clause)
        )
        for position, (number, hop) in enumerate(zip(sorted(numbers), hops, strict=True)):
            yield f"adj{number}", hop.span
            if is_flat or len(hops) == 1 == self._sql.count(" AS u("):
                yield f"u_{position}" if position else "u", hop.span

    def _step(self, node: RawPlan) -> PlanStep | None:
        table, alias = node.get("Relation Name"), node.get("Alias", "")
        if table == "og_adj":
            kind = StepKind.EXPAND if "src" in _conditions(node) else StepKind.SCAN
            return self._hop(kind, kind.value, _conditions(node))
        if table == "og_node":
            if "Index Cond" in node:
                return self._named(PlanStep(StepKind.LOOKUP, "look up a node"), alias)
            return self._named(PlanStep(StepKind.SCAN, "scan all nodes"), alias)
        if table and table in self._by_table:
            return self._named(self._elements(self._by_table[table], node), alias)
        if node.get("Function Name") == "og_reach":
            return self._reach(alias)
        if node.get("CTE Name") == "walk":
            is_result = node["Node Type"] == "CTE Scan"
            return self._walk(node) if is_result else PlanStep(StepKind.PATHS, "paths so far")
        if node.get("Subplan Name") == "CTE walk":
            return PlanStep(StepKind.PATHS, "lengthen paths, hop by hop")
        if node["Node Type"] == "Function Scan" and re.fullmatch(r"uw\d+", alias):
            return PlanStep(StepKind.UNWIND, "unwind")
        if node["Node Type"] == "Function Scan" and re.fullmatch(r"u(_\d+)?", alias):
            return PlanStep(StepKind.EXPAND, "each neighbour")
        return None

    def _named(self, step: PlanStep, alias: str) -> PlanStep:
        if (variable := self._variables.get(alias)) is None:
            return step
        return replace(step, title=f"{step.title} ({quote_name(variable)})", variables=(variable,))

    def _elements(self, stored: StoredType, node: RawPlan) -> PlanStep:
        name = quote_name(stored.name)
        shown = f"[:{name}]" if stored.is_relationship else f":{name}"
        sought = node.get("Index Cond") or node.get("Recheck Cond") or ""
        if keys := _keys(stored, sought):
            kind, title = StepKind.INDEX, f"index on {name}.{', '.join(map(quote_name, keys))}"
        elif sought:
            kind, title = StepKind.LOOKUP, f"look up {shown}"
        else:
            kind, title = StepKind.SCAN, f"scan {shown}"
        step = PlanStep(kind, title, keys=keys, filter=_keys(stored, node.get("Filter", "")))
        if stored.is_relationship:
            return replace(step, types=(stored.name,))
        return replace(step, labels=self._catalogue.lineage(stored.name))

    def _hop(self, kind: StepKind, verb: str, conditions: str, length: str = "") -> PlanStep:
        ids = re.search(r"etype = (?:ANY \('\{([\d,]*)\}|(\d+))", conditions)
        direction = re.search(r"dir = '([oi])'", conditions)
        type_ids = (ids[1] or ids[2] or "") if ids else ""
        return self._arrow(kind, verb, type_ids, direction[1] if direction else "", length)

    def _arrow(self, kind: StepKind, verb: str, ids: str, direction: str, length: str) -> PlanStep:
        names = [self._by_id[int(each)].name for each in ids.split(",") if each and int(each) in self._by_id]
        tops = tuple(name for name in names if not set(self._catalogue.lineage(name)[1:]) & set(names))
        types = ":" + "|".join(map(quote_name, tops)) if tops else ""
        arrow = f"{'<' * (direction == 'i')}-[{types}{length}]-{'>' * (direction == 'o')}"
        return PlanStep(kind, f"{verb} {arrow}", types=tops)

    def _walk(self, node: RawPlan) -> PlanStep:
        depths = dict(re.findall(r"depth ([<>])= (\d+)", _conditions(node)))
        steps = (_conditions(below) for below in _descendants(node) if below.get("Relation Name") == "og_adj")
        length = f"*{depths.get('>', '')}..{depths.get('<', '')}"
        return self._hop(StepKind.PATHS, "paths", next(steps, ""), length)

    def _reach(self, alias: str) -> PlanStep:
        call = rf"og_reach\([^,]*, (?:ARRAY\[([\d,]*)\]|NULL)[^']*'(\w)'[^,]*, (\d+), (\d+)\) {alias}\b"
        found = re.search(call, self._sql)
        if not found:
            return PlanStep(StepKind.PATHS, "reach")
        return self._arrow(StepKind.PATHS, "reach", found[1] or "", found[2], f"*{found[3]}..{found[4]}")

    def _name_aliases(self, query: s.Query) -> Iterator[tuple[str, str]]:
        """The SQL numbers its nodes in pattern order, and a plan a table's uses in the order of FROM."""
        uses = [(int(number), view) for view, number in _NODE_IN_SQL.findall(self._sql)]
        names = list(_joined_nodes(query.parts[0]))
        if len(uses) != len(names):
            return
        variables = dict(zip(sorted(number for number, _ in uses), names, strict=True))
        readers: dict[str, list[str | None]] = {}
        for number, view in uses:
            if not view:
                readers[f"n{number}"] = [variables[number]]
            elif int(view) in self._by_id:
                for stored in self._catalogue.with_tables(
                    self._catalogue.family(self._by_id[int(view)].name)
                ):
                    readers.setdefault(f"n_{stored.id}", []).append(variables[number])
        nested = any(isinstance(clause, s.With) for clause in query.parts[0].clauses)
        for table, users in readers.items():
            for index, name in enumerate(users if len(users) == 1 or not nested else ()):
                if name:
                    yield f"{table}_{index}" if index else table, name


def _joined_nodes(query: s.SingleQuery) -> Iterator[str | None]:
    """Each node for which the SQL joins a relation. One that WITH handed on is joined anew."""
    joined: set[str] = set()
    for clause in query.clauses:
        if isinstance(clause, s.With):
            joined.clear()
        for pattern in clause.patterns if isinstance(clause, s.Match) else ():
            for node in pattern.nodes:
                if node.variable is None:
                    yield None
                elif node.variable.name not in joined:
                    joined.add(node.variable.name)
                    yield node.variable.name


def _keys(stored: StoredType, condition: str) -> tuple[str, ...]:
    return tuple(key for key, column in stored.columns.items() if re.search(rf"\b{column.name}\b", condition))


def _conditions(node: RawPlan) -> str:
    return " ".join(node.get(key, "") for key in _CONDITIONS)


def _descendants(node: RawPlan) -> Iterator[RawPlan]:
    for child in node.get("Plans", ()):
        yield child
        yield from _descendants(child)
