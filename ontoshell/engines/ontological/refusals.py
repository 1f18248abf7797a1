"""The extension's errors, and those of the SQL that it writes, in Cypher's terms and at the right place."""

import re
from collections.abc import Callable

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.engines.ontological.catalogue import unknown_graph
from ontoshell.engines.ontological.preparing import Prepared
from ontoshell.model.errors import CypherSyntaxError, StatementError, Unsupported
from ontoshell.model.findings import Span

_OFFSET = re.compile(r"(?: starting)? at offset (\d+)")
_PREFIX = re.compile(r"^cypher (parse )?error: ")

_FEATURES: dict[type[s.Node], str] = {
    s.HasLabels: "a label as a condition. Put the label in the pattern",
    s.PatternPredicate: "a pattern as a condition. Use MATCH, or OPTIONAL MATCH and test id() for null",
    s.PatternComprehension: "pattern comprehensions. Use MATCH and collect()",
    s.SubqueryExpression: "subqueries. Use MATCH and WITH",
    s.CallSubquery: "subqueries. Use MATCH and WITH",
    s.Foreach: "FOREACH. Lead the statement with UNWIND",
    s.LoadCsv: "LOAD CSV. Pass the rows as a parameter, and UNWIND it",
    s.IsType: "type predicates",
    s.Slice: "list slices",
    s.Reduce: "reduce()",
    s.ShortestPathExpression: "shortestPath()",
    s.Show: "SHOW. Use :schema",
}

_QUOTE = r'\s?["«»]\s?'

