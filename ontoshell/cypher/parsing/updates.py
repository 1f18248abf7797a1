"""The clauses that create, change and delete."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.features import Feature
from ontoshell.cypher.parsing.cursor import respelling
from ontoshell.cypher.parsing.expressions import ExpressionParser
from ontoshell.model.findings import Edit, Fix


class UpdateParser(ExpressionParser):
    def create_clause(self, start: int) -> s.Clause:
        if self.key == "INSERT":
            self.uses(Feature.INSERT)
        self.advance()
        if self.kind == "name" and self.peek() != "=":
            if self.key == "UNIQUE":
                self.advance()
                span = self.since(start)
                self.outdated("CREATE UNIQUE", "Use MERGE.", span, respelling(span, "MERGE"))
            if self.key in ("INDEX", "CONSTRAINT"):
                self.error(f"CREATE {self.key} is a statement of its own. Put ';' before it.", self.here)
        return s.Create(self.separated(self.path), span=self.since(start))

    def merge_clause(self, start: int) -> s.Clause:
        self.advance()
        pattern = self.path()
        if self.key == ",":
            fix = Fix(
                "Write a MERGE for each",
                (Edit(self.here, " MERGE" + " " * (self.text[self.end : self.end + 1].strip() != "")),),
            )
            self.error("MERGE takes one pattern. Write a MERGE for each.", self.here, fix=fix)
        actions: dict[str, list[s.SetItem]] = {"CREATE": [], "MATCH": []}
        while self.accept("ON"):
            if self.key not in actions:
                self.fail("CREATE or MATCH", actions)
            items = actions[self.key]
            self.advance()
            self.expect("SET")
            items += self.separated(self._set_item)
        return s.Merge(pattern, tuple(actions["CREATE"]), tuple(actions["MATCH"]), span=self.since(start))

    def set_clause(self, start: int) -> s.Clause:
        self.advance()
        return s.Set(self.separated(self._set_item), span=self.since(start))

    def _changed_part(self) -> s.Variable | s.Property:
        target = self.target()
        if isinstance(target, s.Subscript):
            self.uses(Feature.DYNAMIC_KEY, target.span)
            return s.DynamicProperty(target.subject, "", target.index, span=target.span)
        if not isinstance(target, s.Variable | s.Property):
            self.error("Expected a variable, or a property such as n.name.", target.span)
        return target

    def _changed_labels(self) -> tuple[tuple[s.Name, ...], tuple[s.DynamicLabel, ...]]:
        self.label_sign()
        labels = self.separated(self.label, ":")
        dynamic = tuple(each for each in labels if isinstance(each, s.DynamicLabel))
        for each in dynamic:
            if each.any:
                self.error("$any() is for matching. To change labels, write $().", each.span)
        return tuple(each for each in labels if isinstance(each, s.Name)), dynamic

    def _set_item(self) -> s.SetItem:
        start = self.start
        target = self._changed_part()
        if isinstance(target, s.Property):
            self.expect("=")
            return s.SetProperty(target, self.expression(), span=self.since(start))
        if self.key in (":", "IS"):
            return s.SetLabels(target, *self._changed_labels(), span=self.since(start))
        merge = self.accept("+=")
        if not merge:
            self.expect("=", "a property, a label, '=' or '+='")
        return s.SetProperties(target, self.expression(), merge, span=self.since(start))

    def remove_clause(self, start: int) -> s.Clause:
        self.advance()
        return s.Remove(self.separated(self._remove_item), span=self.since(start))

    def _remove_item(self) -> s.RemoveProperty | s.RemoveLabels:
        start = self.start
        target = self._changed_part()
        if isinstance(target, s.Property):
            return s.RemoveProperty(target, span=self.since(start))
        if self.key not in (":", "IS"):
            self.error("REMOVE takes a property or a label. To remove a node, use DELETE.", target.span)
        return s.RemoveLabels(target, *self._changed_labels(), span=self.since(start))

    def delete_clause(self, start: int) -> s.Clause:
        detach = not self.accept("NODETACH") and self.accept("DETACH")
        self.expect("DELETE")
        return s.Delete(self.separated(self.expression), detach, span=self.since(start))
