"""What a pattern may say when it is matched, and when it is created."""

from collections.abc import Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types as t
from ontoshell.cypher.checking.expressions import Context, ExpressionChecker, fail
from ontoshell.cypher.checking.scopes import Scope
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.types import Type

_Element = s.NodePattern | s.RelationshipPattern


def declare(
    variable: s.Variable | None, kind: Type, scope: Scope, remedy: str = "Choose another name."
) -> None:
    if variable is None:
        return
    if scope.find(variable.name) is not None:
        message = f"The variable {quote_name(variable.name)} is already bound. {remedy}"
        fail(message, variable.span, "VariableAlreadyBound")
    scope.own[variable.name] = kind


def _bind(variable: s.Variable | None, kind: Type, scope: Scope) -> None:
    """Declare the variable, or see that the one of that name can be of this kind."""
    if variable is None:
        return
    known = scope.find(variable.name)
    if known is None:
        scope.own[variable.name] = kind
    elif not known.may_be(kind.kind) or not known.element.may_be(kind.element.kind):
        wanted = "a list of relationships" if kind.item else kind.described
        message = (
            f"The variable {quote_name(variable.name)} is {known.described}, so it can't be {wanted} here."
        )
        fail(message, variable.span, "VariableTypeConflict")


class PatternChecker(ExpressionChecker):
    def match_patterns(self, patterns: Sequence[s.PathPattern], scope: Scope) -> None:
        elements: list[_Element] = []
        traversed: set[s.Variable] = set()
        for pattern in patterns:
            elements += [*pattern.nodes, *pattern.relationships]
            _bind(pattern.nodes[0].variable, t.NODE, scope)
            for hop, node in zip(pattern.relationships, pattern.nodes[1:], strict=True):
                _bind(hop.variable, t.list_of(t.RELATIONSHIP) if hop.length else t.RELATIONSHIP, scope)
                _bind(node.variable, t.NODE, scope)
                if hop.variable in traversed:
                    message = "One MATCH never uses a relationship twice, so this variable can't be repeated."
                    fail(message, hop.variable.span, "RelationshipUniquenessViolation")
                if hop.variable:
                    traversed.add(hop.variable)
            declare(pattern.variable, t.PATH, scope)
            if pattern.shortest and len(pattern.relationships) != 1:
                message = "A shortest path takes one relationship between two nodes, such as (a)-[*]-(b)."
                fail(message, pattern.span, "InvalidRelationshipPattern")
        context = Context(scope)
        for element in elements:
            self._properties(element, context, "MATCH")
            # In its own WHERE, the variable of a variable-length pattern is one relationship at a time.
            is_list = isinstance(element, s.RelationshipPattern) and element.length
            own = {element.variable.name: t.RELATIONSHIP} if is_list and element.variable else {}
            self.condition(element.where, context.binding(own))

    def _properties(self, element: _Element, context: Context, clause: str) -> None:
        if isinstance(element.properties, s.Parameter) and clause != "CREATE":
            name = quote_name(element.properties.name)
            message = f"{clause} can't take all properties from a parameter. Name each: {{key: ${name}.key}}."
            fail(message, element.properties.span, "InvalidParameterUse")
        if isinstance(element.properties, s.MapLiteral):
            for entry in element.properties.entries:
                self.check(entry.value, context)

    def create_pattern(self, pattern: s.PathPattern, scope: Scope, clause: str) -> None:
        if pattern.shortest:
            fail(f"{clause} can't make a shortest path.", pattern.span, "InvalidRelationshipPattern")
        context = Context(scope)
        self._create_node(pattern.nodes[0], context, clause, alone=not pattern.relationships)
        for hop, node in zip(pattern.relationships, pattern.nodes[1:], strict=True):
            self._create_node(node, context, clause)
            self._create_relationship(hop, context, clause)
        declare(pattern.variable, t.PATH, scope)

    def _create_element(self, element: _Element, context: Context, clause: str) -> None:
        if element.where is not None:
            fail(f"A pattern in {clause} can't have a WHERE.", element.where.span, "UnexpectedSyntax")
        self._properties(element, context, clause)

    def _create_node(
        self, node: s.NodePattern, context: Context, clause: str, *, alone: bool = False
    ) -> None:
        self._create_element(node, context, clause)
        for label in node.labels:
            if not isinstance(label, s.Name):
                fail(f"{clause} needs plain labels, without |, ! or %.", label.span, "UnexpectedSyntax")
        if alone or node.labels or node.properties is not None:
            remedy = (
                f"{clause} can only join it to others, with no label or properties; use SET to change it."
            )
            declare(node.variable, t.NODE, context.scope, remedy)
        else:
            _bind(node.variable, t.NODE, context.scope)

    def _create_relationship(self, hop: s.RelationshipPattern, context: Context, clause: str) -> None:
        self._create_element(hop, context, clause)
        declare(hop.variable, t.RELATIONSHIP, context.scope)
        if hop.length is not None:
            fail(
                f"{clause} can't make a relationship of variable length.",
                hop.length.span,
                "CreatingVarLength",
            )
        if len(hop.type_names) != 1:
            message = f"A relationship in {clause} needs exactly one type, as in -[:KNOWS]->."
            fail(message, hop.span, "NoSingleRelationshipType")
        if hop.direction == "both" and clause == "CREATE":
            fail(
                "A relationship in CREATE needs one direction: -> or <-.",
                hop.span,
                "RequiresDirectedRelationship",
            )
