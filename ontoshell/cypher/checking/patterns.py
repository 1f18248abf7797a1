"""What a pattern may say when it is matched, and when it is created."""

from collections.abc import Sequence

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher import types as t
from ontoshell.cypher.bindings import Binding, Scope
from ontoshell.cypher.checking.expressions import Context, ExpressionChecker
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.types import Type

_Element = s.NodePattern | s.RelationshipPattern
_INVALID = "InvalidRelationshipPattern"


class PatternChecker(ExpressionChecker):
    def match_patterns(
        self,
        patterns: Sequence[s.PathPattern],
        where: s.Expression | None,
        scope: Scope,
        *,
        nullable: bool = False,
    ) -> None:
        # Every variable is bound first, as a condition may name one that stands to its right.
        elements: list[tuple[_Element, Scope]] = []
        traversed: set[s.Variable] = set()
        for pattern in patterns:
            self._bind_path(pattern, scope, elements, traversed, nullable)
            if pattern.selector and len(patterns) > 1:
                message = "A pattern with SHORTEST or ANY needs a MATCH of its own."
                self.fault(message, pattern.selector.span, _INVALID)
        for element, _ in elements:
            self._learn_from(element)
        self._learn_from_condition(where, scope)
        for element, seen in elements:
            self._settle_labels(element, seen)
        for element, seen in elements:
            self._conditions(element, Context(seen))
        self.condition(where, Context(scope))

    def _bind_path(
        self,
        pattern: s.PathPattern,
        scope: Scope,
        elements: list[tuple[_Element, Scope]],
        traversed: set[s.Variable],
        nullable: bool,
    ) -> None:
        elements += [(node, scope) for node in pattern.nodes]
        self._bind(pattern.nodes[0], t.NODE, scope, nullable)
        for hop, node in zip(pattern.relationships, pattern.nodes[1:], strict=True):
            if isinstance(hop, s.PathGroup):
                inner = Scope(scope) if hop.length else scope
                self._bind_path(hop.pattern, inner, elements, traversed, nullable and not hop.length)
                elements.append((hop, inner))
                if hop.length:
                    self._bind_group_variables(hop, inner, scope, nullable)
            else:
                elements.append((hop, scope))
                self._bind(hop, t.list_of(t.RELATIONSHIP) if hop.length else t.RELATIONSHIP, scope, nullable)
            self._bind(node, t.NODE, scope, nullable)
            if hop.variable in traversed:
                message = "One MATCH never uses a relationship twice, so this variable can't be repeated."
                self.fault(message, hop.variable.span, "RelationshipUniquenessViolation")
            if hop.variable:
                traversed.add(hop.variable)
        self.declare(pattern.variable, t.PATH, pattern, scope, nullable=nullable)
        if pattern.shortest and (len(pattern.relationships) != 1 or pattern.groups):
            message = "A shortest path takes one relationship between two nodes, such as (a)-[*]-(b)."
            self.fault(message, pattern.span, _INVALID)

    def _bind_group_variables(self, group: s.PathGroup, inner: Scope, scope: Scope, nullable: bool) -> None:
        """Outside a quantified group, each of its variables is a list."""
        parts = s.walk(group.pattern, lambda part: not isinstance(part, s.Expression))
        elements = [part for part in parts if isinstance(part, _Element)]
        if not any(type(element) is s.RelationshipPattern for element in elements):
            self.fault("A quantified pattern needs at least one relationship.", group.span, _INVALID)
        for hop in elements:
            if isinstance(hop, s.RelationshipPattern) and hop.length:
                self.fault(
                    "A quantified pattern can't hold another, or a variable length.", hop.span, _INVALID
                )
        for element in elements:
            if element.variable and element.variable.name not in inner.own:
                remedy = "A quantified pattern needs names of its own; compare them in its WHERE."
                self.already_bound(element.variable.name, element.variable.span, remedy)
        self.resolved.outputs[id(group)] = {
            name: self.introduce(Binding(name, t.list_of(one.type), group, nullable, sources=(one,)), scope)
            for name, one in inner.own.items()
        }

    def _bind(self, element: _Element, kind: Type, scope: Scope, nullable: bool = False) -> None:
        """Declare its variable, or see that the one of that name can be of this kind."""
        if (variable := element.variable) is None:
            return
        known = scope.find(variable.name)
        if known is None:
            self.introduce(Binding(variable.name, kind, element, nullable), scope, variable)
            return
        self.mention(variable, known, scope)
        if not known.type.may_be(kind.kind) or not known.type.element.may_be(kind.element.kind):
            wanted = "a list of relationships" if kind.item else kind.described
            name = quote_name(variable.name)
            message = f"The variable {name} is {known.type.described}, so it can't be {wanted} here."
            self.fault(message, variable.span, "VariableTypeConflict")

    def _learn_from(self, element: _Element) -> None:
        binding = self.resolved.binding_of(element.variable)
        if binding and isinstance(element, s.NodePattern):
            self.learn(binding, element.label_names)
        elif binding and isinstance(element, s.RelationshipPattern) and not self.labels(binding):
            self.learn(binding, element.type_names)

    def _learn_from_condition(self, where: s.Expression | None, scope: Scope) -> None:
        for condition in facts.conjuncts(where):
            match condition:
                case s.HasLabels(s.Variable(name), terms):
                    if (binding := scope.find(name)) and binding.type == t.NODE:
                        self.learn(binding, (term.name for term in terms if isinstance(term, s.Name)))

    def _settle_labels(self, element: _Element, scope: Scope) -> None:
        if element.variable and (binding := self.resolved.binding_of(element.variable)):
            if binding.declared_by is element:
                binding.labels = self.labels(binding)
            self.mention(element.variable, binding, scope)

    def _conditions(self, element: _Element, context: Context) -> None:
        self._properties(element, context, "MATCH")
        whole = self.resolved.binding_of(element.variable)
        if whole and isinstance(element, s.RelationshipPattern) and element.length and element.where:
            # In its own WHERE, the variable of a variable-length pattern is one relationship at a time.
            context = context.inner()
            each = Binding(whole.name, t.RELATIONSHIP, element, False, element.type_names, (whole,))
            self.resolved.outputs[id(element)] = {each.name: self.introduce(each, context.scope)}
        self.condition(element.where, context)

    def _properties(self, element: _Element, context: Context, clause: str) -> None:
        self.label_terms(element.labels if isinstance(element, s.NodePattern) else element.types, context)
        if isinstance(element.properties, s.Parameter) and clause != "CREATE":
            name = quote_name(element.properties.name)
            message = f"{clause} can't take all properties from a parameter. Name each: {{key: ${name}.key}}."
            self.fault(message, element.properties.span, "InvalidParameterUse")
        if isinstance(element.properties, s.DynamicMap):
            if clause == "MATCH":
                message = "MATCH can't take all properties from a parameter. Name each."
                self.fault(message, element.properties.span, "InvalidParameterUse")
            self.check(element.properties.expression, context)
        if isinstance(element.properties, s.MapLiteral):
            for entry in element.properties.entries:
                self.check(entry.value, context)

    def create_pattern(self, pattern: s.PathPattern, scope: Scope, clause: str) -> None:
        if pattern.shortest or pattern.selector:
            self.fault(f"{clause} can't make a shortest path.", pattern.span, _INVALID)
        context = Context(scope)
        self._create_node(pattern.nodes[0], context, clause, alone=not pattern.relationships)
        for hop, node in zip(pattern.relationships, pattern.nodes[1:], strict=True):
            self._create_node(node, context, clause)
            self._create_relationship(hop, context, clause)
        self.declare(pattern.variable, t.PATH, pattern, scope, nullable=False)
        for element in (*pattern.nodes, *pattern.relationships):
            if isinstance(element, _Element) and not isinstance(element, s.PathGroup):
                self.condition(element.where, context)  # refused, but the rules read every part of a tree

    def _create_element(self, element: _Element, context: Context, clause: str) -> None:
        if element.where is not None:
            self.fault(f"A pattern in {clause} can't have a WHERE.", element.where.span, "UnexpectedSyntax")
        self._properties(element, context, clause)

    def _create_node(
        self, node: s.NodePattern, context: Context, clause: str, *, alone: bool = False
    ) -> None:
        self._create_element(node, context, clause)
        for label in node.labels:
            if not (isinstance(label, s.Name) or (isinstance(label, s.DynamicLabel) and not label.any)):
                message = f"{clause} needs plain labels, without |, ! or %."
                self.fault(message, label.span, "UnexpectedSyntax")
        if alone or node.labels or node.properties is not None:
            remedy = (
                f"{clause} can only join it to others, with no label or properties; use SET to change it."
            )
            self.declare(node.variable, t.NODE, node, context.scope, nullable=False, remedy=remedy)
        else:
            self._bind(node, t.NODE, context.scope)
        self._learn_from(node)
        self._settle_labels(node, context.scope)

    def _create_relationship(self, hop: s.RelationshipPattern, context: Context, clause: str) -> None:
        if isinstance(hop, s.PathGroup):
            self.fault(f"{clause} can't make a pattern in parentheses.", hop.span, _INVALID)
            self.match_patterns([hop.pattern], hop.where, Scope(context.scope))
            return
        self._create_element(hop, context, clause)
        self.declare(hop.variable, t.RELATIONSHIP, hop, context.scope, nullable=False)
        self._learn_from(hop)
        self._settle_labels(hop, context.scope)
        if hop.length is not None:
            message = f"{clause} can't make a relationship of variable length."
            self.fault(message, hop.length.span, "CreatingVarLength")
        if len(hop.types) != 1 or not isinstance(hop.types[0], s.Name | s.DynamicLabel):
            message = f"A relationship in {clause} needs exactly one type, as in -[:KNOWS]->."
            self.fault(message, hop.span, "NoSingleRelationshipType")
        if hop.direction == "both" and clause == "CREATE":
            message = "A relationship in CREATE needs one direction: -> or <-."
            self.fault(message, hop.span, "RequiresDirectedRelationship")
