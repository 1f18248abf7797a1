"""Valid Cypher that AGE lacks, told from the text, as AGE can't check a write without changing the graph."""

from collections.abc import Iterator
from itertools import pairwise

from ontoshell.cypher import facts, features, types
from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.engines.age.build import Build
from ontoshell.engines.age.catalogue import NAME_BYTES
from ontoshell.engines.age.spelling import misspellings
from ontoshell.model.errors import CypherSyntaxError, StatementError, Unsupported
from ontoshell.model.findings import Edit, Fix, Span

_ONE_LABEL = "A node keeps the one label that it was created with"
_LACKS: dict[type[s.Node], str] = {
    s.HasLabels: "a label as a condition. Put it in the pattern, or test label(n)",
    s.PatternComprehension: "pattern comprehensions. Use MATCH and collect()",
    s.CallSubquery: "CALL { }. Use MATCH and WITH",
    s.Foreach: "FOREACH. Use UNWIND",
    s.LoadCsv: "LOAD CSV. Use `ontoshell import`, or pass the rows as a parameter",
    s.IsType: "type predicates",
    s.SetLabels: f"changing labels. {_ONE_LABEL}",
    s.RemoveLabels: f"changing labels. {_ONE_LABEL}",
    **dict.fromkeys((s.LabelOr, s.LabelAnd, s.LabelNot, s.AnyLabel), "label expressions. Test label(n)"),
}
_OLD_GRAMMAR_LACKS: dict[type[s.Node], str] = {
    s.ListComprehension: "list comprehensions. Use UNWIND and collect()",
    s.Quantifier: "all(), any(), none() and single()",
    s.Reduce: "reduce()",
    s.SubqueryExpression: "subqueries. Use MATCH and WITH",
    s.MapProjection: "map projections. Write the map out",
}
_IN_THE_GRAMMAR = ("count", "coalesce", "exists")
_NEO4J_NAMESPACES = ("apoc", "db", "dbms", "gds", "genai", "vector")
_TRANSLATED = (features.Feature.LOOKUP_INDEX,)


def refusals(text: str, resolved: Resolved, build: Build) -> Iterator[StatementError]:
    """Each thing once."""
    statement = resolved.statement
    if (nul := text.find("\0")) >= 0:
        yield CypherSyntaxError("PostgreSQL can't take a NUL character.", Span(nul, nul + 1))
    yield from features.refusals(statement.features, _TRANSLATED, "AGE")
    seen = set()
    for node in facts.skim(statement):
        if what := _lacking(text, node, resolved, build):
            name, fix = "AGE", _fix(text, node)
        elif what := (build.has_old_grammar and _lacking_in_old_grammar(node)) or "":
            name, fix = f"AGE {build.version}", None
        if what and what not in seen:
            seen.add(what)
            yield Unsupported(f"{name} does not support {what}.", node.span, kind="Unsupported", fix=fix)
    yield from misspellings(text, statement, build)


def _lacking(text: str, node: s.Node, resolved: Resolved, build: Build) -> str:
    match node:
        case s.NodePattern(labels=[_, _, *_]):
            return f"several labels on a node. {_ONE_LABEL}"
        case s.RelationshipPattern(types=[_, _, *_]):
            return "a choice of types. Leave them out, and test type(r)"
        case s.NodePattern(where=s.Expression()) | s.RelationshipPattern(where=s.Expression()):
            return "WHERE inside a pattern. Put it after the pattern"
        case s.Length(is_quantifier=True):
            return "a quantifier after the arrow. Write it inside, as in -[:KNOWS*1..3]->"
        case s.PathPattern(shortest=str()):
            return "shortestPath() and allShortestPaths()"
        case s.Match(hints=[_, *_]):
            return "planner hints"
        case s.SubqueryExpression("COLLECT"):
            return "COLLECT { }. Use MATCH and collect()"
        case s.SetProperties(value=s.Parameter()):
            return "a parameter as the whole map of a SET. Name it first, as in WITH n, $map AS map"
        case s.SetProperty(value=value) if _is_bare_comparison(value):
            return "a comparison as the value of a SET. Put it in parentheses"
        case s.Create(patterns) if any(_has_parameter_map(pattern) for pattern in patterns):
            return "a parameter as the whole map of a CREATE. Write its keys out"
        case s.Delete(targets) if any(resolved.type_of(each) == types.PATH for each in targets):
            return "deleting a path. Delete its nodes and relationships"
        case s.SingleQuery(clauses) if any(map(_follows_optional, pairwise(clauses))):
            return "MATCH directly after OPTIONAL MATCH. Put a WITH between them"
        case s.CreateIndex(kind=kind) if kind not in ("", "RANGE", "BTREE", "LOOKUP"):
            return f"{kind} indexes. Only a plain CREATE INDEX is translated"
        case s.CreateConstraint(kind="key" | "exists"):
            return "constraints that require a property. Only IS UNIQUE is translated"
        case s.Create() | s.Merge() | s.CreateIndex() | s.CreateConstraint() if name := _odd_label(node):
            return f"the name `{name}`. A label or type has letters, digits and _, with no digit first"
        case s.Merge() if _reads_merged(node, resolved):
            return "reading the merged element in ON CREATE or ON MATCH. Use a plain SET with coalesce()"
        case s.CallProcedure(name) | s.FunctionCall(name) if _is_from_neo4j(name):
            return f"{text[slice(*node.name_span)]}(){_instead(name)}"
        case s.FunctionCall(name) if _lacks_function(name, build):
            return f"the function {vocabulary().functions[name].name}()"
        case (
            s.Name(name) | s.Variable(name) | s.Parameter(name) | s.Property(key=name) | s.MapEntry(name)
        ) if len(name.encode(errors="replace")) > NAME_BYTES:
            return f"names of over {NAME_BYTES} bytes, which it would cut short"
    return _LACKS.get(type(node), "")


