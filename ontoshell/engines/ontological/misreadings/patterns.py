"""MATCH: what its patterns bind, and where the extension matches something else."""

from functools import partial

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.guarding.nulls import Use, present_if
from ontoshell.engines.guarding.review import Element
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.misreadings import fixes, operators
from ontoshell.engines.ontological.misreadings.expressions import property_of, read
from ontoshell.engines.ontological.misreadings.functions import needs_a_match
from ontoshell.engines.ontological.misreadings.state import Review, RowSource
from ontoshell.engines.ontological.shapes import (
    HOPS,
    LONG_PATH,
    NODE,
    PATH,
    RELATIONSHIP,
    RESERVED_KEYS,
    Form,
    Shape,
)

_SUGGESTED_BOUND = 20


def match(review: Review, clause: s.Match, *, opens: bool) -> None:
    earlier = set(review.shapes)
    present = review.present
    _other_graphs(review, clause)
    for pattern in clause.patterns:
        bind_pattern(review, pattern, optional=clause.optional)
    _reused_hops(review, clause)
    if clause.where:
        read(review, clause.where, Use.FILTER)
        review.present |= present_if(clause.where, True)
        _fixed_by_where(review, clause.where)
    if clause.optional:
        _optional(review, clause, earlier, opens=opens)
        review.present = present
        for binding in review.shapes.keys() - earlier:
            shape = review.shapes[binding]
            review.shapes[binding] = shape._replace(nullable=True, hollow=shape.label is not None)


def bind_pattern(review: Review, pattern: s.PathPattern, *, optional: bool = False) -> None:
    hops = pattern.relationships
    lone_hop = hops[0] if len(hops) == 1 and not hops[0].length and hops[0].direction != "both" else None
    follows = lone_hop.variable.name if lone_hop and lone_hop.variable else None
    if not hops and not optional and (lone := pattern.nodes[0].variable) and review.is_bound(lone):
        needs_a_match(review, pattern, review.variable(lone))
    for index, node in enumerate(pattern.nodes):
        _bind_node(review, node, follows)
        if index:
            _bind_hop(review, hops[index - 1])
    if pattern.variable:
        review.bind(pattern.variable, Shape(LONG_PATH if any(hop.length for hop in hops) else PATH, optional))
    if pattern.shortest:
        review.unproven(pattern)


def node_shape(review: Review, labels: tuple[str, ...]) -> Shape:
    catalogue = review.catalogue
    if not labels:
        return Shape(NODE, False, types=catalogue.names(relationships=False))
    label = catalogue.most_specific(labels) or labels[-1]
    return Shape(NODE, False, types=catalogue.family(label), label=label)


def hop_shape(review: Review, names: tuple[str, ...]) -> Shape:
    catalogue = review.catalogue
    types = tuple(member for name in names for member in catalogue.family(name))
    label = names[0] if len(names) == 1 else None
    return Shape(RELATIONSHIP, False, types=types or catalogue.names(relationships=True), label=label)


def _bind_node(review: Review, node: s.NodePattern, follows: str | None) -> None:
    name = node.variable.name if node.variable else None
    bound = review.shape_of(node.variable) if node.variable and review.is_bound(node.variable) else None
    shape = node_shape(review, node.label_names)
    _labels(review, node, bound)
    if bound and bound.form is Form.JSON:
        # Back in a pattern, what WITH handed on is a node again, but one whose label is forgotten.
        shape = (shape if node.labels or not bound.types else bound)._replace(form=Form.NATIVE, label=None)
    elif bound:
        shape = bound
    if node.variable:
        review.bind(node.variable, shape)
    equal_to = _filters(review, node, shape)
    if not bound:
        review.sources.append(RowSource(name, shape, equal_to, follows))
        _hidden_identity(review, node, shape)


