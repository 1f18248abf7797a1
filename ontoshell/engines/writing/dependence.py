"""Whether rows can be written all at once, or must take turns because one may see what another changes.

FOREACH, CALL { } and MERGE are defined a row at a time. Doing a clause for every row before the next clause
gives the same result unless these tests find a way for rows to meet. They may find one that is not there.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import TypeAlias, TypeGuard, TypeVar, assert_never

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved

# What is touched: ("label" | "type" | "key", its name). None stands for any name.
Touch: TypeAlias = tuple[str, str | None]

_Item = TypeVar("_Item", bound=s.Node)

_PATTERN_EXPRESSIONS = (
    s.SubqueryExpression,
    s.PatternPredicate,
    s.PatternComprehension,
    s.ShortestPathExpression,
)
_STRUCTURE: frozenset[Touch] = frozenset({("label", None), ("type", None)})


@dataclass(slots=True)
class _Footprint:
    clause: s.Clause
    reads: set[Touch] = field(default_factory=set)
    writes: set[Touch] = field(default_factory=set)
    assigns: set[Touch] = field(default_factory=set)  # the writes in which the last one wins
    # The reads that the clause does not itself keep in order with its own writes.
    unordered_reads: set[Touch] = field(default_factory=set)


def reads_patterns(node: s.Node) -> bool:
    return any(isinstance(part, _PATTERN_EXPRESSIONS) for part in s.walk(node))


def for_all_rows(
    resolved: Resolved, clauses: Sequence[s.Clause], plain: Collection[str]
) -> Sequence[s.Clause] | None:
    """The body of FOREACH or CALL { } in a form that can take all rows at once, if it has one.

    The `plain` variables hold no node or relationship.
    """
    plain = set(plain) - _declared(resolved, clauses)
    return next(
        (form for form in (clauses, _sets_in_merges(clauses)) if not _interact(resolved, form, plain)), None
    )


def _interact(resolved: Resolved, clauses: Sequence[s.Clause], plain: Collection[str]) -> bool:
    leaves = list(_leaves(clauses))
    made = [clause for clause in leaves if isinstance(clause, s.Create)]
    fresh = {
        each for clause in made for each in resolved.bindings_in(clause) - resolved.free_bindings(clause)
    }

    def is_fresh(item: s.Node) -> bool:
        return resolved.binding_of(target(item)) in fresh

    prints = [_footprint(s.exhaustive(clause), plain, is_fresh) for clause in leaves]
    return any(_meet(each.writes, each.unordered_reads) for each in prints) or any(
        _meet(one.writes, other.reads) or _meet(one.assigns, other.assigns)
        for one, other in permutations(prints, 2)
        if not _interchangeable(one.clause, other.clause)
    )


def _sets_in_merges(clauses: Sequence[s.Clause]) -> list[s.Clause]:
    """`MERGE … SET …` as a single MERGE, which can check afterwards that the SET left its keys alone."""
    found: list[s.Clause] = []
    for clause in clauses:
        match found[-1:], clause:
            case [s.Merge(_, (), ()) as merge], s.Set(items):
                found[-1] = replace(merge, on_create=items, on_match=items)
            case _:
                found.append(clause)
    return found


def _declared(resolved: Resolved, roots: Iterable[s.Node]) -> set[str]:
    """Names that stand for something else inside than they do outside."""
    return {each.name for root in roots for each in resolved.bindings_in(root) - resolved.free_bindings(root)}


def merges_interact(
    resolved: Resolved, clause: s.Merge, bound: Collection[str], plain: Collection[str]
) -> bool:
    """Whether what one row does can decide another's outcome, other than by merging the very same pattern."""
    pattern = clause.pattern
    is_bound = [node.variable is not None and node.variable.name in bound for node in pattern.nodes]
    types = [each.type_names for each in pattern.relationships]
    undirected = any(each.direction == "both" for each in pattern.relationships)
    if any(is_bound[1:-1]) or len(set(types)) < len(types) or (undirected and not any(is_bound)):
        return True
    if any(reads_patterns(part) for part in (pattern, *clause.on_create, *clause.on_match)):
        return True
    plain = set(plain) - _declared(resolved, [clause])
    items = (*clause.on_create, *clause.on_match)
    labelled = {touch for item in items if isinstance(item, s.SetLabels) for touch in _item_writes(item)}
    if pattern.relationships and _meet(labelled, _reads([pattern], plain)):
        return True
    # ON CREATE runs before ON MATCH. That is the rows' order only for the elements that are being merged.
    new = {each.variable.name for each in s.walk(pattern) if _is_element(each) and each.variable} - set(bound)
    created, matched = (
        {touch for item in part if target_name(item) not in new for touch in _item_writes(item)}
        for part in (clause.on_create, clause.on_match)
    )
    read = {touch for item in items for touch in _foreign_reads(item, plain)} | _reads([pattern], plain)
    return _meet(created, matched) or _meet(created | matched, read)


