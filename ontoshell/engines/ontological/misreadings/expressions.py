"""Expressions in a read, or in the reading part of a write: each gets a shape, and its rules are applied."""

from functools import partial

from ontoshell.cypher import syntax as s
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.guarding.nulls import Use, present_if
from ontoshell.engines.ontological.misreadings import functions, operators
from ontoshell.engines.ontological.misreadings.grouping import check_grouping
from ontoshell.engines.ontological.misreadings.literals import check_literal
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import (
    BOOLEAN,
    ELEMENT,
    FLOAT,
    HOPS,
    ID_LISTS,
    INTEGER,
    LIST,
    LONG_PATH,
    LONGEST_KEY,
    MAP,
    NULL,
    NUMBER,
    PATH,
    RELATIONSHIP,
    REPORTED,
    RESERVED_KEYS,
    UNKNOWN,
    Form,
    Shape,
    either,
    field_of,
    item_of,
    of_values,
)


def read(review: Review, node: s.Expression, use: Use = Use.VALUE) -> Shape:
    return UNKNOWN if id(node) in review.rebuilt else review.narrowed(node, _read(review, node, use))


def _read(review: Review, node: s.Expression, use: Use) -> Shape:
    check_grouping(review, node)
    match node:
        case s.Literal(value):
            check_literal(review, node)
            if isinstance(value, float) and value.is_integer():
                return Shape(FLOAT, False, Form.TYPED, (int(value),), arrives=INTEGER)
            return NULL if value is None else of_values([value], Form.TYPED)
        case s.Parameter():
            return review.parameter(node, Form.TEXT)
        case s.Variable():
            shape = review.variable(node)
            if shape.kinds & ID_LISTS:
                path_as_ids(review, node)
                return REPORTED
            return shape
        case s.Property(subject, key):
            return property_of(review, read(review, subject), key, node)
        case s.Binary(_, left, right):
            if functions.is_in_milliseconds(node):
                return Shape(INTEGER, False)
            return operators.binary(review, node, read(review, left), read(review, right), use)
        case s.Logical(operator, operands):
            use = Use.VALUE if operator == "XOR" else use
            with review.assuming(present_if(node, operator == "AND", use)):
                shapes = [read(review, operand, use) for operand in operands]
            return Shape(BOOLEAN, any(shape.nullable for shape in shapes))
        case s.Unary("NOT", operand):
            return Shape(BOOLEAN, read(review, operand, use.opposite).nullable)
        case s.Unary(_, operand):
            shape = read(review, operand)
            return shape._replace(values=None, arrives=NUMBER if shape.kinds == FLOAT else None)
        case s.IsNull(operand):
            functions.tests_null(review, operand, _whole(review, operand))
            return Shape(BOOLEAN, False)
        case s.FunctionCall(name, (s.Variable() as variable,)) if _counts_rightly(review, name, variable):
            if name != "count":
                functions.needs_a_match(review, node, review.variable(variable))
            return Shape(INTEGER, (review.shape_of(variable) or UNKNOWN).nullable)
        case s.FunctionCall("length", (s.Variable() as path,)) if review.variable(path).kinds == LONG_PATH:
            message = "Ontological's length() counts the hops as written, not the relationships on the path."
            review.report("misread-path", node, message, rewrites.length_from_hops(review, node), sure=True)
            return Shape(INTEGER, False)
        case s.FunctionCall("collect", (s.Variable() as path,)) if review.variable(path).kinds & ID_LISTS:
            path_as_ids(review, path, sure=False)
            return Shape(LIST, False, Form.JSON, item=review.variable(path))
        case s.FunctionCall("nodes" | "relationships", (path,)):
            return read(review, path)
        case s.FunctionCall(_, arguments):
            return functions.call(review, node, [read(review, argument) for argument in arguments])
        case s.CountStar():
            return Shape(INTEGER, False)
        case s.ListLiteral(items):
            return Shape(LIST, False, Form.JSON, item=either([_packed(review, item) for item in items]))
        case s.MapLiteral(entries):
            return Shape(MAP, False, Form.JSON, fields={e.key: _packed(review, e.value) for e in entries})
        case s.MapProjection(subject, entries, all_properties):
            functions.needs_a_match(review, node, review.variable(subject))
            fields = all_fields(review, review.variable(subject)) if all_properties else {}
            for entry in entries:
                is_selector = review.source(entry).startswith(".")
                fields[entry.key] = (projected if is_selector else _packed)(review, entry.value)
            return Shape(MAP, False, Form.JSON, fields=fields)
        case s.Subscript(subject, index):
            read(review, index)
            return unpacked(read(review, subject))._replace(nullable=True, values=None)
        case s.Case():
            return _case(review, node)
        case s.ListComprehension(variable, source, where, projection):
            shape = read(review, source)
            with review.iterating(variable, unpacked(shape)):
                if where:
                    read(review, where, Use.FILTER)
                with review.assuming(present_if(where, True)):
                    item = _packed(review, projection or variable)
            return Shape(LIST, shape.nullable, Form.JSON, item=item._replace(values=None))
        case s.Quantifier():
            return _quantifier(review, node, use)
    review.unproven(node)
    return UNKNOWN


