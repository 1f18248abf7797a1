"""apoc.periodic.iterate as clauses. Its statements are written out, so they can be judged before they run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import COMPILED, refusals
from ontoshell.cypher.parser import parse
from ontoshell.cypher.procedures.arguments import known_value, option, options_of
from ontoshell.cypher.procedures.trees import copied, item, rebuilt, with_dynamic_map
from ontoshell.cypher.semantics import resolve
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.findings import Span

ITERATE = "apoc.periodic.iterate"

_USUAL_ROWS = 10_000
_BATCH = "_batch"
# The last four change no answer: batches run one after the other, and one that failed would fail again.
_OPTIONS = (
    "batchSize",
    "batchMode",
    "iterateList",
    "params",
    "parallel",
    "concurrency",
    "retries",
    "planner",
)


def iteration(
    arguments: Mapping[str, s.Expression],
    summary: s.Variable,
    span: Span,
    expand: Callable[[s.Query], s.Query],
) -> list[s.Clause]:
    """They leave one row, with only `summary`. The config's variables must be the procedure's own."""
    options = options_of(arguments["config"], ITERATE, _OPTIONS)
    mode = option(
        options, "batchMode", str, "BATCH" if option(options, "iterateList", bool, True) else "SINGLE"
    )
    if mode.upper() not in ("BATCH", "SINGLE", "BATCH_SINGLE"):
        raise StatementError(
            "The batchMode must be BATCH, SINGLE or BATCH_SINGLE.", options["batchMode"].span
        )
    size = options.get("batchSize", s.Literal(_USUAL_ROWS))
    if facts.variable_names(size):
        raise Unsupported("The option batchSize must be written out, or a parameter.", size.span)
    params = options.get("params", s.MapLiteral(()))
    constants = sorted(facts.variable_names(params))

    def variables(names: Sequence[str]) -> tuple[s.Variable, ...]:
        return tuple(s.Variable(name, span=span) for name in names)

    source, columns = _returning(_statement(arguments["cypherIterate"]))
    action = _statement(arguments["cypherAction"])
    if len(action.parts) > 1:
        raise Unsupported(f"UNION in the second statement of {ITERATE} is not supported.", action.span)
    clauses = list(action.parts[0].clauses)
    batch = facts.local_name(_BATCH, 0)
    own = {name: name for name in columns} | {_BATCH: batch}
    if _BATCH in facts.parameter_names(action):
        row = s.MapLiteral(tuple(s.MapEntry(each.name, each) for each in variables(columns)))
        collected = item(s.FunctionCall("collect", (row,), span=span), *variables([batch]))
        clauses.insert(0, s.With(s.Projection((collected,)), span=span))
    if isinstance(clauses[-1], s.Return):
        clauses[-1] = s.Finish(span=clauses[-1].span)
    action = replace(action, parts=(s.SingleQuery(tuple(clauses)),))

    batching = s.Batching(size, "CONTINUE", replace(summary))
    last = item(s.FunctionCall("max", (replace(summary),), span=span), replace(summary))
    return [
        s.CallSubquery(expand(_bound(source, params, {})), variables(constants), span=span),
        s.CallBatches(
            expand(_bound(action, params, own)),
            variables(constants),
            batching=batching,
            columns=variables(columns),
            one_by_one=mode.upper() == "SINGLE",
            span=span,
        ),
        s.With(s.Projection((last,)), span=span),
    ]


def _statement(argument: s.Expression) -> s.Query:
    """Its spans lead into the string, where no escape or + has moved them."""
    text = known_value(argument, f"Each statement of {ITERATE}")
    if not isinstance(text, str):
        raise StatementError(f"Each statement of {ITERATE} must be a string.", argument.span)
    start, end = argument.span

    def moved(span: Span) -> Span:
        is_verbatim = isinstance(argument, s.Literal) and end - start == len(text) + 2
        return Span(start + 1 + span.start, start + 1 + span.end) if is_verbatim else argument.span

    def placed(node: s.Node) -> s.Node:
        spans = {
            each: moved(getattr(node, each))
            for each in ("span", "name_span", "key_span")
            if hasattr(node, each)
        }
        return replace(node, **spans)

    try:
        query = parse(text)
        if not isinstance(query, s.Query):
            raise Unsupported(f"{ITERATE} runs only queries, and no schema statement.")
        if lacking := refusals(query.features, COMPILED):
            raise lacking[0]
    except StatementError as error:
        raise type(error)(error.message, moved(error.span or Span(0, len(text))), kind=error.kind) from None
    return rebuilt(query, placed)


def _returning(query: s.Query) -> tuple[s.Query, tuple[str, ...]]:
    """The query with a name for each column, as a subquery needs; and those names."""
    columns = resolve(query).columns

    def named(part: s.SingleQuery) -> s.SingleQuery:
        *clauses, last = part.clauses
        if isinstance(last, s.Return):
            items = tuple(
                each
                if isinstance(each.expression, s.Variable)
                else replace(each, alias=s.Variable(each.name))
                for each in last.projection.items
            )
            return s.SingleQuery((*clauses, replace(last, projection=replace(last.projection, items=items))))
        if not (isinstance(last, s.CallProcedure) and columns):
            raise StatementError(f"The first statement of {ITERATE} must end with RETURN.", last.span)
        yields = last.yields or tuple(s.YieldItem(name, s.Variable(name)) for name in columns)
        returned = s.Return(s.Projection((), star=True), span=last.span)
        return s.SingleQuery((replace(last, yields=yields, yield_star=False), returned))

    return replace(query, parts=tuple(map(named, query.parts))), columns


def _bound(query: s.Query, params: s.Expression, variables: Mapping[str, str]) -> s.Query:
    """With each of its parameters replaced by a variable, or by an entry of `params`."""

    def value(node: s.Node) -> s.Node:
        if isinstance(node, s.NodePattern | s.RelationshipPattern):
            return with_dynamic_map(node)
        if not isinstance(node, s.Parameter):
            return node
        if node.name in variables:
            return s.Variable(variables[node.name], span=node.span)
        if not isinstance(params, s.MapLiteral):
            return s.Property(copied(params), node.name, span=node.span)
        for entry in params.entries:
            if entry.key == node.name:
                return copied(entry.value)
        message = f"${node.name} has no value inside {ITERATE}. Pass it as {{params: {{{node.name}: …}}}}."
        raise StatementError(message, node.span, kind="MissingParameter")

    return rebuilt(query, value)