def may_change_keys(clause: s.Merge) -> bool:
    """Whether ON CREATE or ON MATCH may set a property that the pattern asks for."""
    maps = (each for each in _property_maps([clause.pattern]) if isinstance(each, s.MapLiteral))
    keys = {("key", entry.key) for each in maps for entry in each.entries}
    return any(_meet(_item_writes(item), keys) for item in (*clause.on_create, *clause.on_match))


def may_set(clause: s.Set, keys: Iterable[str]) -> bool:
    return _meet(
        [touch for item in clause.items for touch in _item_writes(item)], [("key", key) for key in keys]
    )


def reads_what_it_sets(items: Sequence[s.SetItem]) -> bool:
    """For the items of a SET that share their target."""
    name = target_name(items[0])
    values = [item.value for item in items if not isinstance(item, s.SetLabels)]
    values += [each for item in items for each in _computed_names(item)]
    others = {each for value in values for each in facts.variable_names(value)} - {name}
    written = {touch for item in items for touch in _item_writes(item)}
    return name is not None and _meet(written, _reads(values, others))


def stages(items: Sequence[_Item]) -> list[list[_Item]]:
    """The items of a SET, cut before each that must see what an earlier one wrote."""
    found: list[list[_Item]] = [[]]
    for item in items:
        if _must_follow(item, found[-1]):
            found.append([])
        found[-1].append(item)
    return found


def _must_follow(item: s.Node, earlier: Sequence[s.Node]) -> bool:
    """Single properties do not see each other, so that they can be swapped."""
    if not isinstance(item, s.SetProperty | s.SetProperties):
        return False
    unlike = [
        each for each in earlier if not (isinstance(each, s.SetProperty) and isinstance(item, s.SetProperty))
    ]
    if not unlike:
        return False
    untouched = facts.variable_names(item.value) - {target_name(each) for each in unlike}
    reads = _reads([item.value], untouched)
    if isinstance(item, s.SetProperties) and not _is_plain(item.value, untouched):
        reads.add(("key", None))
    return any(_meet(_item_writes(each), reads) for each in unlike)


def target_name(item: s.Node) -> str | None:
    """The variable that an item of SET or REMOVE changes, if its target is just a variable."""
    subject = target(item)
    return subject.name if isinstance(subject, s.Variable) else None


def target(item: s.Node) -> s.Expression:
    if isinstance(item, s.SetProperty | s.RemoveProperty):
        return item.target.subject
    assert isinstance(item, s.SetProperties | s.SetLabels | s.RemoveLabels)
    return item.variable


def _is_element(node: s.Node) -> TypeGuard[s.NodePattern | s.RelationshipPattern]:
    return isinstance(node, s.NodePattern | s.RelationshipPattern)


def _leaves(clauses: Iterable[s.Clause]) -> Iterator[s.Clause]:
    for clause in clauses:
        if isinstance(clause, s.Foreach):
            yield s.Unwind(clause.source, clause.variable)
            yield from _leaves(clause.clauses)
        elif isinstance(clause, s.CallSubquery):
            yield from _leaves(inner for part in clause.query.parts for inner in part.clauses)
        else:
            yield clause


def _footprint(clause: s.AnyClause, plain: Collection[str], is_fresh: Callable[[s.Node], bool]) -> _Footprint:
    """`is_fresh` tells the items of SET whose target the same row has created."""
    found = _Footprint(clause)
    items: Sequence[s.Node] = ()
    match clause:
        case s.Create(patterns):
            found.writes = _made(patterns)
            found.unordered_reads = _reads(_property_maps(patterns), plain)
        case s.Merge(pattern, on_create, on_match):
            found.writes = _made([pattern])
            found.reads = _reads([pattern], plain)
            items = (*on_create, *on_match)
        case s.Set() | s.Remove():
            items = clause.items
        case s.Delete(targets):
            found.writes = set(_STRUCTURE)
            found.unordered_reads = _reads(targets, plain)
        case s.CallProcedure():
            found.reads = {*_STRUCTURE, ("key", None)}
        case s.Match() | s.Unwind() | s.With() | s.Return() | s.Finish() | s.LoadCsv():
            found.reads = _reads([clause], plain)
        case s.Foreach() | s.CallSubquery():
            raise AssertionError("`_leaves` opens these.")
        case _:
            assert_never(clause)
    for item in items:
        if not is_fresh(item) or isinstance(item, s.SetLabels):
            found.assigns |= _item_writes(item)
        if isinstance(item, s.SetProperty | s.SetProperties):
            found.reads |= _reads([item.value], plain)
        found.unordered_reads |= _foreign_reads(item, plain) | _reads(_computed_names(item), plain)
    found.writes |= found.assigns
    found.reads |= found.unordered_reads
    return found