def projected(review: Review, node: s.Expression) -> Shape:
    """An item of RETURN or WITH. There a bare property keeps its type, unless its hop has no single one."""
    shape = _whole(review, node)
    if isinstance(node, s.Property) and isinstance(node.subject, s.Variable):
        subject = review.shape_of(node.subject) or UNKNOWN
        if subject.kinds != RELATIONSHIP or subject.label or subject.form is Form.JSON:
            return shape._replace(form=Form.JSON)
    operators.keeps_type(review, node, shape, "gives")
    return shape._replace(form=Form.JSON)


def unpacked(shape: Shape) -> Shape:
    """What UNWIND or a comprehension takes out of a list."""
    item = item_of(shape)
    return item._replace(form=Form.JSON, label=None, hollow=item.hollow or None in (item.values or ()))


def property_of(review: Review, subject: Shape, key: str, place: s.Node) -> Shape:
    if not subject.kinds & ELEMENT:
        return field_of(subject, key)._replace(form=Form.TEXT, hollow=False)
    if key in RESERVED_KEYS:
        message = f"Ontological takes {key} for a field of its own here, and not for a property."
        review.report("misread-id", place, message)
        return REPORTED
    if len(key.encode()) > LONGEST_KEY and not subject.label:
        message = f"Ontological finds a property whose name has over {LONGEST_KEY} bytes only under a label."
        review.hint("misread-property-name", place, message)
    if key != "id" or subject.form is Form.JSON or (subject.kinds == RELATIONSHIP and not subject.label):
        return review.stored(subject, key)
    if not review.evidence.has_fault("id"):
        return review.stored(subject, key)
    is_stored = any("id" in review.catalogue.columns(name) for name in subject.types)
    message = (
        "Here Ontological takes the property id for the element's internal id, and not the stored value."
    )
    review.report(
        "misread-id", place, f"{message} Use id() for the one, or another name for the other.", sure=is_stored
    )
    return REPORTED


def all_fields(review: Review, subject: Shape) -> dict[str, Shape]:
    """`n {.*}`, which has no entry for a missing property."""
    keys = dict.fromkeys(key for name in subject.types for key in review.catalogue.columns(name))
    return {key: review.stored(subject, key)._replace(nullable=False) for key in keys} or dict(
        subject.fields or {}
    )


def path_as_ids(review: Review, node: s.Variable, *, sure: bool = True) -> None:
    message = (
        f"To Ontological {node.name} is a list of ids, with one entry for each hop as written, so its "
        "length, nodes and relationships are wrong. Name the nodes, or name the hop and take size() of "
        "that."
    )
    review.report("misread-path", node, message, sure=sure)


def _whole(review: Review, node: s.Expression) -> Shape:
    """A place where a path does no harm, as nothing looks into it."""
    return (
        review.variable(node)
        if isinstance(node, s.Variable) and id(node) not in review.rebuilt
        else read(review, node)
    )


def _counts_rightly(review: Review, function: str, variable: s.Variable) -> bool:
    kinds = review.kinds_of(variable)
    return (function in ("length", "size") and kinds in (PATH, HOPS)) or (
        function == "count" and bool(kinds & ID_LISTS)
    )


def _packed(review: Review, node: s.Expression) -> Shape:
    shape = read(review, node)
    operators.keeps_type(review, node, shape, "keeps")
    return shape


def _case(review: Review, node: s.Case) -> Shape:
    subject = node.subject and read(review, node.subject)

    def test(condition: s.Expression) -> None:
        shape = read(review, condition, Use.VALUE if subject else Use.FILTER)
        if subject:
            operators.comparable(review, condition, subject, shape)

    return functions.one_of(review.results(node, test, partial(read, review)), casts=False)


def _quantifier(review: Review, node: s.Quantifier, use: Use) -> Shape:
    """The extension counts the items that pass, so an item's null is lost, and so is a missing list."""
    source = read(review, node.source)
    harmless = {"any": Use.FILTER, "all": Use.FILTER, "none": Use.NEGATED}.get(node.kind)
    with review.iterating(node.variable, unpacked(source)):
        test = read(review, node.where, Use.FILTER)
    if (test.nullable and use is not harmless) or (
        source.nullable and (use is not harmless or node.kind == "all")
    ):
        message = f"Ontological's {node.kind}() is true or false where a missing value makes Cypher's null."
        review.report("misread-null", node, message)
    return Shape(BOOLEAN, test.nullable or source.nullable)
