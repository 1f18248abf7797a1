"""CREATE, and the inserts that it shares with MERGE."""

from collections.abc import Mapping, Sequence

from ontoshell.compiler.rows import Rows
from ontoshell.compiler.terms import Entity, as_entity, looked_up
from ontoshell.compiler.values import containers, entities
from ontoshell.compiler.values.fragments import Fragment, Type, quote
from ontoshell.compiler.values.stored_properties import encode_properties
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_written_out, variable_names, written_value
from ontoshell.cypher.text import quote_name
from ontoshell.engines.writing.applier import Properties
from ontoshell.engines.writing.clauses import Element, NodeElement, RelationshipElement
from ontoshell.engines.writing.dependence import reads_patterns
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also, hidden, is_hidden
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Value
from ontoshell.sql.tree import Part, Sql, helper, raw, separated


def create(run: Run, frame: DrivingTable, elements: Sequence[Element], live: Live) -> DrivingTable:
    step = WriteStep(run, frame)
    rows = step.open()
    new: dict[str, Element] = {}
    ends: dict[str, str] = {}  # from a node that is already there to the variable with its id
    constant: dict[str, Properties] = {}
    rest: Sequence[Element] = ()
    for at, element in enumerate(elements):
        name = element.variable.name
        if name in rows.variables or name in rows.outer:
            continue
        if (values := _literals(element.properties)) is not None:
            count = sum(value is not None for value in values.values())
            constant[name] = Properties(step.bind(_encoded(element, values), "jsonb"), count)
        elif new and _may_read(element, new):
            rest = elements[at:]  # They must wait for a statement that can see what this one makes.
            run.begin()
            break
        else:
            assert element.properties is not None
            rows.variables[_properties_of(name)] = Fragment(
                properties_sql(rows, element.properties), Type.MAP
            )
        if isinstance(element, RelationshipElement):
            for end in (element.start, element.end):
                if end.name not in new and end.name not in ends:
                    ends[end.name] = hidden(f"end {end.name}")
                    rows.variables[ends[end.name]] = end_id(rows, end)
        new[name] = element
        rows.variables[name] = new_entity(step, element, run.applier.new_id())

    later = also(live, (name for element in rest for name in variable_names(element)))
    # Sorting pays only if it shows, in later clauses or in the order of the nodes' ids.
    ordered = any(map(later, rows.variables)) or any(isinstance(each, NodeElement) for each in new.values())
    captured = step.capture(
        rows, also(later, [*new, *ends.values(), *map(_properties_of, new)]), ordered=ordered
    )
    ids = {name: captured.column(ends.get(name, name)) for name in (*new, *ends)}
    properties = {
        name: constant.get(name) or Properties(captured.column(_properties_of(name))) for name in new
    }
    insert(step, captured.name, list(new.values()), ids, properties)
    frame = step.execute(captured, later)[0]
    return create(run, frame, rest, live) if rest else frame


def new_entity(step: WriteStep, element: Element, id_sql: Sql) -> Entity:
    id_sql = step.context.ids.from_integer(id_sql)
    if isinstance(element, NodeElement):
        return looked_up(step.context, Type.NODE, id_sql, tuple(label.name for label in element.labels))
    return looked_up(step.context, Type.RELATIONSHIP, id_sql, (element.type,))


def end_id(rows: Rows, variable: s.Variable) -> Fragment:
    """The id of a node that a new relationship needs."""
    node = as_entity(rows.context, rows.term(variable), Type.NODE, "the end of a relationship")
    which = "one of its ends" if is_hidden(variable.name) else quote_name(variable.name)
    message = f"A relationship cannot be made, as {which} is null. Leave such rows out with WHERE first."
    return Fragment(
        raw(
            "COALESCE({}, {}::bigint)",
            rows.context.ids.to_integer(node.id),
            failure("InvalidArgumentValue", message),
        ),
        Type.INTEGER,
    )


def failure(kind: str, message: str) -> Sql:
    return helper("fail", quote(kind), quote(message))


def properties_sql(rows: Rows, properties: s.MapLiteral | s.Parameter) -> Sql:
    return helper("without_nulls", storable_map(rows, properties))


def storable_map(rows: Rows, expression: s.Expression) -> Sql:
    """A map or an element's properties, failing on what cannot be stored. Nulls are kept."""
    if not isinstance(expression, s.MapLiteral):
        try:
            checked_map = entities.property_map(rows.value(expression))
        except StatementError as error:
            error.span = error.span or expression.span
            raise
        message = "Properties cannot be taken from null. Write coalesce(…, {}) if null means none."
        return raw("COALESCE({}, {})", checked_map, failure("InvalidArgumentType", message))
    values = [(entry.key, rows.value(entry.value)) for entry in expression.entries]
    checked = [
        (key, value if value.type.native else Fragment(entities.storable(value))) for key, value in values
    ]
    return containers.map_of(checked).sql


def insert(
    step: WriteStep,
    source: str,
    elements: Sequence[Element],
    ids: Mapping[str, Sql],
    properties: Mapping[str, Properties],
) -> None:
    """Make each element once for each row of the CTE `source`.

    `ids` has the SQL for the id of each element, and of each node that is already there.
    """
    allowed = step.rows_if(
        step.within("created", raw("count(*) * {} FROM {}", len(elements), source)), source
    )
    source = source if allowed == source else f"{allowed} AS {source}"
    nodes = [element for element in elements if isinstance(element, NodeElement)]
    step.applier.insert(step, source, elements, ids, properties)
    for_each_row = {
        "nodes-created": len(nodes),
        "relationships-created": len(elements) - len(nodes),
        "labels-added": sum(len(node.labels) for node in nodes),
        "properties-set": sum(each.count or 0 for each in properties.values()),
    }
    step.count_rows(source, for_each_row, len(elements))
    if counted := [key_count(each.sql) for each in properties.values() if each.count is None]:
        step.count("properties-set", raw("(SELECT sum({}) FROM {})", separated(" + ", counted), source))


def key_count(map_sql: Part) -> Sql:
    return raw("jsonb_array_length(jsonb_path_query_array({}, 'strict $.*'))", map_sql)


def _properties_of(name: str) -> str:
    return hidden(f"properties {name}")


def _may_read(element: Element, new: Mapping[str, Element]) -> bool:
    assert element.properties is not None
    return not new.keys().isdisjoint(variable_names(element.properties)) or reads_patterns(element.properties)


def _literals(properties: s.MapLiteral | s.Parameter | None) -> dict[str, Value] | None:
    """The properties, if they are all written out. They are then bound whole, and need no compiling."""
    if isinstance(properties, s.Parameter) or (properties and not is_written_out(properties)):
        return None
    return {entry.key: written_value(entry.value) for entry in (properties.entries if properties else ())}


def _encoded(element: Element, values: dict[str, Value]) -> str:
    try:
        return encode_properties(values)
    except StatementError as error:
        error.span = element.properties.span if element.properties else None
        raise