def _computed_names(item: s.Node) -> Iterator[s.Expression]:
    for part in s.children(item):
        if isinstance(part, s.DynamicLabel | s.DynamicProperty):
            yield part.expression if isinstance(part, s.DynamicLabel) else part.computed_key


def _foreign_reads(item: s.Node, plain: Collection[str]) -> set[Touch]:
    """What an item of SET reads of elements other than its target."""
    if not isinstance(item, s.SetProperty | s.SetProperties):
        return set()
    reads = _reads([item.value], {*plain, target_name(item) or ""})
    copies_element = isinstance(item, s.SetProperties) and not _is_plain(item.value, plain)
    return reads | {("key", None)} if copies_element else reads


def _property_maps(patterns: Iterable[s.PathPattern]) -> list[s.Node]:
    parts = (part for pattern in patterns for part in s.children(pattern))
    return [part.properties for part in parts if _is_element(part) and part.properties]


def _made(patterns: Iterable[s.PathPattern]) -> set[Touch]:
    made: set[Touch] = set()
    for pattern in patterns:
        if facts.is_dynamic(pattern):
            made |= _STRUCTURE
        # No label is called "", so only a pattern without labels meets it.
        made |= {("label", name) for node in pattern.nodes for name in node.label_names or ("",)}
        made |= {("type", name) for each in pattern.relationships for name in each.type_names}
    return made


def _item_writes(item: s.Node) -> set[Touch]:
    match item:
        case s.SetProperty() | s.RemoveProperty():
            return {("key", None if isinstance(item.target, s.DynamicProperty) else item.target.key)}
        case s.SetProperties(_, s.MapLiteral(entries), True):
            return {("key", entry.key) for entry in entries}
        case s.SetLabels() | s.RemoveLabels():
            return {("label", None)} if item.dynamic else {("label", label.name) for label in item.labels}
    return {("key", None)}


def _is_plain(expression: s.Expression, plain: Collection[str]) -> bool:
    return isinstance(expression, s.MapLiteral) or all(
        name in plain for name in facts.variable_names(expression)
    )


def _reads(roots: Iterable[s.Node], plain: Collection[str]) -> set[Touch]:
    found: set[Touch] = set()
    for node in (node for root in roots for node in s.walk(root)):
        match node:
            case s.PathPattern(_, [s.NodePattern(labels=())]):
                found.add(("label", None))
            case s.NodePattern() | s.HasLabels():
                found |= {("label", term.name if isinstance(term, s.Name) else None) for term in node.labels}
            case s.RelationshipPattern():
                found |= {("type", name) for name in node.type_names or (None,)}
            case s.DynamicMap():
                found.add(("key", None))
            case s.FunctionCall(name, arguments) if name.startswith("apoc."):
                if not all(
                    _is_plain(each, plain) and not isinstance(each, s.MapLiteral) for each in arguments
                ):
                    found |= {("key", None), ("label", None)}
            case s.FunctionCall("labels"):
                found.add(("label", None))
            case s.Property(subject, key) if not _is_plain(subject, plain):
                found.add(("key", key))
            case (
                s.FunctionCall("keys" | "properties", [subject])
                | s.MapProjection(subject, _, True)
                | s.Subscript(subject)
            ) if not _is_plain(subject, plain):
                found.add(("key", None))
        if _is_element(node) and isinstance(node.properties, s.MapLiteral):
            found |= {("key", entry.key) for entry in node.properties.entries}
    return found


def _meet(these: Collection[Touch], those: Collection[Touch]) -> bool:
    return any(
        kind == other_kind and (name is None or other is None or name == other)
        for kind, name in these
        for other_kind, other in those
    )


def _interchangeable(one: s.Clause, other: s.Clause) -> bool:
    """Two plain MERGEs of a node by the same labels and keys make the same nodes in either order."""

    def shape(clause: s.Clause) -> object:
        match clause:
            case s.Merge(s.PathPattern(_, [s.NodePattern(_, labels, s.MapLiteral(entries))]), (), ()):
                return set(labels), {entry.key for entry in entries}
        return object()

    return shape(one) == shape(other)