def _lacking_in_old_grammar(node: s.Node) -> str:
    match node:
        case s.Merge(_, on_create, on_match) if on_create or on_match:
            return "ON CREATE and ON MATCH. Use SET with coalesce()"
        case s.PatternPredicate(in_exists=False):
            return "a bare pattern as a condition. Put it in exists()"
    return _OLD_GRAMMAR_LACKS.get(type(node), "")


def _fix(text: str, node: s.Node) -> Fix | None:
    if isinstance(node, s.SetProperty):
        span = node.value.span
        return Fix("Put it in parentheses", (Edit(span, f"({text[slice(*span)]})"),))
    return None


def _is_bare_comparison(value: s.Expression) -> bool:
    return isinstance(value, s.Binary) and value.operator in ("<", "<=", ">", ">=") and not value.parentheses


def _has_parameter_map(pattern: s.PathPattern) -> bool:
    maps = [node.properties for node in pattern.nodes] + [hop.properties for hop in pattern.relationships]
    return any(isinstance(each, s.Parameter) for each in maps)


def _follows_optional(pair: tuple[s.Clause, s.Clause]) -> bool:
    first, second = pair
    return (
        isinstance(first, s.Match) and first.optional and isinstance(second, s.Match) and not second.optional
    )


def _odd_label(root: s.Node) -> str:
    """The first that AGE would refuse to make, or that stands for all of its labels."""
    names = [root.label] if isinstance(root, s.CreateIndex | s.CreateConstraint) else []
    for node in facts.skim(root):
        terms = node.labels if isinstance(node, s.NodePattern) else getattr(node, "types", ())
        names += (term for term in terms if isinstance(term, s.Name))
    odd = (each.name for each in names if not each.name.isidentifier() or each.name.startswith("_ag_label_"))
    return next(odd, "")


def _reads_merged(merge: s.Merge, resolved: Resolved) -> bool:
    """1.8.0 reads the wrong memory for it, but only in the rows that take that branch."""
    own = resolved.bindings_in(merge.pattern) - resolved.free_bindings(merge.pattern)
    items = (each for each in (*merge.on_create, *merge.on_match) if not isinstance(each, s.SetLabels))
    return any(own & resolved.bindings_in(item.value) for item in items)


def _is_from_neo4j(name: str) -> bool:
    """AGE takes any other `schema.name` for a SQL function."""
    namespace, dot, rest = name.lower().partition(".")
    return "." in rest or bool(dot and namespace in _NEO4J_NAMESPACES)


def _instead(name: str) -> str:
    if name.lower().startswith("apoc."):
        return ", or any of APOC"
    is_survey = name.lower() in ("db.labels", "db.relationshiptypes", "db.propertykeys")
    return ". Use :schema" if is_survey or name.lower().startswith("db.schema.") else ""


def _lacks_function(name: str, build: Build) -> bool:
    """A name that is not Cypher's may be a SQL function's, which only the server can tell."""
    if build.functions is None or name in build.functions or name in _IN_THE_GRAMMAR:
        return False
    return name in vocabulary().functions
