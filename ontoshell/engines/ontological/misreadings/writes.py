"""The writing clauses: CREATE, MERGE, SET, REMOVE and DELETE."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.guarding.review import Element, Update
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.catalogue import INFERRED_TYPES, StoredType
from ontoshell.engines.ontological.misreadings import fixes, operators
from ontoshell.engines.ontological.misreadings.expressions import property_of, read
from ontoshell.engines.ontological.misreadings.literals import string_literal
from ontoshell.engines.ontological.misreadings.patterns import hop_shape, node_shape
from ontoshell.engines.ontological.misreadings.row_order import Access, Accesses
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.misreadings.storing import store
from ontoshell.engines.ontological.misreadings.uniqueness import UniqueKeys
from ontoshell.engines.ontological.misreadings.written_values import Evaluator
from ontoshell.engines.ontological.shapes import (
    ELEMENT,
    ID_LISTS,
    LONG_PATH,
    NODE,
    NULL,
    REPORTED,
    Form,
    Shape,
    either,
    entries_of,
    field_of,
    sure_keys,
)

# The values on which their two computations differ have rules of their own.
_SOUGHT_AS_STORED = frozenset(
    {"trim", "toupper", "upper", "tolower", "lower", "tostring", "tointeger", "tofloat", "coalesce"}
)


class Writer:
    """Follows what each variable's properties hold as one row goes through the clauses."""

    def __init__(self, review: Review, first_clause: s.Clause) -> None:
        self.review = review
        self.clause = first_clause
        self.accesses = Accesses()
        self.types_with_gaps: set[str] = set()  # whose elements may come to lack a property
        self.values = Evaluator(review, self._fetch)
        self._unique = UniqueKeys(review)
        self._known: dict[str, dict[str, Shape]] = {}
        self._created: set[str] = set()
        self._perhaps_created: set[str] = set()
        self._just_merged: set[str] = set()
        self._set_by_map: dict[str, dict[str, s.SetProperties]] = {}  # the row doesn't see these changes
        self._set_in_clause: set[tuple[str, str]] = set()

    def apply(self, clause: Update) -> None:
        self.clause = clause
        match clause:
            case s.Create(patterns):
                for pattern in patterns:
                    self._create(pattern, merges=False)
            case s.Merge():
                self._merge(clause)
            case s.Set(items) | s.Remove(items):
                self._items(items)
            case s.Delete(targets):
                for target in targets:
                    self._delete(target)

    def _access(self, variable: s.Variable | None, key: str | None, element: Shape, place: s.Node) -> Access:
        return Access(variable.name if variable else None, key, element, place, self.clause)

    def _fetch(self, variable: s.Variable, key: str | None, place: s.Expression) -> Shape:
        review, name = self.review, variable.name
        element = review.variable(variable)
        if not element.kinds & ELEMENT:
            return (
                element if key is None else field_of(element, key) if review.shape_of(variable) else REPORTED
            )
        by_map = self._set_by_map.get(name, {})
        if item := by_map.get(key) if key else next(iter(by_map.values()), None):
            message = f"Ontological reads {review.quote(place)} as it was before {review.quote(item)}."
            review.report("misread-write-order", place, message, fixes.one_by_one(review, item))
        if (name, key) in self._set_in_clause:
            message = (
                f"Ontological makes one SET's assignments in turn, so {review.quote(place)} is the new value "
                f"here. Assign them together, with {name} += {{…}}."
            )
            review.report("misread-write-order", place, message, rewrites.together(review, self.clause))
        if key and key in self._known.get(name, ()):
            return self._known[name][key]
        if name in self._created:
            return element if key is None else NULL
        self.accesses.read.append(self._access(variable, key, element, place))
        if key is None:
            return element
        # What MERGE has just created lacks the property, whatever the data says.
        stored = review.stored(element, key)
        return stored._replace(form=Form.NATIVE) if name in self._perhaps_created else stored

    def _create(self, pattern: s.PathPattern, *, merges: bool) -> None:
        review = self.review
        for index, node in enumerate(pattern.nodes):
            if node.variable and review.is_bound(node.variable):
                self._reuse(node, node.variable, alone=not pattern.relationships)
            else:
                self._new_element(node, self._new_node(node), merges=merges)
            if index:
                hop = pattern.relationships[index - 1]
                self._new_element(hop, self._new_hop(hop, merges=merges), merges=merges)
        if pattern.variable:
            review.bind(pattern.variable, Shape(LONG_PATH))

    def _reuse(self, node: s.NodePattern, variable: s.Variable, *, alone: bool) -> None:
        shape = self.review.variable(variable)
        if node.labels or node.properties or alone:
            message = (
                f"{variable.name} is already bound. Ontological reuses that node, and drops what is said "
                "here."
            )
            self.review.report("misread-invalid", node, message)
        elif shape.kinds != NODE:
            self.review.unproven(node)
        self.accesses.linked.append(self._access(variable, None, shape, node))

    def _new_node(self, node: s.NodePattern) -> Shape:
        review, labels = self.review, node.label_names
        if len(labels) < len(node.labels):
            review.unproven(node)
        for index, label in enumerate(labels):
            if label not in review.catalogue.types:
                review.catalogue = review.catalogue.with_type(label, labels[:index], is_relationship=False)
                if index:
                    message = f"Ontological makes :{label} a subtype of :{labels[index - 1]} for good."
                    review.hint("misread-label-change", node, f"{message} Every later :{label} will be both.")
        shape = node_shape(review, labels)
        if shape.label:
            self._implied_labels(node, shape.label)
        return shape

    def _implied_labels(self, node: s.NodePattern, label: str) -> None:
        review, types = self.review, self.review.catalogue.types
        lineage = review.catalogue.lineage(label)
        implied = [name for name in lineage if name not in node.label_names and not types[name].abstract]
        if implied:
            names = "".join(f":{quote_name(name)}" for name in reversed(implied))
            message = (
                f":{label} is a subtype here, so this node would also be {names}. If you mean that, name "
                "them all."
            )
            report = review.hint if any(_is_designed(types[name]) for name in lineage) else review.report
            report("misread-label-change", node, message)

    def _new_hop(self, hop: s.RelationshipPattern, *, merges: bool) -> Shape:
        review = self.review
        if hop.direction == "both" and not merges:
            message = "A new relationship needs a direction. Ontological would point it from left to right."
            review.report("misread-invalid", hop, message)
        if hop.length:
            review.report(
                "misread-invalid", hop, "Ontological ignores the length, and makes one relationship."
            )
        if hop.variable and review.is_bound(hop.variable):
            review.report(
                "misread-invalid", hop, f"{hop.variable.name} is already bound. Ontological rebinds it."
            )
        for name in hop.type_names:
            if name not in review.catalogue.types:
                review.catalogue = review.catalogue.with_type(name, (), is_relationship=True)
        return hop_shape(review, hop.type_names)

    def _new_element(self, element: Element, shape: Shape, *, merges: bool) -> None:
        review, variable = self.review, element.variable
        own_type = shape._replace(types=shape.types[:1] if shape.label else ())
        known = {}
        for entry in review.entries(element):
            known[entry.key] = value = self.values.value(entry.value)._replace(form=Form.NATIVE)
            if merges:
                self._merge_key(element, shape, entry)
            store(review, own_type, entry.key, value, entry.value, entry.value)
        self._unique.check(own_type, known, element, creates=not merges)
        self.types_with_gaps.update(own_type.types)
        access = self._access(variable, None, shape if merges else own_type, element)
        (self.accesses.merged if merges else self.accesses.created).append(access)
        if variable:
            review.bind(variable, access.element)
            self._known[variable.name] = known
            if not merges:
                self._created.add(variable.name)

    def _merge(self, clause: s.Merge) -> None:
        review, pattern = self.review, clause.pattern
        elements: tuple[Element, ...] = pattern.nodes + pattern.relationships
        if not pattern.variable and not any(element.variable for element in elements):
            message = "Ontological never looks for a MERGE pattern that names no variable: it always creates."
            review.report(
                "misread-merge", pattern, message, rewrites.naming(review, pattern.nodes[0], "Name the node")
            )
        for node in pattern.nodes:
            if not review.is_bound(node.variable) and not node.labels and not pattern.relationships:
                review.unproven(node)
        bound = set(review.shapes)
        self._create(pattern, merges=True)
        self._just_merged = new = {binding.name for binding in review.shapes.keys() - bound}
        before = self._known
        outcomes = []
        for items, on_create in ((clause.on_create, True), (clause.on_match, False)):
            self._perhaps_created = self._perhaps_created | new if on_create else self._perhaps_created - new
            self._known = {name: dict(known) for name, known in before.items()} if items else before
            self._items(items, on_create=on_create)
            outcomes.append(self._known)
        self._known = before
        self._perhaps_created |= new
        for name in {name for outcome in outcomes if outcome is not before for name in outcome}:
            created, matched = (outcome.get(name, {}) for outcome in outcomes)
            for key in created.keys() | matched.keys():
                old = (
                    review.stored(review.shape_of(s.Variable(name)) or NULL, key)
                    if key not in created.keys() & matched.keys()
                    else NULL
                )
                before.setdefault(name, {})[key] = either([created.get(key, NULL), matched.get(key, old)])

    def _merge_key(self, element: Element, shape: Shape, entry: s.MapEntry) -> None:
        """The search is compiled apart from the row, and when that fails the pattern counts as absent."""
        review = self.review
        self.accesses.merged.append(self._access(element.variable, entry.key, shape, entry))
        if variable_names(entry.value) or any(isinstance(node, s.Property) for node in s.walk(entry.value)):
            message = (
                f"Ontological can't look for {review.quote(entry.value)}, so this MERGE always creates. Only "
                "literals and whole parameters work as keys: run one MERGE for each value."
            )
            values = () if variable_names(entry.value) else self.values.value(entry.value).values
            fix = None
            if values and isinstance(values[0], str):
                fix = replacing(entry.value, string_literal(values[0]), "Write the value itself")
            review.report("misread-merge", entry.value, message, fix)
            return
        value = read(review, entry.value)
        for call in (node for node in s.walk(entry.value) if isinstance(node, s.FunctionCall)):
            if call.name not in _SOUGHT_AS_STORED:
                message = (
                    f"Ontological computes {review.quote(call)} once to look for it and otherwise to store "
                    "it. Where the two differ this MERGE always creates, so pass the value itself."
                )
                review.hint("misread-merge", call, message)
        if value.nullable:
            message = (
                f"{review.quote(entry.value)} is null. Cypher refuses that; Ontological creates without it."
            )
            review.report("misread-merge", entry.value, message)
        operators.comparable(review, entry, property_of(review, shape, entry.key, entry), value)

    def _items(self, items: tuple[s.Node, ...], *, on_create: bool = False) -> None:
        review = self.review
        for item in items:
            match item:
                case s.SetProperty(s.Property(s.Variable() as variable, key), written):
                    self._assign(variable, key, self.values.value(written), written, written)
                    self._set_in_clause.add((variable.name, key))
                case s.RemoveProperty(s.Property(s.Variable() as variable, key)):
                    self._assign(variable, key, NULL, item, None)
                case s.SetProperties():
                    self._assign_map(item, on_create=on_create)
                case s.RemoveLabels():
                    message = (
                        "Ontological never removes a label from a node. If a new label is set too, it "
                        "renames the label on every node that has it, whatever was matched."
                    )
                    review.report("misread-label-change", item, message)
                case s.SetLabels():
                    pass  # It changes nothing if the node has the label, and is refused otherwise.
                case _:
                    review.unproven(item)
        self._set_in_clause.clear()

    def _assign(
        self, variable: s.Variable, key: str, value: Shape, place: s.Node, written: s.Expression | None
    ) -> None:
        review = self.review
        element = review.variable(variable)
        if not element.within(ELEMENT):
            review.unproven(variable)
        store(review, element, key, value, place, written)
        self._unique.check(element, {key: value}, place, creates=False)
        self._known.setdefault(variable.name, {})[key] = value._replace(form=Form.NATIVE)
        if value.nullable or not value.kinds:
            self.types_with_gaps.update(element.types)
        self._set_by_map.get(variable.name, {}).pop(key, None)
        target = s.Property(variable, key)
        review.present = frozenset(known for known in review.present if target not in s.walk(known))
        self.accesses.assigned.append(self._access(variable, key, element, place))

    def _assign_map(self, item: s.SetProperties, *, on_create: bool) -> None:
        review, name = self.review, item.variable.name
        value = self.values.value(item.value)
        entries = entries_of(value)
        if value.kinds & ELEMENT:
            source = review.source(item.value)
            message = (
                f"Ontological copies the identity of {source} too, so later writes to {name} land on "
                f"{source}."
            )
            review.report(
                "misread-id",
                item.value,
                message,
                replacing(item.value, f"{source} {{.*}}", "Copy the properties only"),
            )
        elif entries is None and value is not REPORTED:
            review.unproven(item.value)
        is_new = name in self._created or (on_create and name in self._just_merged)
        if not item.merge and not (is_new and self._known[name].keys() <= sure_keys(value)):
            message = f"On Ontological {name} = … keeps the properties that the map leaves out, as += does."
            review.report("misread-replace", item, message, fixes.others_nulled(review, item, value))
        written = {e.key: e.value for e in item.value.entries} if isinstance(item.value, s.MapLiteral) else {}
        for key, entry in (entries or {}).items():
            self._assign(item.variable, key, entry, written.get(key, item.value), written.get(key))
            self._set_by_map.setdefault(name, {})[key] = item

    def _delete(self, target: s.Expression) -> None:
        review = self.review
        shape = review.variable(target) if isinstance(target, s.Variable) else Shape()
        if shape.kinds & ID_LISTS:
            message = (
                f"Ontological deletes nothing for {review.quote(target)}. Name the nodes or single hops to "
                "delete."
            )
            detaches = isinstance(self.clause, s.Delete) and self.clause.detach
            review.report(
                "misread-path", target, message, rewrites.nodes_of_path(review, target) if detaches else None
            )
        elif isinstance(target, s.Variable) and shape.within(ELEMENT):
            self.accesses.deleted.append(self._access(target, None, shape, target))
        else:
            review.unproven(target)


def _is_designed(stored: StoredType) -> bool:
    """Whether someone declared this type, as no Cypher statement could have made it so."""
    columns = stored.columns.values()
    return stored.abstract or any(c.required or c.sql_type not in INFERRED_TYPES.values() for c in columns)
