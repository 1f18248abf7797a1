"""Clauses, queries and schema commands as text."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import assert_never

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.value_types import spell_type
from ontoshell.cypher.printing.expressions import ExpressionPrinter
from ontoshell.cypher.text import literal, quote_name

_RULES = {"unique": "IS UNIQUE", "key": "IS KEY", "exists": "IS NOT NULL"}


class StatementPrinter(ExpressionPrinter):
    def statement(self, statement: s.Statement) -> str:
        """Each comment comes before the outermost clause that followed it, or else last."""
        waiting = deque(statement.comments)

        def comments_before(position: float) -> str:
            text = ""
            while waiting and waiting[0].span.start < position:
                comment = waiting.popleft().text
                text += comment + ("\n" if comment.startswith("//") else " ")
            return text

        if isinstance(statement, s.Query):
            text = _union(statement).join(
                " ".join(comments_before(clause.span.start) + self.clause(clause) for clause in part.clauses)
                for part in statement.parts
            )
        else:
            text = comments_before(statement.span.start) + self._command(statement)
        return f"{text} {comments_before(float('inf'))[:-1]}" if waiting else text

    def query(self, query: s.Query) -> str:
        return _union(query).join(self.clauses(part.clauses) for part in query.parts)

    def clauses(self, clauses: Iterable[s.Clause]) -> str:
        return " ".join(map(self.clause, clauses))

    def clause(self, node: s.Clause) -> str:
        if id(node) in self.verbatim:
            return self.verbatim[id(node)]
        show = self.expression
        match clause := s.exhaustive(node):
            case s.Match(patterns, where, optional):
                head = " ".join(
                    ["OPTIONAL MATCH" if optional else "MATCH", self._paths(patterns), *clause.hints]
                )
                return head + self.after("WHERE", where)
            case s.Unwind(source, variable):
                return f"UNWIND {show(source)} AS {show(variable)}"
            case s.With(projection, bare=True):
                return self._ordering(projection).lstrip() or "WITH *"
            case s.With(projection, where):
                return f"WITH {self.projection(projection)}{self.after('WHERE', where)}"
            case s.Return(projection):
                return f"RETURN {self.projection(projection)}"
            case s.Finish():
                return "FINISH"
            case s.Create(patterns):
                return f"CREATE {self._paths(patterns)}"
            case s.Merge(pattern, on_create, on_match):
                actions = (("CREATE", on_create), ("MATCH", on_match))
                return f"MERGE {self.path(pattern)}" + "".join(
                    f" ON {event} SET {self._changes(items)}" for event, items in actions if items
                )
            case s.Set():
                return f"SET {self._changes(clause.items)}"
            case s.Remove():
                return f"REMOVE {self._changes(clause.items)}"
            case s.Delete(targets, detach):
                return f"{'DETACH ' * detach}DELETE {self.expressions(targets)}"
            case s.Foreach(variable, source, clauses):
                return f"FOREACH ({show(variable)} IN {self.before_bar(source)} | {self.clauses(clauses)})"
            case s.LoadCsv(source, variable, headers, delimiter):
                ending = "" if delimiter is None else f" FIELDTERMINATOR {literal(delimiter)}"
                return f"LOAD CSV {'WITH HEADERS ' * headers}FROM {show(source)} AS {show(variable)}{ending}"
            case s.CallProcedure():
                return "OPTIONAL " * clause.optional + self._procedure(clause)
            case s.CallSubquery(query, imports, import_all, optional, batching):
                scope = "" if imports is None else f"({'*' if import_all else self.expressions(imports)}) "
                ending = self._batching(batching) if batching else ""
                return f"{'OPTIONAL ' * optional}CALL {scope}{{ {self.query(query)} }}{ending}"
            case _:
                assert_never(clause)

    def projection(self, projection: s.Projection) -> str:
        items = ["*"] * projection.star + [self.item(item) for item in projection.items]
        return "DISTINCT " * projection.distinct + ", ".join(items) + self._ordering(projection)

    def item(self, item: s.ReturnItem) -> str:
        """A column without an alias is named by its text, so that stays as it was typed."""
        if item.alias is None and item.text and not isinstance(item.expression, s.Variable):
            return item.text
        return self.expression(item.expression) + self.after("AS", item.alias)

    def change(self, item: s.SetItem | s.RemoveProperty | s.RemoveLabels) -> str:
        match item:
            case s.SetProperty(target, value):
                return f"{self.expression(target)} = {self.expression(value)}"
            case s.SetProperties(variable, value, merge):
                return f"{self.expression(variable)} {'+' * merge}= {self.expression(value)}"
            case s.RemoveProperty(target):
                return self.expression(target)
        return self.expression(item.variable) + self.labels((*item.labels, *item.dynamic))

    def _changes(self, items: Iterable[s.SetItem | s.RemoveProperty | s.RemoveLabels]) -> str:
        return ", ".join(map(self.change, items))

    def _paths(self, patterns: Sequence[s.PathPattern]) -> str:
        return ", ".join(map(self.path, patterns))

    def _ordering(self, projection: s.Projection) -> str:
        keys = ", ".join(
            self.expression(key.expression) + " DESC" * key.descending for key in projection.order
        )
        paging = self.after("SKIP", projection.skip) + self.after("LIMIT", projection.limit)
        return f" ORDER BY {keys}{paging}" if keys else paging

    def _procedure(self, call: s.CallProcedure) -> str:
        text = "CALL " + ".".join(map(quote_name, call.name.split(".")))
        text += "" if call.arguments is None else f"({self.expressions(call.arguments)})"
        columns = ", ".join(
            quote_name(item.column)
            + self.after("AS", None if item.variable.name == item.column else item.variable)
            for item in call.yields or ()
        )
        return (
            text
            + (f" YIELD {columns or '*'}" if columns or call.yield_star else "")
            + self.after("WHERE", call.where)
        )

    def _batching(self, batching: s.Batching) -> str:
        return "".join(
            (
                self.after("IN", batching.concurrency) or " IN",
                " CONCURRENT" * batching.concurrent + " TRANSACTIONS",
                self.after("OF", batching.rows) + " ROWS" * bool(batching.rows),
                f" ON ERROR {batching.on_error}" if batching.on_error else "",
                self.after("REPORT STATUS AS", batching.status),
            )
        )

    def _command(self, command: s.SchemaCommand) -> str:
        match command:
            case s.CreateIndex():
                head = " ".join(filter(None, ("CREATE", command.kind, "INDEX"))) + self._new_name(command)
                if command.kind != "LOOKUP" and not command.properties:
                    head = head.replace("INDEX", "EDGE INDEX", command.on_relationships)
                    return (
                        f"{head} ON :{quote_name(command.label.name)}{self.after('OPTIONS', command.options)}"
                    )
                if command.kind == "LOOKUP":
                    body = (
                        "()-[n]-() ON EACH type(n)" if command.on_relationships else "(n) ON EACH labels(n)"
                    )
                else:
                    keys = _keys(command.properties)
                    body = f"{_subject(command, *command.more_labels)} ON "
                    body += f"EACH [{keys}]" if command.kind == "FULLTEXT" else f"({keys})"
                return f"{head} FOR {body}{self.after('OPTIONS', command.options)}"
            case s.CreateConstraint():
                return f"CREATE CONSTRAINT{self._constraint(command, 'FOR', 'REQUIRE')}"
            case s.DropIndex(label=s.Name(label)):
                keys = ", ".join(quote_name(key.name) for key in command.properties)
                return f"DROP INDEX ON :{quote_name(label)}{keys and f'({keys})'}"
            case s.DropConstraint(definition=s.CreateConstraint() as definition):
                return f"DROP CONSTRAINT{self._constraint(definition, 'ON', 'ASSERT')}"
            case s.DropIndex() | s.DropConstraint():
                noun = "INDEX" if isinstance(command, s.DropIndex) else "CONSTRAINT"
                return f"DROP {noun}{self._name(command)}{' IF EXISTS' * command.if_exists}"
            case s.Show(what, yields, where, returns, kind, user):
                text = " ".join(filter(None, ("SHOW", kind, what.upper())))
                if user is not None:
                    text += f" EXECUTABLE BY {quote_name(user) if user else 'CURRENT USER'}"
                text += (f" YIELD {self.projection(yields)}" if yields else "") + self.after("WHERE", where)
                return text + (f" RETURN {self.projection(returns)}" if returns else "")
            case _:
                assert_never(command)

    def _constraint(self, command: s.CreateConstraint, before_subject: str, before_rule: str) -> str:
        rule = f"IS :: {spell_type(command.type)}" if command.type else _RULES[command.kind]
        keys = _keys(command.properties)
        keys = f"({keys})" if len(command.properties) > 1 else keys
        body = f"{before_subject} {_subject(command)} {before_rule} {keys} {rule}"
        return f"{self._new_name(command)} {body}{self.after('OPTIONS', command.options)}"

    def _name(self, command: s.CreateIndex | s.CreateConstraint | s.DropIndex | s.DropConstraint) -> str:
        if command.name_parameter:
            return f" {self.expression(command.name_parameter)}"
        return "" if command.name is None else f" {quote_name(command.name)}"

    def _new_name(self, command: s.CreateIndex | s.CreateConstraint) -> str:
        return self._name(command) + " IF NOT EXISTS" * command.if_not_exists


def _union(query: s.Query) -> str:
    return " UNION ALL " if query.union_all else " UNION "


def _subject(command: s.CreateIndex | s.CreateConstraint, *more: s.Name) -> str:
    labels = "|".join(quote_name(label.name) for label in (command.label, *more))
    return f"()-[n:{labels}]-()" if command.on_relationships else f"(n:{labels})"


def _keys(properties: Iterable[s.Name]) -> str:
    return ", ".join(f"n.{quote_name(key.name)}" for key in properties)