def _labels(review: Review, node: s.NodePattern, bound: Shape | None) -> None:
    catalogue, labels = review.catalogue, node.label_names
    if len(labels) < len(node.labels):
        message = f"Ontological reads | in {review.quote(node)} as 'and'. Match each label on its own."
        review.report("misread-label", node, message, sure=True)
    if bound and bound.form is not Form.JSON and labels:
        if bound.label is None:
            message = (
                "Ontological ignores a label on a variable that is already bound, as in "
                f"{review.quote(node)}."
            )
            review.report("misread-label", node, message, fixes.label_moved_forward(review, node), sure=True)
            return
        if set(labels) <= set(catalogue.lineage(bound.label)):
            return
        labels, resolves = (bound.label, *labels), False
    else:
        resolves = len(labels) < 2 or catalogue.most_specific(labels) is not None
    if not resolves and any(set(labels) <= set(catalogue.lineage(name)) for name in catalogue.types):
        message = (
            f"Ontological finds no node that is {' and '.join(labels)} this way. Name the most specific "
            "label where the variable first appears."
        )
        fix = fixes.label_moved_forward(review, node) if bound else None
        review.report("misread-label", node, message, fix, sure=True)


def _filters(review: Review, element: Element, shape: Shape) -> dict[str, Shape]:
    equal_to = {}
    for entry in review.entries(element):
        equal_to[entry.key] = value = read(review, entry.value)
        operators.comparable(review, entry, property_of(review, shape, entry.key, entry), value)
        if element.variable:
            review.present |= {s.Property(element.variable, entry.key)}
    return equal_to


def _fixed_by_where(review: Review, where: s.Expression) -> None:
    for test in conjuncts(where) if review.write else ():
        match test:
            case s.Binary("=", s.Property(s.Variable(name), key), value):
                for source in review.sources:
                    if source.name == name:
                        source.equal_to[key] = read(review, value)


def _hidden_identity(review: Review, element: Element, shape: Shape) -> None:
    for name in shape.types if element.variable else ():
        columns = review.catalogue.columns(name)
        for key in RESERVED_KEYS:
            if key in columns:
                message = (
                    f":{name} has a property {key}, which hides Ontological's own. An element that has it is "
                    "mistaken for another, or missed."
                )
                review.report("misread-id", element, message)


def _bind_hop(review: Review, hop: s.RelationshipPattern) -> None:
    shape = hop_shape(review, hop.type_names)
    if len(hop.type_names) < len(hop.types):
        review.unproven(hop)
    if hop.length:
        _length(review, hop.length)
    if hop.variable:
        if review.is_bound(hop.variable):
            message = f"Ontological binds {hop.variable.name} afresh here, to any relationship that fits."
            review.report("misread-relationship", hop.variable, message, sure=True)
        review.bind(hop.variable, Shape(HOPS, False) if hop.length else shape)
    if (
        isinstance(hop.properties, s.MapLiteral)
        and hop.properties.entries
        and (hop.length or not shape.label)
    ):
        message = (
            "Ontological ignores a relationship's map, unless the hop is a single one with exactly one type."
        )
        probe = None if hop.length else "hop-map"
        fix = fixes.typing(review, hop) or rewrites.map_as_where(review, hop)
        review.report("misread-relationship", hop.properties, message, fix, sure=True, probe=probe)
    _filters(review, hop, shape)
    _hidden_identity(review, hop, shape)
    review.sources.append(RowSource(hop.variable.name if hop.variable else None, shape, {}))


def _length(review: Review, length: s.Length) -> None:
    if length.maximum is None:
        bound = max(_SUGGESTED_BOUND, length.minimum)
        fix = replacing(length, f"*{length.minimum}..{bound}", f"Follow up to {bound} relationships")
        if ".." in review.source(length):
            message = "With no upper bound, Ontological stops after 8 relationships."
            review.report("misread-range", length, message, fix, probe="open-range")
        else:
            message = "Ontological follows exactly one relationship for a bare *."
            review.report("misread-range", length, message, fix, sure=True, probe="bare-star")
    elif length.maximum < length.minimum:
        message = f"This range is empty, but Ontological follows {length.minimum} relationships."
        review.report("misread-range", length, message, sure=True)


def _reused_hops(review: Review, clause: s.Match) -> None:
    """Only single hops of a plain MATCH are kept from taking the same relationship."""
    hops = [hop for pattern in clause.patterns for hop in pattern.relationships]
    for loose in [hop for hop in hops if hop.length or clause.optional]:
        types = set(hop_shape(review, loose.type_names).types)
        if any(hop is not loose and types & set(hop_shape(review, hop.type_names).types) for hop in hops):
            message = (
                f"Ontological lets {review.quote(loose)} take a relationship that another hop has taken."
            )
            review.report("misread-relationship", loose, message)
            return


