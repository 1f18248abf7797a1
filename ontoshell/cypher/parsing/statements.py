"""Whole statements: a query, or a command on indexes and constraints in Neo4j 3, 4 or 5's spelling."""

from dataclasses import replace
from typing import Any

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import Feature
from ontoshell.cypher.parsing.clauses import ClauseParser
from ontoshell.cypher.parsing.value_types import value_type
from ontoshell.cypher.text import comments
from ontoshell.model.findings import Span

_INDEX_KINDS = frozenset({"RANGE", "BTREE", "TEXT", "POINT", "FULLTEXT", "VECTOR", "LOOKUP"})
_SHOWN: dict[str, Any] = {
    **dict.fromkeys(("INDEX", "INDEXES"), "indexes"),
    **dict.fromkeys(("CONSTRAINT", "CONSTRAINTS"), "constraints"),
    **dict.fromkeys(("FUNCTION", "FUNCTIONS"), "functions"),
    **dict.fromkeys(("PROCEDURE", "PROCEDURES"), "procedures"),
}
_SHOWN_KINDS = {
    "indexes": _INDEX_KINDS,
    "constraints": frozenset(
        f"{entity}{rule}"
        for entity in ("", "NODE ", "REL ", "RELATIONSHIP ")
        for rule in (
            "UNIQUE",
            "UNIQUENESS",
            "KEY",
            "PROPERTY TYPE",
            "EXIST",
            "EXISTENCE",
            "PROPERTY EXIST",
            "PROPERTY EXISTENCE",
            "PROPERTY UNIQUENESS",
        )
    ),
    "functions": frozenset({"BUILT IN", "USER DEFINED"}),
}
_ADMINISTRATION = frozenset({"ALTER", "GRANT", "DENY", "REVOKE", "RENAME", "STOP", "TERMINATE", "ENABLE"})
_ADMINISTERED = frozenset({"DATABASE", "COMPOSITE", "ALIAS", "USER", "ROLE", "OR", "GRAPH", "SERVER"})


