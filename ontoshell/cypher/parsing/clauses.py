"""Clauses and the queries made of them. Which clause may follow which is left to the semantic analysis."""

from collections.abc import Callable
from typing import ClassVar

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.expressions import ExpressionParser

_REFUSED = {
    "USE": ("USE", "Choose a graph with :use."),
    "USING": ("USING PERIODIC COMMIT", "Leave it out: LOAD CSV is one bulk write."),
    "FINISH": ("FINISH", ""),
    "INSERT": ("INSERT", "Use CREATE."),
    "LET": ("LET", "Use WITH *, value AS name."),
    "FILTER": ("FILTER", "Use WITH * WHERE."),
    "NEXT": ("NEXT", "Use WITH."),
    "START": ("START", "Use MATCH."),
    "SELECT": ("SQL", "This is a Cypher shell: try MATCH (n) RETURN n LIMIT 10."),
}
_DESCENDING = {"ASC": False, "ASCENDING": False, "DESC": True, "DESCENDING": True}
_INNER_KEYWORDS = ("WHERE", "ORDER", "LIMIT", "SKIP", "UNION", "AND", "CONTAINS", "STARTS", "YIELD", "DESC")


class ClauseParser(ExpressionParser):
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
        while reader := self._READERS.get(self.key):
            start = self.start
            clauses.append(reader(self, start))
        if self.key in _REFUSED:
            self.refuse(*_REFUSED[self.key])
        if not clauses:
            self.fail("a clause such as MATCH, CREATE or RETURN", self._READERS)
        if self.key not in (closer, "UNION", "end"):
            last = clauses[-1]
            if self.key in ("ORDER", "SKIP", "LIMIT") and not isinstance(last, s.Return | s.With):
                self.refuse(f"{self.key} without WITH or RETURN", "Put WITH * before it.")
            if self.key == "GROUP":
                self.error(
                    "Cypher has no GROUP BY: the columns without an aggregate are the keys.", self.here
                )
            if self.key == "NOT" and self.peek() in ("IN", "CONTAINS", "STARTS", "ENDS"):
                self.error("NOT goes before the whole test, as in NOT x IN list.", self.here)
            ending = "the end of the statement" if closer == ";" else f"'{closer}'"
            expected = ending if isinstance(last, s.Return) else f"another clause or {ending}"
            self.fail(expected, [*self._READERS, *_INNER_KEYWORDS])
        return tuple(clauses)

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
        while self.key == "USING":
            self._planner_hint()
        return s.Match(patterns, self.where(), optional, span=self.since(start))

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
        return s.Return(self.projection(), span=self.since(start))

    def projection(self) -> s.Projection:
        start = self.start
        distinct = self.accept("DISTINCT")
        star = self.accept("*")
        items = self.separated(self._return_item) if not star or self.accept(",") else ()
        order = self.separated(self._sort_item) if self.phrase("ORDER", "BY") else ()
        skip = self.expression() if self.accept("SKIP") or self.accept("OFFSET") else None
        limit = self.expression() if self.accept("LIMIT") else None
        if limit is not None and self.key in ("SKIP", "OFFSET", "ORDER"):
            self.error(f"{self.key} goes before LIMIT.", self.here)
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

    def _create(self, start: int) -> s.Clause:
        self.advance()
        if self.kind == "name" and self.peek() != "=":
            if self.key == "UNIQUE":
                self.refuse("CREATE UNIQUE", "Use MERGE.")
            if self.key in ("INDEX", "CONSTRAINT"):
                self.error(f"CREATE {self.key} is a statement of its own. Put ';' before it.", self.here)
        return s.Create(self.separated(self.path), span=self.since(start))

    def _merge(self, start: int) -> s.Clause:
        self.advance()
        pattern = self.path()
        if self.key == ",":
            self.error("MERGE takes one pattern. Write a MERGE for each.", self.here)
        actions: dict[str, list[s.SetItem]] = {"CREATE": [], "MATCH": []}
        while self.accept("ON"):
            if self.key not in actions:
                self.fail("CREATE or MATCH", actions)
            items = actions[self.key]
            self.advance()
            self.expect("SET")
            items += self.separated(self._set_item)
        return s.Merge(pattern, tuple(actions["CREATE"]), tuple(actions["MATCH"]), span=self.since(start))

    def _set(self, start: int) -> s.Clause:
        self.advance()
        return s.Set(self.separated(self._set_item), span=self.since(start))

    def _changed_part(self) -> s.Variable | s.Property:
        target = self.target()
        if isinstance(target, s.Subscript):
            self.refuse(
                "Changing a property or item by a subscript", "Write n.key, or n += map.", target.span
            )
        if not isinstance(target, s.Variable | s.Property):
            self.error("Expected a variable, or a property such as n.name.", target.span)
        return target

    def _changed_labels(self) -> tuple[s.Name, ...]:
        labels = []
        while self.accept(":"):
            labels.append(self.label_name())
        return tuple(labels)

    def _set_item(self) -> s.SetItem:
        start = self.start
        target = self._changed_part()
        if isinstance(target, s.Property):
            self.expect("=")
            return s.SetProperty(target, self.expression(), span=self.since(start))
        if self.key == ":":
            return s.SetLabels(target, self._changed_labels(), span=self.since(start))
        merge = self.accept("+=")
        if not merge:
            self.expect("=", "a property, a label, '=' or '+='")
        return s.SetProperties(target, self.expression(), merge, span=self.since(start))

    def _remove(self, start: int) -> s.Clause:
        self.advance()
        return s.Remove(self.separated(self._remove_item), span=self.since(start))

    def _remove_item(self) -> s.RemoveProperty | s.RemoveLabels:
        start = self.start
        target = self._changed_part()
        if isinstance(target, s.Property):
            return s.RemoveProperty(target, span=self.since(start))
        if self.key != ":":
            self.error("REMOVE takes a property or a label. To remove a node, use DELETE.", target.span)
        return s.RemoveLabels(target, self._changed_labels(), span=self.since(start))

    def _delete(self, start: int) -> s.Clause:
        detach = not self.accept("NODETACH") and self.accept("DETACH")
        self.expect("DELETE")
        return s.Delete(self.separated(self.expression), detach, span=self.since(start))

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
            self.refuse("OPTIONAL CALL of a procedure")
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
            name, arguments, yields, where, star, name_span=name_span, span=self.since(start)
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
        if batched := self.accept("IN"):
            self._batching()
        return s.CallSubquery(query, imports, import_all, optional, batched, span=self.since(start))

    def _batching(self) -> None:
        """The sizes are dropped. What would go on after a failed batch can't be done in one transaction."""
        if self.key in ("integer", "parameter"):
            self.expression()
        self.accept("CONCURRENT")
        self.expect("TRANSACTIONS")
        while self.key in ("OF", "ON", "REPORT"):
            if self.accept("OF"):
                self.expression()
                if not self.accept("ROW"):
                    self.expect("ROWS")
            elif not (self.phrase("ON", "ERROR") and self.accept("FAIL")):
                feature = "REPORT STATUS" if self.key == "REPORT" else "ON ERROR other than FAIL"
                self.refuse(feature, "All the rows are written in one transaction, or none is.")

    _READERS: ClassVar[dict[str, Callable[["ClauseParser", int], s.Clause]]] = {
        "MATCH": _match,
        "OPTIONAL": _optional,
        "UNWIND": _unwind,
        "WITH": _with,
        "RETURN": _return,
        "CREATE": _create,
        "MERGE": _merge,
        "SET": _set,
        "REMOVE": _remove,
        "DELETE": _delete,
        "DETACH": _delete,
        "NODETACH": _delete,
        "FOREACH": _foreach,
        "LOAD": _load_csv,
        "CALL": _call_clause,
    }
