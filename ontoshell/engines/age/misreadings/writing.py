"""The shape of write that AGE runs faithfully. Any other is held.

AGE runs all clauses for one row before it reads the next, and each row carries its own copy of an element,
which SET stores whole. So a write is faithful if it never reads what it wrote, and nothing after it filters
or stops the rows.
"""

from functools import cached_property
from itertools import combinations

from ontoshell.cypher import facts, types
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.engines.age.misreadings.expressions import check
from ontoshell.engines.age.misreadings.reading import ReadRules, elements_of
from ontoshell.engines.age.misreadings.rows import Rows
from ontoshell.engines.age.misreadings.state import Review
from ontoshell.engines.guarding.outline import only_passes_on
from ontoshell.engines.guarding.review import Element, Update

_Item = s.SetItem | s.RemoveProperty | s.RemoveLabels
_ORDER = "misread-write-order"
_SPLIT = "Split the statement in two."


class WriteRules(ReadRules):
    def __init__(self, review: Review, query: s.SingleQuery) -> None:
        super().__init__(review, query)
        self._first = next(at for at, clause in enumerate(query.clauses) if facts.is_write(clause))
        self._done: list[Update] = []
        self._created: set[Binding] = set()
        self._merged: dict[Binding, s.Merge] = {}
        self._changed: dict[Binding, s.Expression] = {}

    @cached_property
    def _rows(self) -> Rows:
        return Rows(self.review, self.query.clauses[: self._first])

    def on_match(self, clause: s.Match) -> None:
        super().on_match(clause)
        if self._done:
            message = f"On AGE, a MATCH after a write sees only some of it, and may cancel it. {_SPLIT}"
            self.review.report(_ORDER, clause, message)

    def on_unwind(self, clause: s.Unwind) -> None:
        super().on_unwind(clause)
        if self._done:
            self.review.unproven(clause)

    def on_with(self, clause: s.With) -> None:
        super().on_with(clause)
        if self._done and clause.where:
            message = f"AGE applies this WHERE before the write, and to the old values. {_SPLIT}"
            self.review.report(_ORDER, clause.where, message)
        elif self._done and not self._stops(clause) and not only_passes_on(clause):
            self.review.unproven(clause)

    def on_return(self, clause: s.Return) -> None:
        super().on_return(clause)
        self._stops(clause)
        self._check_reads(clause, hold=False)

    def on_update(self, clause: Update) -> None:
        earlier = {type(each) for each in self._done}
        if s.Delete in earlier and not isinstance(clause, s.Delete):
            self.review.report(_ORDER, clause, f"AGE may still find what it has just deleted. {_SPLIT}")
        match clause:
            case s.Create(patterns):
                self._check_reads(clause)
                for element in elements_of(patterns):
                    for entry in self.review.entries(element):
                        check(self.review, entry.value)
                self._created |= self._declared(elements_of(patterns))
            case s.Merge():
                self._merge(clause)
            case s.Set(items) | s.Remove(items):
                self._assign(items, clause)
            case s.Delete():
                check(self.review, clause)
                if earlier - {s.Delete} or not all(isinstance(each, s.Variable) for each in clause.targets):
                    self.review.unproven(clause)
                elif not self._done and self._may_delete_its_own_matches(clause):
                    message = (
                        "ontoshell makes AGE match all rows before it deletes. An application that sends "
                        "this text may delete too few: :wrap gives the text that is safe."
                    )
                    self.review.hint("misread-delete", clause, message)
        self._done.append(clause)

    def _may_delete_its_own_matches(self, clause: s.Delete) -> bool:
        """Whether a node that one row deletes may be what another row needs to find its own."""
        resolved = self.review.resolved
        reading = (node for each in self.query.clauses[: self.index] for node in facts.skim(each))
        patterns = [node for node in reading if isinstance(node, s.NodePattern)]
        targets = [each for each in clause.targets if resolved.type_of(each) == types.NODE]
        labels = [
            {*resolved.labels_of(target)[:1], *(resolved.labels_of(node.variable) or node.label_names)[:1]}
            for target in targets
            for node in patterns
            if resolved.binding_of(node.variable) is not resolved.binding_of(target)
        ]
        return len(targets) > 1 or any(len(each) < 2 for each in labels)

    def _stops(self, clause: s.With | s.Return) -> bool:
        limit = clause.projection.limit
        if limit and not (self._rows.is_single and limit == s.Literal(1)):
            message = "On AGE this LIMIT stops the write too. Limit the rows before it, or leave LIMIT out."
            self.review.report("misread-limit", limit, message)
        elif clause.projection.distinct and not (self._rows.is_single or self._varies(clause.projection)):
            message = "On AGE, DISTINCT of constants stops the write after one row. Return count(*)."
            self.review.report("misread-limit", clause, message)
        return limit is not None

    def _varies(self, root: s.Node) -> bool:
        """Whether the planner must take it to differ between rows."""
        sources = (binding.declared_by for binding in self.review.resolved.free_bindings(root))
        return (
            facts.contains_aggregate(root)
            or getattr(root, "star", False)
            or any(not isinstance(each, s.ReturnItem) or self._varies(each.expression) for each in sources)
        )

    def _declared(self, elements: list[Element]) -> set[Binding]:
        bindings = ((each, self.review.resolved.binding_of(each.variable)) for each in elements)
        return {binding for element, binding in bindings if binding and binding.declared_by is element}

    def _may_be_same(self, one: s.Expression, other: s.Expression) -> bool:
        resolved = self.review.resolved
        bindings = resolved.binding_of(one), resolved.binding_of(other)
        labels = resolved.labels_of(one), resolved.labels_of(other)
        kinds = {resolved.type_of(each).kind for each in (one, other)}
        if kinds == {"NODE", "RELATIONSHIP"} or (all(labels) and labels[0] != labels[1]):
            return False
        if bindings[0] is bindings[1]:
            return True
        if self._created & {*bindings} and not self._merged.keys() & {*bindings}:
            return False
        first, second = (_written_keys(each) for each in bindings)
        return not (self._rows.is_single and any(first[k] != second[k] for k in first.keys() & second.keys()))

    def _is_met_once(self, variable: s.Expression) -> bool:
        binding = self.review.resolved.binding_of(variable)
        if binding in self._created or self._rows.is_single:
            return True
        if binding and binding in self._merged:
            return self._rows.differ_in(self._identity(self._merged[binding].pattern))
        return self._rows.differ_in([variable])

    def _identity(self, pattern: s.PathPattern) -> list[s.Expression]:
        """What decides which elements a MERGE finds."""
        elements = elements_of((pattern,))
        values = [entry.value for element in elements for entry in self.review.entries(element)]
        own = self._declared(elements)
        named = (each.variable for each in elements if each.variable)
        return values + [each for each in named if self.review.resolved.binding_of(each) not in own]

    def _check_reads(self, root: s.Node, *, hold: bool = True) -> None:
        """A row sees its own changes, but only through the variable that made them."""
        review, resolved = self.review, self.review.resolved
        for use in _read_elements(review, root):
            for binding, changed in self._changed.items():
                is_own = resolved.binding_of(use) is binding
                if self._may_be_same(use, changed) and not (is_own and self._is_met_once(changed)):
                    message = (
                        f"On AGE each row has {review.quote(use)} as it was matched, without the changes "
                        "that other rows or variables made to it. Aggregate first, so that it is in one row."
                    )
                    (review.report if hold else review.hint)(_ORDER, use, message)

    def _assign(self, items: tuple[_Item, ...], clause: Update) -> None:
        review, resolved = self.review, self.review.resolved
        for item in items:
            subject = (
                item.target.subject if isinstance(item, s.SetProperty | s.RemoveProperty) else item.variable
            )
            if (binding := resolved.binding_of(subject)) is None:
                review.unproven(item)
                continue
            for other, changed in self._changed.items():
                if other is not binding and self._may_be_same(subject, changed):
                    message = f"If {other.name} meets the same element, AGE loses one change. {_SPLIT}"
                    review.report(_ORDER, item, message)
            self._changed[binding] = subject
            if merge := self._merged.get(binding):
                self._assign_merged(item, subject, merge, clause)
            if isinstance(item, s.SetProperty | s.SetProperties):
                self._check_reads(item.value)
                self._check_value(item, subject)
        for one, other_item in combinations(items, 2):
            if isinstance(other_item, s.SetProperty | s.SetProperties):
                key = one.target.key if isinstance(one, s.SetProperty) else None
                reads = (
                    n for n in s.walk(other_item.value) if isinstance(n, s.Property) and key in (n.key, None)
                )
                if any(resolved.binding_of(each.subject) in self._changed for each in reads):
                    review.report(
                        _ORDER,
                        other_item,
                        "AGE reads this before the earlier assignment. Give it a SET of its own.",
                    )

    def _check_value(self, item: s.SetProperty | s.SetProperties, subject: s.Expression) -> None:
        review, value = self.review, item.value
        is_map = isinstance(item, s.SetProperties)
        parts = (
            [entry.value for entry in value.entries]
            if is_map and isinstance(value, s.MapLiteral)
            else [value]
        )
        for part in parts:
            check(review, part)
        if isinstance(item, s.SetProperties):
            if any(isinstance(each, dict) and None in each.values() for each in review.values(value)):
                message = "AGE stores a null in this map as a value, or keeps the old one. Assign key by key."
                is_dropped = isinstance(value, s.MapLiteral) and item.merge
                review.report("misread-stored-null", item, message, probe=None if is_dropped else "new")
            if item.merge and not isinstance(value, s.MapLiteral) and not self._is_met_once(subject):
                message = "If two rows meet the same element, AGE keeps only the keys of the last."
                review.report(_ORDER, item, message)

    def _assign_merged(self, item: _Item, subject: s.Expression, merge: s.Merge, clause: Update) -> None:
        review = self.review
        if clause is not merge and (merge.on_create or merge.on_match):
            message = "AGE loses a SET that follows ON CREATE or ON MATCH. Repeat it in both of those."
            review.report("misread-merge", item, message)
        elif not self._is_met_once(subject):
            message = (
                "If two rows merge the same element, AGE loses the later changes. Make the keys distinct."
            )
            review.report("misread-merge", item, message)
        elif (
            not self._rows.is_single
            or merge.pattern.relationships
            or merge is not self.query.clauses[self._first]
        ):
            message = f"AGE does not store a SET on every element that MERGE has just created. {_SPLIT}"
            review.report("misread-merge", item, message, probe="old")

    def _merge(self, clause: s.Merge) -> None:
        review, resolved, pattern = self.review, self.review.resolved, clause.pattern
        elements = elements_of((pattern,))
        self._check_reads(pattern)
        if any(not isinstance(each, s.Merge) and not isinstance(each, s.Set) for each in self._done):
            review.unproven(clause)
        for element in elements:
            self.check_map(element)
            binding = resolved.binding_of(element.variable)
            if binding and not isinstance(binding.declared_by, s.NodePattern | s.RelationshipPattern):
                message = f"AGE's MERGE makes a blank node for {binding.name}. Name it so in its MATCH."
                review.report("misread-merge", element, message)
            for entry in review.entries(element):
                if None in review.values(entry.value):
                    review.report(
                        "misread-merge",
                        entry,
                        "This key may be null. AGE then creates an element without it, each time.",
                    )
        own = self._declared(elements)
        if self._done and not self._may_follow(clause):
            review.report(
                "misread-merge", clause, f"AGE's MERGE may miss what the clauses before it wrote. {_SPLIT}"
            )
        self._merge_over_rows(clause)
        self._merged |= dict.fromkeys(own, clause)
        for items in (clause.on_create, clause.on_match):
            self._assign(items, clause)
        if clause.on_match and len(self.query.clauses) == 1 and not self._finds_one(pattern):
            message = "AGE runs ON MATCH on only the first element that fits. Use a plain SET, or add RETURN."
            review.report("misread-merge", clause, message)

    def _may_follow(self, clause: s.Merge) -> bool:
        """Whether it can't match what an earlier MERGE made, and no earlier change bears on it."""
        if self._changed and self.review.build.has_old_faults:
            return False
        earlier = [each for each in self._done if isinstance(each, s.Merge)]
        keys = {node.key for node in s.walk(clause.pattern) if isinstance(node, s.MapEntry)}
        for node in (node for each in self._done for node in facts.skim(each)):
            if isinstance(node, s.SetProperties) or (
                isinstance(node, s.SetProperty) and node.target.key in keys
            ):
                return False
        return not any(self._overlap(each.pattern, clause.pattern) for each in earlier)

    def _overlap(self, one: s.PathPattern, other: s.PathPattern) -> bool:
        if one.relationships and other.relationships:
            types = [{hop.type_names for hop in each.relationships} for each in (one, other)]
            if types[0] & types[1] and not (self._rows.is_single and one.nodes != other.nodes):
                return True
        made = [[n for n in each.nodes if not n.variable or self._declared([n])] for each in (one, other)]
        for first, second in ((a, b) for a in made[0] for b in made[1]):
            keys = _literal_keys(first), _literal_keys(second)
            are_apart = any(keys[0][key] != keys[1][key] for key in keys[0].keys() & keys[1].keys())
            if (first.labels == second.labels or not second.labels) and not are_apart:
                return True
        return False

    def _merge_over_rows(self, clause: s.Merge) -> None:
        review, identity = self.review, self._identity(clause.pattern)
        if not review.build.has_old_faults:
            return
        if not self._rows.differ_in(identity):
            message = "AGE's MERGE does not see what it made for earlier rows. Put WITH DISTINCT before it."
            review.report("misread-merge", clause, message)
        sources = {
            b for each in identity if not review.is_element(each) for b in review.resolved.free_bindings(each)
        }
        if self.later and sources:
            message = "With a clause after it, AGE's MERGE may not store a key that comes from a variable."
            review.report("misread-merge", clause, message)

    def _finds_one(self, pattern: s.PathPattern) -> bool:
        review, node = self.review, pattern.nodes[0]
        tables = review.evidence.catalogue.of_kind(relationships=False, names=node.label_names)
        known = {entry.key: review.constants(entry.value) for entry in review.entries(node)}
        fixed = {key: values[0] for key, values in known.items() if values}
        return not pattern.relationships and not any(
            review.evidence.has_several(each, fixed) for each in tables
        )


def _literal_keys(element: Element) -> dict[str, object]:
    entries = element.properties.entries if isinstance(element.properties, s.MapLiteral) else ()
    return {entry.key: entry.value.value for entry in entries if isinstance(entry.value, s.Literal)}


def _written_keys(binding: Binding | None) -> dict[str, object]:
    element = binding and binding.declared_by
    return _literal_keys(element) if isinstance(element, s.NodePattern | s.RelationshipPattern) else {}


def _read_elements(review: Review, root: s.Node) -> list[s.Variable]:
    """The uses of nodes and relationships whose properties matter."""

    def matters(node: s.Node) -> bool:
        return not (
            isinstance(node, s.FunctionCall) and node.name in ("count", "id", "label", "labels", "type")
        )

    named = {id(n.variable) for n in facts.skim(root) if isinstance(n, s.NodePattern | s.RelationshipPattern)}
    uses = (node for node in s.walk(root, matters) if isinstance(node, s.Variable) and id(node) not in named)
    return [use for use in uses if review.is_element(use)]
