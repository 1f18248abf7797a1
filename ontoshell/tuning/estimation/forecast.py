"""A query followed clause by clause over the graph's counts and degrees, without running it.

This sees what PostgreSQL's planner can't: the depth of a variable-length pattern, the length of a list, which
variables are connected, and what a write does with its rows.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import UPDATES, contains_aggregate, is_write, variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.cardinality import Bound, Flow, Lookup, Part, Product
from ontoshell.tuning.estimation.conditions import PATTERN_EXPRESSIONS
from ontoshell.tuning.estimation.context import Scan, Surroundings, Walk
from ontoshell.tuning.estimation.effects import Effects
from ontoshell.tuning.estimation.graph_shape import GraphShape
from ontoshell.tuning.estimation.grouping import groups
from ontoshell.tuning.estimation.list_sizes import USUAL_LENGTH, known, length, number
from ontoshell.tuning.estimation.matching import Matching
from ontoshell.tuning.estimation.probes import SAMPLE, Planner, Probes, is_harmless
from ontoshell.tuning.estimation.selectivity import Selectivity
from ontoshell.tuning.estimation.skew_bound import Spread
from ontoshell.tuning.estimation.writing import Writing
from ontoshell.tuning.rewrites import changes_existing, source


@frozen
class Forecast:
    rows: float  # for a write, those that reach its first change
    touched: float
    gathered: float  # the most rows that an aggregation or a sort takes in
    products: Sequence[Product]
    walks: Sequence[Walk]
    scans: Sequence[Scan]
    effects: Effects
    spread: Spread
    knows_better: bool  # than the planner may: it met a hop, a list of known length, a UNION or a mere guess
    planner_inflated: bool  # it takes a label for far larger than it is
    needed: float  # the share of the rows that the last LIMIT takes
    for_each_record: bool  # the figures are for one row of a file whose size is unknown


def forecast(
    text: str,
    query: s.Query,
    parameters: Parameters,
    shape: GraphShape,
    planner: Planner | None = None,
    *,
    lists_paths: bool = True,
) -> Forecast:
    return _Forecaster(text, parameters, shape, planner, lists_paths).whole(query)


class _Forecaster:
    def __init__(
        self,
        text: str,
        parameters: Parameters,
        shape: GraphShape,
        planner: Planner | None,
        lists_paths: bool,
    ) -> None:
        self._parameters = parameters
        self._selectivity = Selectivity(shape, planner)
        probes, spread = Probes(text, planner), Spread(self._selectivity)
        self._around = Surroundings(
            text, parameters, shape, self._selectivity, probes, spread, lists_paths, self._matches_per_row
        )
        self._products: list[Product] = []
        self._writing = Writing(self._around)
        self._matches: dict[int, float] = {}
        self._rows_written: float | None = None
        self._sized_lists = False
        self._for_each_record = False
        self._result: s.Projection | None = None
        self._needed = 1.0
        self._gathered = 0.0

    def whole(self, query: s.Query) -> Forecast:
        last = query.parts[0].clauses[-1]
        self._around.writes = is_write(query)
        self._around.changes_existing = changes_existing(query)
        self._result = last.projection if isinstance(last, s.Return) and not query.parts[1:] else None
        rows, _ = self._query(query, Flow)
        around = self._around
        return Forecast(
            rows if self._rows_written is None else self._rows_written,
            around.touched,
            self._gathered,
            self._products,
            around.walks,
            around.scans,
            self._writing.effects,
            around.spread,
            bool(around.hops or self._sized_lists or query.parts[1:] or self._selectivity.overruled),
            self._selectivity.inflated,
            self._needed,
            self._for_each_record,
        )

    def _query(self, query: s.Query, new_flow: Callable[[], Flow]) -> tuple[float, Flow]:
        rows = 0.0
        for part in query.parts:
            flow = new_flow()
            self._clauses(part.clauses, flow)
            rows += self._settle(flow).rows
        return rows, flow

    def _settle(self, flow: Flow) -> Part:
        if product := flow.product():
            self._products.append(product)
        return flow.settle()

    def _known(self, expression: s.Expression, flow: Flow) -> Bound:
        return known(expression, flow, self._parameters)

    def _clauses(self, clauses: Iterable[s.Clause], flow: Flow) -> None:
        for clause in clauses:
            if is_write(clause):
                rows = self._settle(flow).rows
                self._rows_written = rows if self._rows_written is None else self._rows_written
            if isinstance(clause, s.With | s.Return):
                self._look_into(clause.projection, flow)
            match clause:
                case s.Match(patterns, where, optional=False):
                    Matching(self._around, flow, patterns, where).apply()
                case s.Match(patterns, where):
                    inner = flow.nested(variable_names(clause))
                    Matching(self._around, inner, patterns, where).apply()
                    self._adopt(flow, inner, max(1.0, self._settle(inner).rows), clause)
                case s.Unwind(items, variable):
                    self._unwind(flow, items, variable)
                case s.With(projection) | s.Return(projection):
                    self._project(flow, projection)
                case s.CallSubquery():
                    self._call(flow, clause)
                case s.CallProcedure(yields=yields):
                    part = flow.add(Part(USUAL_LENGTH if yields else 1.0))
                    flow.variables |= {item.variable.name: Bound(part=part) for item in yields or ()}
                case s.LoadCsv(_, variable):
                    flow.variables[variable.name] = Bound(part=flow.add(Part(self._records(clause))))
                case s.Foreach(variable, items, body):
                    inner = flow.nested(variable_names(clause))
                    inner.repeats = flow.rows * flow.repeats
                    self._unwind(inner, items, variable)
                    self._clauses(body, inner)
                case _:
                    self._writing.apply(flow, clause)
            if isinstance(clause, s.With) and clause.where:
                Matching(self._around, flow, (), clause.where).apply()
            if not isinstance(clause, (s.CallSubquery, *UPDATES)):
                self._look_into(clause, flow)

    def _records(self, clause: s.LoadCsv) -> float:
        records = self._around.probes.records(clause)
        self._for_each_record |= records is None
        return 1.0 if records is None else records

    def _look_into(self, root: s.Node, flow: Flow) -> None:
        """Patterns inside expressions add no rows, but may walk as far as any other."""
        for node in s.walk(root, lambda node: not isinstance(node, PATTERN_EXPRESSIONS)):
            if isinstance(node, PATTERN_EXPRESSIONS):
                self._matches_per_row(flow, node)

    def _matches_per_row(self, flow: Flow, expression: s.Expression) -> float:
        if id(expression) not in self._matches:
            assert isinstance(expression, PATTERN_EXPRESSIONS)
            if isinstance(expression, s.SubqueryExpression):
                query = expression.query
            else:
                where = expression.where if isinstance(expression, s.PatternComprehension) else None
                query = s.Query((s.SingleQuery((s.Match((expression.pattern,), where),)),))
            names = variable_names(expression)
            self._matches[id(expression)], _ = self._query(query, lambda: flow.nested(names))
        return self._matches[id(expression)]

    def _adopt(self, flow: Flow, inner: Flow, rows_each: float, clause: s.Clause) -> None:
        """Take over a subquery's variables. One that uses no outer variable is a part of its own."""
        added = {name: bound for name, bound in inner.variables.items() if name not in flow.variables}
        used = flow.parts_of(variable_names(clause))
        if used:
            part = used[0]
            part.rows *= rows_each
        else:
            names = [name for name in added if name in variable_names(clause)] if inner.settle().names else []
            part = flow.add(Part(rows_each, names, clause.span, inner.settle().anchored))
        flow.variables |= {name: replace(bound, part=part) for name, bound in added.items()}

    def _call(self, flow: Flow, clause: s.CallSubquery) -> None:
        firsts = [part.clauses[0] for part in clause.query.parts]
        imports = [first.projection for first in firsts if isinstance(first, s.With)]
        if clause.import_all or any(projection.star for projection in imports):
            names = set(flow.variables)
        elif clause.imports is not None:
            names = {variable.name for variable in clause.imports}
        else:
            names = {name for projection in imports for name in variable_names(projection)}

        def new_flow() -> Flow:
            inner = flow.nested(names)
            inner.repeats = flow.rows * flow.repeats if is_write(clause) else inner.repeats
            return inner

        rows_each, inner = self._query(clause.query, new_flow)
        if isinstance(clause.query.parts[0].clauses[-1], s.Return):
            self._adopt(flow, inner, max(1.0, rows_each) if clause.optional else rows_each, clause)

    def _unwind(self, flow: Flow, list_: s.Expression, variable: s.Variable) -> None:
        items = self._known(list_, flow)
        self._sized_lists |= items.size is not None
        size = self._matches_per_row(flow, list_) if isinstance(list_, PATTERN_EXPRESSIONS) else length(items)
        used = flow.parts_of(variable_names(list_))
        part = flow.join(used) if used else flow.add(Part(1.0))
        part.rows *= size
        self._around.touched += part.rows * flow.repeats
        item = replace(items.item or Bound(), part=part)
        if not variable_names(list_) and is_harmless(list_) and items.size and items.size <= SAMPLE:
            clause = f"UNWIND {source(self._around.text, list_)} AS {quote_name(variable.name)}"
            item = replace(item, lookup=Lookup(clause, (variable.name,)))
        flow.variables[variable.name] = item

    def _project(self, flow: Flow, projection: s.Projection) -> None:
        items = {item.name: item.expression for item in projection.items}
        reshapes = (
            projection.distinct or projection.skip or projection.limit or contains_aggregate(projection)
        )
        is_last = projection is self._result  # then nothing needs to be found out about its columns
        if not reshapes:
            passed = {name: self._passed_on(flow, each) for name, each in items.items() if not is_last}
            flow.variables = flow.variables | passed if projection.star else passed
            return
        if projection.star:
            items = {name: s.Variable(name) for name in flow.variables} | items
        aggregates = {name for name, expression in items.items() if contains_aggregate(expression)}
        kept = rows = flow.rows
        if aggregates or projection.order:
            self._gathered = max(self._gathered, rows * flow.repeats)
        if aggregates or projection.distinct:
            keys = [expression for name, expression in items.items() if name not in aggregates]
            kept = groups(flow, keys, self._around) if keys else 1.0
        variables = {
            name: self._collected(flow, expression, rows / max(1.0, kept))
            if name in aggregates
            else self._passed_on(flow, expression)
            for name, expression in items.items()
            if not is_last
        }
        whole = self._settle(flow)
        skip, limit = (
            number(self._known(cut, flow)) if cut else None for cut in (projection.skip, projection.limit)
        )
        whole.rows = max(0.0, kept - (skip or 0.0))
        if projection.limit:
            whole.rows = min(whole.rows, USUAL_LENGTH if limit is None else limit)
        if is_last and limit is not None and rows:
            self._needed = min(1.0, ((skip or 0.0) + limit) / rows)
        whole.anchored |= len(aggregates) == len(items) or bool(projection.limit and (limit or 0) <= 1)
        regrouped = bool(aggregates or projection.distinct)
        for name, bound in variables.items():
            variables[name] = replace(bound, part=whole, after=None if regrouped else bound.after)
        flow.variables = variables

    def _passed_on(self, flow: Flow, expression: s.Expression) -> Bound:
        bound = self._known(expression, flow)
        if isinstance(expression, s.Variable):
            return replace(bound, distinct=flow.distinct(bound))
        parts = flow.parts_of(variable_names(expression))
        if isinstance(expression, PATTERN_EXPRESSIONS):
            bound = Bound(size=self._matches_per_row(flow, expression))
        return replace(
            bound, part=parts[0] if parts else None, distinct=groups(flow, [expression], self._around)
        )

    def _collected(self, flow: Flow, expression: s.Expression, rows_each: float) -> Bound:
        match expression:
            case s.FunctionCall("collect", (argument,), distinct):
                item = self._passed_on(flow, argument)
                return Bound(size=min(rows_each, item.distinct) if distinct else rows_each, item=item)
            case s.Slice(subject):
                whole = Flow()
                whole.variables["list"] = self._collected(flow, subject, rows_each)
                return self._known(replace(expression, subject=s.Variable("list")), whole)
            case s.CountStar() | s.FunctionCall("count"):
                return Bound(value=rows_each)
        return Bound()