# The SQLSTATE, a pattern for "C function: message", and what that means for the Cypher. The message may be in
# any language, so patterns look only at the SQL names and values in it.
_MEANINGS = [
    (state, re.compile(pattern), meaning)
    for state, pattern, meaning in (
        (
            "0A000",
            "^(ATExecAlterColumnType|RememberAllDependentForRebuilding)",
            "A written value has another type than its property, and Ontological failed to turn the property "
            "into text. Arithmetic and the minus sign give floats in a write: wrap them in toInteger()",
        ),
        (
            "42883",
            r"^op_error: .*: (text|unknown) \+ (text|unknown)",
            "Ontological has no + for strings in a read. Join them with ||",
        ),
        (
            "42725",
            r"^op_error: .*: unknown \+ unknown",
            "Ontological has no + for strings in a read or a MERGE key. Join them with ||",
        ),
        (
            "42883",
            r"^op_error: .*: boolean [<>]",
            "Ontological can't chain comparisons. Write a < b AND b < c",
        ),
        (
            "42883",
            r"jsonb_array_length\(text\)|^op_error: .*: text -> ",
            "In a read Ontological's size() and [] don't work on a string, nor on a list that is still a "
            "property. Hand a list on first: WITH n.tags AS tags",
        ),
        (
            "42883",
            r"^op_error: .*: text @> ",
            "Ontological's IN can't look into a list that is still a property. Hand it on first: WITH n, "
            "n.tags AS tags",
        ),
        (
            "42883",
            r"^ParseFuncOrColumn: .*?(\w+)\((text|jsonb)\)",
            "Ontological has lost the type of the argument of {0}(), as it does after WITH or UNWIND and "
            "without a label. Wrap the argument in toInteger() or toFloat()",
        ),
        (
            "42883",
            r"^op_error: .*?: (.*)",
            "Ontological can't match the types of two operands ({0}). It reads a parameter as text, and "
            "so a property that is a list, holds nothing yet, has no label, or comes through WITH or UNWIND. "
            "Wrap a number in toInteger() or toFloat(); for MERGE, CREATE the first node",
        ),
        (
            "42804",
            "^select_common_type: (.*UNION.*)",
            "Ontological can't read this label, as one property has two types in its subtypes ({0}). Match "
            "each subtype by its own label",
        ),
        (
            "42804",
            r"^coerce_to_boolean: .*\btext\b",
            "Ontological reads this condition as text, as it does a parameter or a property with no label. "
            "Compare it: $flag = true",
        ),
        (
            "42846",
            "^transformTypeCast: .*jsonb.*vector",
            "Ontological takes a vector as a parameter or a string, and not as a list. Write '[0.1, 0.2]'",
        ),
        (
            "42601",
            "^findTargetlistEntrySQL92: .*GROUP BY",
            "Ontological can't group by a constant. Aggregate in a WITH, and add the constant in the RETURN",
        ),
        (
            "22003",
            "^(int4[a-z]|int84:|[df]toi4|numeric_int4)",
            "Ontological computes with small literals in 32 bits. Wrap one in toInteger()",
        ),
        (
            "22P02",
            "^json",
            "Ontological can't set a plain string beside a value that comes out of a list or through WITH. "
            "Take the property from its node here, or write value IN ['text']",
        ),
        (
            "42804",
            "^enforce_generic_type_consistency",
            "Ontological can't take a string literal on the left of IN. Write any(x IN list WHERE x = "
            "'text')",
        ),
        (
            "22P02",
            rf"^pg_strtoint.*{_QUOTE}(-?\d+\.\d+){_QUOTE}",
            "Ontological can't read {0} as an integer, which it tries in toInteger() and where the other "
            "operand is one. Write that operand as a float, such as 10.0, or use toFloat()",
        ),
        (
            "22P02",
            r'^(pg_strtoint|float8in)[^"«»]*(.*["«»])',
            "Ontological can't turn {1} into a number, and fails where Cypher would give null. Filter such "
            "values out first",
        ),
        (
            "42601",
            "^scanner_yyerror",
            "Ontological wrote SQL for this that is not valid, as it does for an OPTIONAL MATCH with a "
            "filter that opens a statement. Start with MATCH",
        ),
        (
            "42703",
            rf"{_QUOTE}p_(.*?){_QUOTE}",
            "Ontological can only index a property that holds scalar values, and {0} holds none yet. Write "
            "one first",
        ),
        (
            "42703",
            "__ext",
            "Ontological can't name the type `$has` together with a variable. Leave out one of them",
        ),
        (
            "0A000",
            r'(?s)(?:__ext|"id").*"n_\d+"',
            "This label is mapped to a table, whose rows Ontological can read and delete, but not create or "
            "change. Write to that table in SQL",
        ),
        (
            "54023",
            "^ParseFuncOrColumn",
            "Ontological can't build a map of over 50 keys, nor return a labelled node with over 48 "
            "properties. Return the properties that you need",
        ),
        (
            "42P01",
            r"og_data\.ve?_",
            "Another session changed the schema while this statement was starting. Run it again",
        ),
        (
            "25006",
            "CREATE (OR REPLACE )?VIEW",
            "Ontological makes a view for each label at its first read after a schema change, which a "
            "read-only session can't do. Any read of that label by a session that may write mends this",
        ),
        (
            "42501",
            r"^aclcheck_error: .*\bog_data\b",
            "This user lacks a right on the schema og_data. Reading needs USAGE; and Ontological makes a "
            "view for each label at its first read after a schema change, so any read of that label by a "
            "user who may write mends this",
        ),
        (
            "42501",
            r"^aclcheck_error: .*\b(ve?_\d+)",
            "This user may not read Ontological's view {0}, which is made anew after each schema change. Ask "
            "the owner to grant SELECT in the schema og_data by default privileges",
        ),
    )
]
_FAILURES_OF_RIGHTS = ("25006", "42501", "42P01")


def syntax_error(message: str, prepared: Prepared) -> StatementError:
    """The server has refused the text. Our parser words the fault, if it got at least as far."""
    found = _OFFSET.search(message)
    position = prepared.position(int(found[1])) if found else None
    own = prepared.unreadable
    if (
        own
        and own.span
        and (position is None or own.span.end >= min(position, len(prepared.original.rstrip())))
    ):
        return own
    span = None
    if position is not None:
        _, _, start, end = next(lexer.scan(prepared.original, position))
        span = Span(start, end)
    # What follows the offset is a snippet, cut by bytes at the wrong place.
    cause = _PREFIX.sub("", message[: found.start()] if found else message)
    if prepared.statement is None:
        return CypherSyntaxError(_sentence(cause), span, kind="UnexpectedSyntax")
    for node in s.walk(prepared.statement):
        feature = _feature(node)
        if feature and (position is None or node.span.start <= position <= node.span.end):
            return Unsupported(f"Ontological does not support {feature}.", node.span, kind="Unsupported")
    if span and cause == "expected an expression" and prepared.original[span.start : span.end][:1] == "`":
        cause = "in an expression, a variable can't be in backticks"
    return Unsupported(f"Ontological does not support this syntax: {cause}.", span, kind="Unsupported")


