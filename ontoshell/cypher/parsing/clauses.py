"""Clauses and the queries made of them. Which clause may follow which is left to the semantic analysis."""

from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import Feature
from ontoshell.cypher.parsing.recovery import next_clause
from ontoshell.cypher.parsing.updates import UpdateParser
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Edit, Fix, Span

_REFUSED = {
    "USE": ("USE", "Choose a graph with :use."),
    "LET": ("LET", "Use WITH *, value AS name."),
    "FILTER": ("FILTER", "Use WITH * WHERE."),
    "NEXT": ("NEXT", "Use WITH."),
    "START": ("START", "Use MATCH."),
    "SELECT": ("SQL", "This is a Cypher shell: try MATCH (n) RETURN n LIMIT 10."),
}
_DESCENDING = {"ASC": False, "ASCENDING": False, "DESC": True, "DESCENDING": True}
_ORDERING = ("ORDER", "SKIP", "OFFSET", "LIMIT")
_INNER_KEYWORDS = ("WHERE", "UNION", "AND", "CONTAINS", "STARTS", "YIELD", "DESC")


class ClauseParser(UpdateParser):
    def query(self, closer: str) -> s.Query:
        start = self.start
        parts = [self._single_query(closer)]
        union_all = False
        while self.key == "UNION":
            union_start = self.start
            self.advance()
            keeps_all = not self.accept("DISTINCT") and self.accept("ALL")
            if len(parts) > 1 and keeps_all != union_all:
                message = "UNION and UNION ALL can't be mixed in one query."
                self.error(message, self.since(union_start), "InvalidClauseComposition")
            union_all = keeps_all
            parts.append(self._single_query(closer))
        return s.Query(tuple(parts), union_all, span=self.since(start))

    def _single_query(self, closer: str) -> s.SingleQuery:
        start = self.start
        return s.SingleQuery(self._clauses(closer), span=self.since(start))

    def _clauses(self, closer: str) -> tuple[s.Clause, ...]:
        clauses: list[s.Clause] = []
        state = self.depth, self.deepest, self.bar_ends_expression
        while not clauses or self.key not in (closer, "UNION", "end"):
            start = self.start
            try:
                if self.key == "USING" and self.peek() == "PERIODIC":
                    self._periodic_commit()
                elif reader := self._READERS.get(self.key):
                    clauses.append(reader(self, start))
                else:
                    self._no_clause(clauses[-1] if clauses else None, closer)
            except StatementError as error:
                self.report(error)
                self.depth, self.deepest, self.bar_ends_expression = state
                openers = {*self._READERS, "UNION"} - {*_ORDERING}
                self.end = next_clause(self.text, start, (error.span or self.here).start, openers, closer)
                self.advance()
                clauses.append(s.With(s.Projection((), star=True), bare=True, span=self.since(start)))
                if self.key == ";":
                    break
        return tuple(clauses)

    def _no_clause(self, last: s.Clause | None, closer: str) -> NoReturn:
        if self.key in _REFUSED:
            self.refuse(*_REFUSED[self.key])
        if last is None:
            self.fail("a clause such as MATCH, CREATE or RETURN", self._READERS)
        if self.key == "GROUP":
            self.error("Cypher has no GROUP BY: the columns without an aggregate are the keys.", self.here)
        ending = "the end of the statement" if closer == ";" else f"'{closer}'"
        expected = ending if isinstance(last, s.Return) else f"another clause or {ending}"
        self.fail(expected, [*self._READERS, *_INNER_KEYWORDS])

    def _periodic_commit(self) -> None:
        start = self.start
        self.phrase("USING", "PERIODIC", "COMMIT")
        self.accept("integer")
        span = self.since(start)
        blank = len(self.text[span.end : self.start]) - len(self.text[span.end : self.start].lstrip())
        fix = Fix("Leave out USING PERIODIC COMMIT", (Edit(Span(start, span.end + blank), ""),))
        self.outdated("USING PERIODIC COMMIT", "Leave it out: LOAD CSV is one bulk write.", span, fix)

    def subquery_body(self) -> s.Query:
        self.expect("{")
        start = self.start
        if self.key in self._READERS and self.peek() != "=":
            query = self.query("}")
        else:
            match = s.Match(self.separated(self.path), self.where(), span=self.since(start))
            query = s.Query((s.SingleQuery((match,), span=match.span),), span=match.span)
        self.expect("}")
        return query

    def _optional(self, start: int) -> s.Clause:
        self.advance()
        return (
            self._call_clause(start, optional=True)
            if self.key == "CALL"
            else self._match(start, optional=True)
        )

    def _match(self, start: int, *, optional: bool = False) -> s.Clause:
        self.expect("MATCH")
        if self.key in ("REPEATABLE", "DIFFERENT") and self.peek() != "=":
            self.refuse(f"The match mode {self.key}")
        patterns = self.separated(self.path)
        hints = []
        while self.key == "USING":
            hint_start = self.start
            self._planner_hint()
            hints.append(self.text[hint_start : self.previous_end])
        return s.Match(patterns, self.where(), optional, hints=tuple(hints), span=self.since(start))

    def _planner_hint(self) -> None:
        self.advance()
        if self.phrase("JOIN", "ON"):
            self.separated(lambda: self.name("a variable"))
            return
        indexed = not self.accept("SCAN")
        if indexed:
            if self.key in ("RANGE", "TEXT", "POINT", "BTREE"):
                self.advance()
            self.expect("INDEX", "INDEX, SCAN or JOIN")
            self.accept("SEEK")
        self.name("a variable")
        self.expect(":")
        self.label_name()
        if indexed:
            self.expect("(")
            self.listed(lambda: self.name("a property name"), ")")

    def _unwind(self, start: int) -> s.Clause:
        self.advance()
        source = self.expression()
        self.expect("AS")
        return s.Unwind(source, self.declaration(), span=self.since(start))

    def _with(self, start: int) -> s.Clause:
        self.advance()
        return s.With(self.projection(), self.where(), span=self.since(start))

    def _return(self, start: int) -> s.Clause:
        self.advance()
        projection = self.projection()
        if self.key in _ORDERING:
            later = "LIMIT" if projection.limit else "SKIP" if projection.skip else ""
            self.error(
                f"{self.key} goes before {later}." if later else f"{self.key} is here twice.", self.here
            )
        return s.Return(projection, span=self.since(start))

    def _ordering(self, start: int) -> s.Clause:
        self.uses(Feature.BARE_ORDERING)
        projection = self._ordered(start, (), star=True, distinct=False)
        return s.With(projection, bare=True, span=projection.span)

    def _finish(self, start: int) -> s.Clause:
        self.uses(Feature.FINISH)
        self.advance()
        return s.Finish(span=self.since(start))

    def projection(self) -> s.Projection:
        start = self.start
        distinct = self.accept("DISTINCT")
        star = self.accept("*")
        items = self.separated(self._return_item) if not star or self.accept(",") else ()
        return self._ordered(start, items, star=star, distinct=distinct)

    def _ordered(
        self, start: int, items: tuple[s.ReturnItem, ...], *, star: bool, distinct: bool
    ) -> s.Projection:
        order = self.separated(self._sort_item) if self.phrase("ORDER", "BY") else ()
        skip = self.expression() if self.accept("SKIP") or self.accept("OFFSET") else None
        limit = self.expression() if self.accept("LIMIT") else None
        return s.Projection(items, star, distinct, order, skip, limit, span=self.since(start))

    def _return_item(self) -> s.ReturnItem:
        start = self.start
        expression = self.expression()
        text = self.text[start : self.previous_end].replace("\r\n", "\n")
        alias = self.declaration() if self.accept("AS") else None
        return s.ReturnItem(expression, alias, text, span=self.since(start))

    def _sort_item(self) -> s.SortItem:
        start = self.start
        expression = self.expression()
        descending = _DESCENDING.get(self.key)
        if descending is not None:
            self.advance()
        return s.SortItem(expression, bool(descending), span=self.since(start))

    def _foreach(self, start: int) -> s.Clause:
        self.advance()
        self.expect("(")
        variable, source = self.iteration()
        self.expect("|")
        clauses = self.nested(lambda: self._clauses(")"))
        self.expect(")")
        return s.Foreach(variable, source, clauses, span=self.since(start))

    def _load_csv(self, start: int) -> s.Clause:
        self.phrase("LOAD", "CSV")
        headers = self.phrase("WITH", "HEADERS")
        self.expect("FROM")
        source = self.expression()
        self.expect("AS")
        variable = self.declaration()
        delimiter = None
        if self.accept("FIELDTERMINATOR"):
            delimiter = lexer.decode_string(self.word, self.here) if self.key == "string" else ""
            if len(delimiter) != 1:
                self.fail("one character in quotes, such as ';'")
            self.advance()
        return s.LoadCsv(source, variable, headers, delimiter, span=self.since(start))

    def _call_clause(self, start: int, *, optional: bool = False) -> s.Clause:
        self.advance()
        if self.key in ("{", "("):
            return self._call_subquery(start, optional)
        if optional:
            self.uses(Feature.OPTIONAL_PROCEDURE, self.since(start))
        name_start = self.start
        name = ".".join(self.separated(lambda: self.identifier("a procedure name or '{'"), "."))
        name_span = self.since(name_start)
        arguments = self.listed(self.expression, ")") if self.accept("(") else None
        yields = where = None
        star = False
        if self.accept("YIELD") and not (star := self.accept("*")):
            yields = self.separated(self._yield_item)
            where = self.where()
        return s.CallProcedure(
            name, arguments, yields, where, star, optional, name_span=name_span, span=self.since(start)
        )

    def _yield_item(self) -> s.YieldItem:
        start = self.start
        column = self.declaration()
        variable = self.declaration() if self.accept("AS") else column
        return s.YieldItem(column.name, variable, span=self.since(start))

    def _call_subquery(self, start: int, optional: bool) -> s.Clause:
        imports = None
        import_all = False
        if self.accept("("):
            import_all = self.phrase("*", ")")
            imports = () if import_all else self.listed(self.declaration, ")")
        self.expect("{")
        query = self.nested(lambda: self.query("}"))
        self.expect("}")
        batching = self._batching() if self.key == "IN" else None
        return s.CallSubquery(query, imports, import_all, optional, batching, span=self.since(start))

    def _batching(self) -> s.Batching:
        start = self.start
        self.advance()
        concurrency = self.expression() if self.key in ("integer", "parameter", "-") else None
        concurrent = self.accept("CONCURRENT") or concurrency is not None
        self.expect("TRANSACTIONS")
        rows = status = None
        on_error: Any = None
        while self.key in ("OF", "ON", "REPORT"):
            part_start = self.start
            if self.accept("OF"):
                rows = self.expression()
                if not self.accept("ROW"):
                    self.expect("ROWS")
            elif self.phrase("REPORT", "STATUS", "AS"):
                status = self.declaration()
                self.uses(Feature.REPORT_STATUS, self.since(part_start))
            else:
                self.phrase("ON", "ERROR")
                if (on_error := self.key) not in ("CONTINUE", "BREAK", "FAIL"):
                    self.fail("CONTINUE, BREAK or FAIL", ("CONTINUE", "BREAK", "FAIL"))
                self.advance()
                if on_error != "FAIL":
                    self.uses(Feature.ON_ERROR, self.since(part_start))
        return s.Batching(rows, on_error, status, concurrent, concurrency, span=self.since(start))

    _READERS: ClassVar[dict[str, Callable[["ClauseParser", int], s.Clause]]] = {
        "MATCH": _match,
        "OPTIONAL": _optional,
        "UNWIND": _unwind,
        "WITH": _with,
        "RETURN": _return,
        "CREATE": UpdateParser.create_clause,
        "MERGE": UpdateParser.merge_clause,
        "SET": UpdateParser.set_clause,
        "REMOVE": UpdateParser.remove_clause,
        "DELETE": UpdateParser.delete_clause,
        "DETACH": UpdateParser.delete_clause,
        "NODETACH": UpdateParser.delete_clause,
        "FOREACH": _foreach,
        "LOAD": _load_csv,
        "CALL": _call_clause,
        "INSERT": UpdateParser.create_clause,
        "FINISH": _finish,
        **dict.fromkeys(_ORDERING, _ordering),
    }
