"""Whole statements: a query, or a command on indexes and constraints in Neo4j 3, 4 or 5's spelling."""

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.clauses import ClauseParser
from ontoshell.model.findings import Span

_INDEX_KINDS = frozenset({"RANGE", "BTREE", "TEXT", "POINT", "FULLTEXT", "VECTOR"})
_SHOWN = frozenset({"INDEX", "INDEXES", "CONSTRAINT", "CONSTRAINTS"})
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
        if second == "LOOKUP":
            self.advance()
            self.refuse("A LOOKUP index")
        if first == "CREATE" and second not in {"INDEX", "CONSTRAINT", *_INDEX_KINDS}:
            return None
        self.advance()
        if first == "DROP":
            return self._drop(start)
        return self._create_constraint(start) if self.accept("CONSTRAINT") else self._create_index(start)

    def _new_name(self) -> str | None:
        if self.key == "parameter":
            self.refuse("A parameter as the name of an index or constraint")
        unnamed = (self.key, self.peek()) in (("FOR", "("), ("ON", "("), ("ON", ":"), ("IF", "NOT"))
        return None if unnamed else self.identifier("a name, or FOR")

    def _subject(self) -> tuple[str, s.Name, bool]:
        """The variable and label of `(n:Label)` or `()-[r:TYPE]-()`, and whether it is the latter."""
        self.expect("(")
        on_relationships = self.accept(")")
        if on_relationships:
            self.accept("<")
            self.expect("-")
            self.expect("[")
        variable = self.identifier("a variable name")
        self.expect(":")
        label = self.label_name()
        if self.key == "|":
            self.refuse("An index or constraint on several labels")
        if on_relationships:
            self.expect("]")
            self.expect("-")
            self.accept(">")
            self.expect("(")
        self.expect(")")
        return variable, label, on_relationships

    def _keys(self, variable: str) -> tuple[s.Name, ...]:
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
            return (key(),)
        keys = self.separated(key)
        self.expect(")")
        return keys

    def _old_index(self) -> tuple[s.Name, tuple[s.Name, ...]]:
        self.expect(":")
        label = self.label_name()
        self.expect("(")
        keys = self.separated(lambda: self.name("a property name"))
        self.expect(")")
        return label, keys

    def _skip_options(self) -> None:
        """They choose among Neo4j's own index providers, and change no answer."""
        if self.accept("OPTIONS"):
            self.expression()

    def _create_index(self, start: int) -> s.CreateIndex:
        kind = self.key if self.key in _INDEX_KINDS else ""
        self.accept(kind)
        self.expect("INDEX")
        name = self._new_name()
        if_not_exists = self.phrase("IF", "NOT", "EXISTS")
        on_relationships = False
        if self.accept("ON"):
            label, keys = self._old_index()
        else:
            self.expect("FOR")
            variable, label, on_relationships = self._subject()
            self.expect("ON")
            keys = self._keys(variable)
        self._skip_options()
        return s.CreateIndex(name, label, keys, on_relationships, if_not_exists, kind, span=self.since(start))

    def _create_constraint(self, start: int) -> s.CreateConstraint:
        name = self._new_name()
        if_not_exists = self.phrase("IF", "NOT", "EXISTS")
        if not self.accept("ON"):
            self.expect("FOR")
        variable, label, on_relationships = self._subject()
        if not self.accept("ASSERT"):
            self.expect("REQUIRE")
        old_existence = self.peek() == "(" and self.accept("EXISTS")
        keys = self._keys(variable)
        kind: s.ConstraintKind = "exists" if old_existence else self._constraint_kind()
        self._skip_options()
        return s.CreateConstraint(
            name, label, keys, kind, on_relationships, if_not_exists, span=self.since(start)
        )

    def _constraint_kind(self) -> s.ConstraintKind:
        if self.key == ":" or self.peek() in (":", "TYPED"):
            self.refuse("A property type constraint")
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
        name = self.identifier("a name")
        command = s.DropIndex if of_index else s.DropConstraint
        return command(name, self.phrase("IF", "EXISTS"), span=self.since(start))

    def _show(self) -> s.Show:
        start = self.start
        self.advance()
        self.accept("ALL")
        what = self.key
        if what not in _SHOWN:
            if self.kind not in lexer.NAMES:
                self.fail("INDEXES or CONSTRAINTS")
            if self.peek() in _SHOWN:
                remedy = f"Write SHOW {self.peek()}, with WHERE to choose among them."
                self.refuse(f"SHOW {self.word[:30].upper()} {self.peek()}", remedy, Span(start, self.end))
            remedy = "There are SHOW INDEXES and SHOW CONSTRAINTS, and :schema and :graphs."
            self.refuse(f"SHOW {self.word[:30].upper()}", remedy, Span(start, self.end))
        self.advance()
        yields = self.projection() if self.accept("YIELD") else None
        where = self.where()
        returns = self.projection() if yields is not None and self.accept("RETURN") else None
        of_indexes = what.startswith("INDEX")
        return s.Show(
            "indexes" if of_indexes else "constraints", yields, where, returns, span=self.since(start)
        )