class StatementParser(ClauseParser):
    def statement(self) -> s.Statement:
        statement = self._schema_command() or self.query(";")
        ended = False
        while self.accept(";"):
            ended = True
        if self.key != "end":
            self.fail("one statement only" if ended else "the end of the statement")
        found = tuple(s.Comment(*comment) for comment in comments(self.text))
        if found or self.features:
            return replace(statement, comments=found, features=tuple(self.features))
        return statement

    def lone_expression(self) -> s.Expression:
        expression = self.expression()
        self.expect("end", "an operator or the end of the expression")
        return expression

    def _schema_command(self) -> s.SchemaCommand | None:
        start, first = self.start, self.key
        if first in _ADMINISTRATION:
            self.refuse(f"The administration command {first}")
        if first == "CYPHER":
            self.refuse("The CYPHER prefix", "Leave it out.")
        if first in ("BEGIN", "COMMIT", "ROLLBACK"):
            self.error(f"Write :{first.lower()}, with a colon.", self.here)
        if first not in ("CREATE", "DROP", "SHOW"):
            return None
        if first == "SHOW":
            return self._show()
        second = self.peek()
        if second == "(" or self.peek(2) == "=":
            return None
        if second in _ADMINISTERED:
            remedy = "Graphs are made and dropped with :graphs." if second in ("DATABASE", "GRAPH") else ""
            self.refuse(f"{first} {'OR REPLACE' if second == 'OR' else second}", remedy)
        if first == "CREATE" and second not in {"INDEX", "CONSTRAINT", "EDGE", *_INDEX_KINDS}:
            return None
        self.advance()
        if first == "DROP":
            return self._drop(start)
        return self._create_constraint(start) if self.accept("CONSTRAINT") else self._create_index(start)

    def _name(self, expected: str) -> tuple[str | None, s.Parameter | None]:
        if self.key != "parameter":
            return self.identifier(expected), None
        self.uses(Feature.NAME_PARAMETER)
        return None, self.parameter()

    def _new_name(self) -> tuple[str | None, s.Parameter | None]:
        unnamed = (self.key, self.peek()) in (("FOR", "("), ("ON", "("), ("ON", ":"), ("IF", "NOT"))
        return (None, None) if unnamed else self._name("a name, or FOR")

    def _subject(self, kind: str = "") -> tuple[str, tuple[s.Name, ...], bool]:
        """The variable and labels of `(n:Label)` or `()-[r:TYPE]-()`, and whether it is the latter."""
        self.expect("(")
        on_relationships = self.accept(")")
        if on_relationships:
            self.accept("<")
            self.expect("-")
            self.expect("[")
        labels: tuple[s.Name, ...] = (s.Name("", span=self.here),)
        variable = self.identifier("a variable name")
        if kind != "LOOKUP":
            self.expect(":")
            labels = self.separated(self.label_name, "|")
        if len(labels) > 1:
            if kind != "FULLTEXT":
                self.error("Only a FULLTEXT index can be on several labels or types.", labels[1].span)
            self.uses(Feature.SEVERAL_LABELS, labels[1].span)
        if on_relationships:
            self.expect("]")
            self.expect("-")
            self.accept(">")
            self.expect("(")
        self.expect(")")
        return variable, labels, on_relationships

    def _keys(self, variable: str, *, may_be_bare: bool = False) -> tuple[s.Name, ...]:
        def key() -> s.Name:
            span = self.here
            if self.identifier(f"a property such as {variable}.name") != variable:
                self.error(
                    f"Expected a property of {variable}, such as {variable}.name.", span, "UndefinedVariable"
                )
            self.expect(".")
            return self.name("a property name")

        if self.key == "EACH" and self.peek() == "[":
            self.phrase("EACH", "[")
            return self.listed(key, "]")
        if not self.accept("("):
            return self.separated(key) if may_be_bare else (key(),)
        keys = self.separated(key)
        self.expect(")")
        return keys

    def _old_index(self) -> tuple[s.Name, tuple[s.Name, ...]]:
        self.expect(":")
        label = self.label_name()
        if not self.accept("("):  # Memgraph's index on a label alone
            self.uses(Feature.LOOKUP_INDEX, label.span)
            return label, ()
        keys = self.separated(lambda: self.name("a property name"))
        self.expect(")")
        return label, keys

    def _options(self) -> s.Expression | None:
        return self.expression() if self.accept("OPTIONS") else None

    def _create_index(self, start: int) -> s.CreateIndex:
        kind = self.key if self.key in _INDEX_KINDS else ""
        if kind == "LOOKUP":
            self.uses(Feature.LOOKUP_INDEX)
        self.accept(kind)
        on_relationships = not kind and self.accept("EDGE")  # Memgraph's
        self.expect("INDEX")
        name, parameter = self._new_name()
        if_not_exists = self.phrase("IF", "NOT", "EXISTS")
        more: list[s.Name] = []
        if kind != "LOOKUP" and self.accept("ON"):
            label, keys = self._old_index()
        else:
            self.expect("FOR")
            variable, (label, *more), on_relationships = self._subject(kind)
            self.expect("ON")
            keys = self._lookup_key(on_relationships) if kind == "LOOKUP" else self._keys(variable)
        options = self._options()
        return s.CreateIndex(
            name,
            label,
            keys,
            on_relationships,
            if_not_exists,
            kind,
            tuple(more),
            options,
            parameter,
            span=self.since(start),
        )

    def _lookup_key(self, on_relationships: bool) -> tuple[s.Name, ...]:
        self.accept("EACH")
        self.expect("TYPE" if on_relationships else "LABELS")
        self.expect("(")
        self.identifier("a variable name")
        self.expect(")")
        return ()

    def _create_constraint(self, start: int) -> s.CreateConstraint:
        name, parameter = self._new_name()
        if_not_exists = self.phrase("IF", "NOT", "EXISTS")
        if not self.accept("ON"):
            self.expect("FOR")
        variable, (label,), on_relationships = self._subject()
        if not (is_old := self.accept("ASSERT")):
            self.expect("REQUIRE")
        old_existence = self.peek() == "(" and self.accept("EXISTS")
        keys = self._keys(variable, may_be_bare=is_old)
        kind: s.ConstraintKind = "exists" if old_existence else self._constraint_kind()
        wanted = value_type(self) if kind == "type" else None
        options = self._options()
        return s.CreateConstraint(
            name,
            label,
            keys,
            kind,
            on_relationships,
            if_not_exists,
            wanted,
            options,
            parameter,
            span=self.since(start),
        )

    def _constraint_kind(self) -> s.ConstraintKind:
        if self.key == ":" or self.peek() in (":", "TYPED"):
            self.uses(Feature.TYPE_CONSTRAINT)
            self.accept("IS")
            if not self.phrase(":", ":"):
                self.expect("TYPED")
            return "type"
        self.expect("IS")
        if self.phrase("NOT", "NULL"):
            return "exists"
        if self.key in ("NODE", "RELATIONSHIP", "REL"):
            self.advance()
        if self.accept("KEY"):
            return "key"
        self.expect("UNIQUE", "UNIQUE, NODE KEY or NOT NULL")
        return "unique"

    def _drop(self, start: int) -> s.DropIndex | s.DropConstraint:
        of_index = self.accept("INDEX")
        if not of_index:
            self.expect("CONSTRAINT", "INDEX or CONSTRAINT")
        if self.key == "ON" and self.peek() in (":", "("):
            if not of_index:
                return s.DropConstraint(
                    None, False, self._create_constraint(self.start), span=self.since(start)
                )
            self.advance()
            return s.DropIndex(None, False, *self._old_index(), span=self.since(start))
        name, parameter = self._name("a name")
        command = s.DropIndex if of_index else s.DropConstraint
        return command(name, self.phrase("IF", "EXISTS"), name_parameter=parameter, span=self.since(start))

    def _show(self) -> s.Show:
        start = self.start
        self.advance()
        self.accept("ALL")
        length = next((at for at in range(4) if self.peek(at) in _SHOWN), None)
        if length is None:
            if self.kind not in lexer.NAMES:
                self.fail("INDEXES or CONSTRAINTS")
            remedy = "There are SHOW INDEXES, CONSTRAINTS, FUNCTIONS and PROCEDURES, and :schema and :graphs."
            self.refuse(f"SHOW {self.word[:30].upper()}", remedy, Span(start, self.end))
        what, kind = _SHOWN[self.peek(length)], " ".join(self.peek(at) for at in range(length))
        if kind and kind not in _SHOWN_KINDS.get(what, ()):
            self.fail(f"{what.upper()}, or a kind of them")
        for _ in range(length + 1):
            self.advance()
        executable_by = None
        if what in ("functions", "procedures"):
            self.uses(
                Feature.SHOW_FUNCTIONS if what == "functions" else Feature.SHOW_PROCEDURES, self.since(start)
            )
            if self.accept("EXECUTABLE"):
                is_named = self.accept("BY") and not self.phrase("CURRENT", "USER")
                executable_by = self.identifier("a user's name") if is_named else ""
        elif kind:
            self.uses(Feature.SHOW_KIND, self.since(start))
        yields = self.projection() if self.accept("YIELD") else None
        where = self.where()
        returns = self.projection() if yields is not None and self.accept("RETURN") else None
        return s.Show(what, yields, where, returns, kind, executable_by, span=self.since(start))