def _other_graphs(review: Review, clause: s.Match) -> None:
    if not review.catalogue.shares_database:
        return
    anchored, variables = set(review.shapes), partial(_variables, review)
    for test in conjuncts(clause.where):
        match test:
            case s.Binary("=" | "IN", s.FunctionCall("id" | "elementid", (s.Variable() as variable,))):
                anchored |= review.resolved.bindings_in(variable)
    loose = list(clause.patterns)
    while tied := [pattern for pattern in loose if _names_a_type(pattern) or variables(pattern) & anchored]:
        anchored.update(*map(variables, tied))
        loose = [pattern for pattern in loose if pattern not in tied]
    for pattern in loose:
        message = (
            f"With no label and no type, {review.quote(pattern)} matches in every graph of this database."
        )
        fix = fixes.typing(
            review, next((hop for hop in pattern.relationships if not hop.length), pattern.nodes[0])
        )
        review.report("misread-other-graphs", pattern, message, fix, probe="other-graphs")


def _names_a_type(pattern: s.PathPattern) -> bool:
    hops = (hop for hop in pattern.relationships if not hop.length or hop.length.minimum)
    return any(node.labels for node in pattern.nodes) or any(hop.types for hop in hops)


def _variables(review: Review, pattern: s.PathPattern) -> set[Binding]:
    parts: tuple[Element, ...] = pattern.nodes + pattern.relationships
    return {binding for part in parts if (binding := review.resolved.binding_of(part.variable))}


def _optional(review: Review, clause: s.Match, earlier: set[Binding], *, opens: bool) -> None:
    if review.write:
        message = (
            "Before a write, Ontological runs OPTIONAL MATCH as MATCH: rows with no match are not written."
        )
        review.report("misread-optional", clause, message)
    elif opens:
        message = "An OPTIONAL MATCH that opens a statement gives no row on Ontological if it finds nothing."
        review.report("misread-optional", clause, message, probe="opening-optional")
    elif clause.where and review.resolved.free_bindings(clause.where) <= earlier:
        message = "This WHERE tests only earlier variables, so Ontological drops the rows that fail it."
        review.report("misread-optional", clause.where, message)
    elif not _joins_at_once(review, clause, earlier):
        message = (
            "Ontological joins an OPTIONAL MATCH piece by piece, so a piece that fits when the next doesn't "
            "leaves an extra row. One hop from a bound node, with no filter or label to fail, is right."
        )
        pattern = clause.patterns[0]
        ends_bound = [review.resolved.binding_of(node.variable) in earlier for node in pattern.nodes]
        fix = rewrites.from_bound_end(review, pattern) if ends_bound == [False, True] else None
        review.report("misread-optional", clause, message, fix)


def _joins_at_once(review: Review, clause: s.Match, earlier: set[Binding]) -> bool:
    pattern, *others = clause.patterns
    first, last = pattern.nodes[0], pattern.nodes[-1]
    starts_bound = review.resolved.binding_of(first.variable) in earlier
    if others or len(pattern.relationships) > 1 or (starts_bound and first.properties):
        return False
    if not pattern.relationships:
        return True
    hop = pattern.relationships[0]
    if not starts_bound or clause.where or hop.properties or last.properties:
        return False
    return review.resolved.binding_of(last.variable) in earlier or _always_arrives_at(
        review, hop, last.label_names
    )


def _always_arrives_at(review: Review, hop: s.RelationshipPattern, labels: tuple[str, ...]) -> bool:
    if labels and hop.length and not hop.length.minimum:
        return False  # it also ends where it starts
    catalogue = review.catalogue
    ends = catalogue.names(relationships=False)
    if len(hop.type_names) == 1 and hop.type_names[0] in catalogue.types and hop.direction != "both":
        roles = catalogue.types[hop.type_names[0]].roles
        ends = tuple(r.player for r in roles if r.player and r.position == (hop.direction == "right")) or ends
    if all(set(labels) <= set(catalogue.lineage(end)) for end in ends):
        return True
    hops, nodes = (
        review.tables(shape) for shape in (hop_shape(review, hop.type_names), node_shape(review, labels))
    )
    columns = {"right": ("dst",), "left": ("src",), "both": ("src", "dst")}[hop.direction]
    return not any(review.evidence.leads_elsewhere(hops, column, nodes) for column in columns)
