"""WITH, and RETURN in a read."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import contains_aggregate, is_aggregate, variable_names
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.guarding.nulls import Use, present_if
from ontoshell.engines.guarding.rewrites import rebuilt, replacing
from ontoshell.engines.ontological.misreadings.expressions import path_as_ids, projected, read
from ontoshell.engines.ontological.misreadings.operators import keeps_type
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import (
    ELEMENT,
    ID_LISTS,
    LIST,
    NULL,
    STRING,
    UNKNOWN,
    Form,
    Shape,
    item_of,
)


def carry(review: Review, clause: s.With) -> None:
    projection = clause.projection
    shapes = {item.name: projected(review, item.expression) for item in projection.items}
    _modifiers(review, clause, shapes)
    _aggregates_of_misses(review, [item.expression for item in projection.items])
    columns = review.resolved.columns_of(clause)
    same = {name for name, binding in columns.items() if binding in review.shapes}
    review.present = frozenset(known for known in review.present if variable_names(known) <= same)
    review.shapes = {
        binding: (shapes.get(name) or review.shapes.get(binding, UNKNOWN))._replace(
            form=Form.JSON, label=None
        )
        for name, binding in columns.items()
    }
    if clause.where:
        read(review, clause.where, Use.FILTER)
        review.present |= present_if(clause.where, True)


def give(review: Review, query: s.SingleQuery, clause: s.Return) -> dict[str, Shape]:
    projection = clause.projection
    shapes = {item.name: _column(review, item.expression) for item in projection.items}
    _modifiers(review, clause, shapes)
    # The decoder mends an aggregate that is a column by itself, but too late for sorting.
    shown = [item.expression for item in projection.items]
    _aggregates_of_misses(review, [node for node in shown if not _is_mended(node, projection)])
    _reachability(review, query, projection)
    _colliding_names(review, projection)
    return shapes_before(review, clause) | shapes


def shapes_before(review: Review, clause: s.Clause) -> dict[str, Shape]:
    visible = review.resolved.scope_before(clause)
    return {name: review.shapes.get(binding, UNKNOWN) for name, binding in visible.items()}


def repeated_names(review: Review, projection: s.Projection) -> None:
    seen: dict[str, s.Expression] = {}
    for item in projection.items:
        if seen.setdefault(item.name, item.expression) != item.expression:
            message = f"Two columns are called {item.name}, and Ontological keeps only the last."
            review.report("misread-invalid", item, message, sure=True)


def sorted_then_collected(review: Review, query: s.SingleQuery) -> None:
    is_sorted = False
    for clause in query.clauses:
        if isinstance(clause, s.With | s.Return):
            for node in s.walk(clause.projection) if is_sorted else ():
                if isinstance(node, s.FunctionCall) and node.name == "collect" and node.distinct:
                    message = (
                        "Ontological's collect(DISTINCT …) sorts by value, which undoes the earlier ORDER BY."
                    )
                    review.report("misread-order", node, message)
            if is_sorted and clause.projection.distinct and not clause.projection.order:
                message = "Ontological's DISTINCT undoes the earlier ORDER BY, so a LIMIT keeps other rows."
                review.hint("misread-order", clause, message)
            is_sorted = is_sorted or bool(clause.projection.order)


def as_column(node: s.Expression, shape: Shape) -> Shape:
    return shape._replace(aggregate=node.name) if isinstance(node, s.FunctionCall) else shape


def _is_mended(node: s.Expression, projection: s.Projection) -> bool:
    name = node.name if isinstance(node, s.FunctionCall) else None
    return name == "collect" or (name == "sum" and not projection.order)


def _aggregates_of_misses(review: Review, expressions: list[s.Expression]) -> None:
    """Other gaps only the data can tell, but OPTIONAL MATCH is written for them."""
    calls = [node for each in expressions for node in s.walk(each) if isinstance(node, s.FunctionCall)]
    defaulted = {call.arguments[0] for call in calls if call.name == "coalesce" and call.arguments}
    for call in calls:
        match call.arguments:
            case (s.Variable() as subject,) | (s.Property(s.Variable() as subject),):
                shape = review.shape_of(subject) or NULL
                if not (shape.kinds & ELEMENT and review.narrowed(subject, shape).nullable):
                    continue
                start = f"Where OPTIONAL MATCH finds no {subject.name}, Ontological's {call.name}()"
                if call.name == "collect":
                    review.report("misread-optional", call, f"{start} gives [null], and not [].")
                elif call.name == "sum" and call not in defaulted:
                    fix = rebuilt(
                        review, "Default to 0", call, s.FunctionCall("coalesce", (call, s.Literal(0)))
                    )
                    review.report("misread-optional", call, f"{start} gives null, and not 0.", fix)


def _column(review: Review, node: s.Expression) -> Shape:
    if not isinstance(node, s.Parameter):
        shape = projected(review, node)
        if isinstance(node, s.Variable) and shape.kinds & ID_LISTS:
            path_as_ids(review, node, sure=False)
        return as_column(node, shape)
    shape = read(review, node)
    if not shape.kinds <= STRING and review.evidence.has_fault("parameter-text"):
        message = (
            f"Ontological gives ${node.name} back as text. ontoshell shows the value; other clients won't."
        )
        review.hint("misread-column", node, message)
    return shape


def _modifiers(review: Review, clause: s.With | s.Return, shapes: dict[str, Shape]) -> None:
    projection, earlier = clause.projection, review.resolved.scope_before(clause)
    repeated_names(review, projection)
    items = {item.name: item.expression for item in projection.items}
    shadowed = {name for name, value in items.items() if name in earlier and value != s.Variable(name)}
    grouped = projection.distinct or any(map(contains_aggregate, items.values()))
    for key in (item.expression for item in projection.order):
        _sorts_nulls(review, key, shapes)
        if key not in items.values() and (confused := variable_names(key) & shadowed):
            name = min(confused)
            message = f"Ontological sorts by the earlier variable {name}, and not by the column of that name."
            fix = rebuilt(review, "Sort by the expression", key, items[name])
            review.report("misread-order", key, message, fix if key == s.Variable(name) else None, sure=True)
        elif not (isinstance(key, s.Variable) and key.name in shapes):
            keeps_type(review, key, read(review, key), "sorts")
            if grouped and not projection.star and not _follows_from(key, items):
                message = f"{review.quote(key)} is not in the result, so Ontological splits the rows by it."
                review.report("misread-invalid", key, message, sure=True)


def _sorts_nulls(review: Review, key: s.Expression, columns: dict[str, Shape]) -> None:
    shape = (columns.get(key.name) or review.shape_of(key)) if isinstance(key, s.Variable) else None
    if shape is None or shape.kinds & ELEMENT:
        return
    is_listed = shape.kinds == LIST and None in (item_of(shape).values or ())
    if (is_listed or (shape.hollow and review.narrowed(key, shape).nullable)) and review.evidence.has_fault(
        "null-item"
    ):
        review.hint(
            "misread-null", key, "Ontological sorts a null in a list, or from one, first and not last."
        )


def _follows_from(node: s.Node, items: dict[str, s.Expression]) -> bool:
    if node in items.values() or (isinstance(node, s.Expression) and is_aggregate(node)):
        return True
    if isinstance(node, s.Variable):
        return node.name in items
    return all(_follows_from(child, items) for child in s.children(node))


def _reachability(review: Review, query: s.SingleQuery, projection: s.Projection) -> None:
    """Where duplicates can't show, the extension may visit each node once, at its shortest distance."""
    hops = [
        hop
        for clause in query.clauses
        if isinstance(clause, s.Match)
        for pattern in clause.patterns
        if not pattern.variable
        for hop in pattern.relationships
        if hop.length and not hop.variable and hop.length.maximum != 1
        if hop.length.minimum > 1 or (hop.direction == "both" and hop.length.minimum == 1)
    ]
    if not hops or any(isinstance(clause, s.With) for clause in query.clauses):
        return
    aggregates = [
        node for node in s.walk(projection) if isinstance(node, s.Expression) and is_aggregate(node)
    ]
    blind = [
        isinstance(node, s.FunctionCall) and (node.distinct or node.name in ("min", "max"))
        for node in aggregates
    ]
    for hop in hops if projection.distinct or (blind and all(blind)) else ():
        message = (
            "For a distinct result Ontological may go by shortest distance, which loses nodes that are also "
            "nearer than the lower bound, and can add the start node."
        )
        review.report(
            "misread-range",
            hop,
            message,
            rewrites.naming(review, hop, "Name the hop, so that paths are listed"),
        )


def _colliding_names(review: Review, projection: s.Projection) -> None:
    seen: dict[str, s.Expression] = {}
    for item in projection.items:
        collides = (
            not item.alias
            and seen.setdefault(_given_name(item.expression), item.expression) != item.expression
        )
        if collides and review.evidence.has_fault("columns"):
            message = (
                "Ontological gives two of these columns one name. ontoshell aliases them; other clients "
                "lose one."
            )
            fix = replacing(item, f"{item.text} AS `{item.text.replace('`', '')}`", "Add an alias")
            review.hint("misread-column", item, message, fix)


def _given_name(node: s.Expression) -> str:
    match node:
        case s.FunctionCall(name, arguments):
            return f"{name}({', '.join(map(_given_name, arguments))})"
        case s.Variable() | s.Property() | s.Literal() | s.Parameter() | s.CountStar():
            return repr(node.identity() if isinstance(node, s.Literal) else hash(node))
    return "expr"