def _feature(node: s.Node) -> str | None:
    match node:
        case s.PathPattern() if node.shortest:
            return "shortestPath()"
        case s.RelationshipPattern(length=s.Length(is_quantifier=True)):
            return "quantified relationships. Write -[:TYPE*1..3]->"
        case s.NodePattern(properties=s.Parameter()) | s.RelationshipPattern(properties=s.Parameter()):
            return "a parameter as a pattern's whole map. Leave it out, and add SET n = $map"
    return _FEATURES.get(type(node))


def refusal(state: str, message: str, prepared: Prepared | None, function: str = "") -> StatementError | None:
    """None for an error that is nothing peculiar to Ontological. `function` is the one that raised it."""
    if state == "XX000":
        return _own_error(message, prepared)
    for node in s.walk(prepared.statement) if state == "22P02" and prepared and prepared.statement else ():
        match node:
            case s.Subscript(_, s.Literal(str(key))) if re.search(
                f"{_QUOTE}{re.escape(key)}{_QUOTE}$", message
            ):
                meaning = f"Ontological takes [] for the items of a list only. Write .{quote_name(key)}."
                return Unsupported(meaning, node.span, kind=state)
    for known_state, pattern, meaning in _MEANINGS if prepared else ():
        if state == known_state and (found := pattern.search(f"{function}: {message}")):
            error = StatementError if state in _FAILURES_OF_RIGHTS else Unsupported
            return error(meaning.format(*found.groups()) + ".", kind=state)
    return None


def _own_error(message: str, prepared: Prepared | None) -> StatementError:
    def place(is_wanted: Callable[[s.Node], bool]) -> Span | None:
        nodes = s.walk(prepared.statement) if prepared and prepared.statement else ()
        return next((node.span for node in nodes if is_wanted(node)), None)

    if prepared and (message.startswith("cypher parse error") or _OFFSET.search(message)):
        return syntax_error(message, prepared)
    cause = _PREFIX.sub("", message).partition("\n")[0]
    if found := re.fullmatch(r"graph '(.*)' does not exist", cause):
        return unknown_graph(found[1])
    if found := re.match(r"unknown function '(.*?)'", cause):
        name = found[1]
        span = place(lambda node: isinstance(node, s.FunctionCall) and node.name == name)
        typed = prepared.original[span.start : span.end].partition("(")[0] if prepared and span else name
        return Unsupported(f"Ontological has no function {typed or name}().", span, kind="UnknownFunction")
    if found := re.search(r"(?:variable|unknown name) '(.*?)'", cause):
        variable = s.Variable(found[1])
        span = place(lambda node: node == variable)
        if place(lambda node: isinstance(node, s.Projection) and _sorts_within_alias(node, variable)):
            message = (
                f"Ontological can sort by the alias {variable.name} only as it stands. Repeat its expression."
            )
            return Unsupported(message, span, kind="Unsupported")
        return CypherSyntaxError(
            f"The variable {variable.name} is not defined.", span, kind="UndefinedVariable"
        )
    if cause.startswith("cannot delete node"):
        message = "A node can't be deleted while it has relationships. Use DETACH DELETE."
        return StatementError(
            message, place(lambda node: isinstance(node, s.Delete)), kind="DeleteConnectedNode"
        )
    if cause.startswith("cannot add label"):
        message = (
            "Ontological can't add a label to a node, or remove one. Create a node with the label that you "
            "want."
        )
        span = place(lambda node: isinstance(node, s.SetLabels | s.RemoveLabels))
        return Unsupported(message, span, kind="Unsupported")
    if cause.startswith("property access is only supported"):
        message = (
            "In a read Ontological takes a property of a variable only. Name the value first, in a pattern "
            "or with WITH, or pass the field as a parameter."
        )
        span = place(lambda node: isinstance(node, s.Property) and not isinstance(node.subject, s.Variable))
        return Unsupported(message, span, kind="Unsupported")
    if "requires a label" in cause:
        return Unsupported(
            "Ontological can't create a node without a label. Give it one.", kind="Unsupported"
        )
    return StatementError(_sentence(cause), kind="XX000")


def _sorts_within_alias(projection: s.Projection, alias: s.Variable) -> bool:
    is_alias = any(item.alias == alias for item in projection.items)
    return is_alias and any(alias.name in variable_names(key) for key in projection.order)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
