"""The SQL that is sent for a statement: the user's own text inside `cypher()`, with its columns counted."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from ontoshell.compiler.values.fragments import quote
from ontoshell.cypher import facts, lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import quote_name, strip_terminator
from ontoshell.engines.age.build import Build
from ontoshell.engines.age.crashes import crash
from ontoshell.engines.age.refusals import refusals
from ontoshell.engines.age.spelling import own_syntax
from ontoshell.model.errors import CypherSyntaxError, StatementError
from ontoshell.model.findings import Edit, Fix, Span
from ontoshell.model.frozen import frozen

# AGE runs these as something else. The guard says what, so they are not refused here.
MISREAD_ERRORS = ("CreatingVarLength", "DifferentColumnsInUnion")

# Reading a literal of its type loads AGE's library, for any user and in any backend of a pool, just before
# PostgreSQL hands it the statement.
_LOAD_LIBRARY = "WHERE '1'::ag_catalog.agtype IS NOT NULL"
_PATH_FUNCTIONS = ("shortest_path", "all_shortest_paths", "vertex_stats", "graph_stats")
_LONGEST_PLANNED_RANGE = 10_000


@frozen
class Call:
    """One statement as SQL."""

    sql: str
    offset: int  # of the Cypher in it
    edits: tuple[Edit, ...]

    def position(self, in_sql: int) -> int:
        """Where in the user's text this character of the SQL came from."""
        offset = in_sql - self.offset
        for edit in self.edits:
            if offset <= edit.span.start:
                break
            offset = max(edit.span.start, offset - len(edit.text) + edit.span.end - edit.span.start)
        return max(0, offset)


@frozen
class Prepared:
    text: str
    resolved: Resolved
    errors: tuple[StatementError, ...]  # it must not be sent unless there are none
    edits: tuple[Edit, ...] = ()
    columns: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    walks_paths: bool = False  # through the backend's own copy of the graph

    @property
    def statement(self) -> s.Statement:
        return self.resolved.statement

    @property
    def write(self) -> bool:
        return facts.is_write(self.statement)

    @property
    def cypher(self) -> str:
        """What AGE gets."""
        return _edited(self.text, self.edits)

    def call(self, graph: str, *, only_to_plan: bool = False) -> Call:
        edits = self.edits
        if only_to_plan:
            edits = tuple(sorted((*edits, *_unfolded_ranges(self.statement)), key=lambda edit: edit.span))
        cypher = _edited(self.text, edits)
        tag = dollar_tag(cypher)
        start = f"SELECT * FROM ag_catalog.cypher({quote(graph)}, {tag} "
        columns = ", ".join(f"c{at} ag_catalog.agtype" for at in range(len(self.columns) or 1))
        end = f"\n{tag}{', $1' if self.parameters else ''}) AS ({columns}) {_LOAD_LIBRARY}"
        return Call(start + cypher + end, len(start), edits)


def dollar_tag(text: str) -> str:
    tags = (f"${'cypher' * bool(number)}{number if number > 1 else ''}$" for number in count())
    return next(tag for tag in tags if tag not in text)


@lru_cache(maxsize=32)
def prepare(text: str, build: Build) -> Prepared:
    """It raises a syntax error. What we can't read can't be checked for crashes, and is never sent."""
    try:
        resolved = resolve(parse(text), foreign=True)
    except CypherSyntaxError as error:
        raise (error.span and own_syntax(text, error.span.start)) or error from None
    statement = resolved.statement
    errors = [*refusals(text, resolved, build)]
    errors += (error for error in resolved.errors if error.kind not in MISREAD_ERRORS)
    if not errors and (danger := crash(text, resolved, build)):
        errors.append(danger)
    if errors or not isinstance(statement, s.Query):
        return Prepared(text, resolved, tuple(errors))
    nodes = list(facts.skim(statement))
    edits = [edit for part in statement.parts for edit in _spelled_out_star(text, resolved, part)]
    edits += (edit for part in statement.parts for edit in _eager_before_delete(part))
    if build.has_old_grammar:
        projections = (node for node in nodes if isinstance(node, s.With | s.Return))
        edits += (edit for clause in projections for edit in _sorted_by_expressions(text, resolved, clause))
    walks_paths = any(
        isinstance(node, s.Length) or (isinstance(node, s.FunctionCall) and node.name in _PATH_FUNCTIONS)
        for node in nodes
    )
    edits.sort(key=lambda edit: edit.span)
    names = facts.parameter_names(statement)
    return Prepared(text, resolved, (), tuple(edits), _columns(resolved, statement), names, walks_paths)


def _edited(text: str, edits: tuple[Edit, ...]) -> str:
    return Fix("", edits).apply(strip_terminator(text) if ";" in text else text)


def _columns(resolved: Resolved, query: s.Query) -> tuple[str, ...]:
    last = query.parts[0].clauses[-1]
    if isinstance(last, s.CallProcedure):
        return tuple(item.variable.name for item in last.yields or ()) or (last.name.rpartition(".")[2],)
    return tuple(resolved.columns_of(last)) if isinstance(last, s.Return) else ()


def _spelled_out_star(text: str, resolved: Resolved, query: s.SingleQuery) -> Iterator[Edit]:
    """AGE's own `RETURN *` has its columns in another order."""
    last = query.clauses[-1]
    if isinstance(last, s.Return) and last.projection.star:
        names = facts.starred(last.projection, resolved.scope_before(last), last=True)
        _, _, start, end = next(token for token in lexer.scan(text, last.span.start) if token[0] == "*")
        yield Edit(Span(start, end), f" {', '.join(map(quote_name, names))} ")


def _eager_before_delete(query: s.SingleQuery) -> Iterator[Edit]:
    """Once AGE has deleted something, its MATCH goes on with another snapshot, and so misses rows.

    A sort takes in every row first. Its key is the same for all, but the planner can't know that.
    """
    first = next((at for at, clause in enumerate(query.clauses) if facts.is_write(clause)), 0)
    if first and isinstance(clause := query.clauses[first], s.Delete):
        start = clause.span.start
        yield Edit(Span(start, start), "WITH * ORDER BY 0 * rand() /* match all rows first */ ")


def _sorted_by_expressions(text: str, resolved: Resolved, clause: s.With | s.Return) -> Iterator[Edit]:
    """1.5.0 knows no alias in ORDER BY, but takes the expression that it stands for."""
    for key in clause.projection.order:
        for node in s.walk(key):
            binding = resolved.binding_of(node)
            item = binding and binding.declared_by
            if (
                isinstance(item, s.ReturnItem)
                and any(item is each for each in clause.projection.items)
                and item.name not in resolved.scope_before(clause)
                and not facts.is_random(item)
            ):
                yield Edit(node.span, f"({text[slice(*item.expression.span)]})")


def _unfolded_ranges(statement: s.Statement) -> Iterator[Edit]:
    """The planner would build a constant range, however long, unless a volatile call stops it."""
    for node in facts.skim(statement):
        if isinstance(node, s.FunctionCall) and node.name == "range" and len(node.arguments) > 1:
            bounds = [each.value if isinstance(each, s.Literal) else None for each in node.arguments[:2]]
            if not all(isinstance(each, int) and abs(each) <= _LONGEST_PLANNED_RANGE for each in bounds):
                end = node.arguments[1].span.end
                yield Edit(Span(end, end), " + toInteger(rand() * 0)")
