"""The bodies of apoc.create, apoc.merge and apoc.refactor."""

from collections.abc import Callable, Mapping

from ontoshell.cypher import syntax as s
from ontoshell.cypher.printer import to_cypher
from ontoshell.cypher.procedures.arguments import known_value, option, options_of
from ontoshell.model.errors import StatementError

_Arguments = Mapping[str, s.Expression]

_EACH = """UNWIND apoc.coll.flatten([{argument}]) AS given
    WITH *, CASE WHEN given IS :: INTEGER | STRING THEN toInteger(given)
        WHEN apoc.util.validatePredicate(
            NOT given IS :: {type}, 'The procedure needs {plural} or their ids.', [])
        THEN id(given) END AS id"""
_NODES = _EACH.format(argument="$nodes", type="NODE", plural="nodes") + " MATCH (node) WHERE id(node) = id"
_RELATIONSHIPS = _EACH.format(argument="$rels", type="RELATIONSHIP", plural="relationships")
_RELATIONSHIPS += " MATCH ()-[rel]->() WHERE id(rel) = id"
_SET = "apoc.map.fromLists($keys, $values)"
_REMOVED = "apoc.map.fromPairs([key IN $keys | [key, null]])"

_MERGING = "apoc.refactor.mergeNodes"
_KEPT_VALUE = {
    "discard": "values[0]",
    "overwrite": "values[-1]",
    "override": "values[-1]",
    "combine": """CASE WHEN size(values) = 1 THEN values[0]
        ELSE [items IN [apoc.coll.toSet(apoc.coll.flatten(values))] |
            CASE WHEN size(items) = 1 AND NOT coalesce($config.singleElementAsArray, false)
                THEN items[0] ELSE items END][0] END""",
}

# The others are deleted before the first takes their labels and values, which a constraint may hold unique.
_MERGE_NODES = """
WITH *, apoc.coll.toSet($nodes) AS nodes WHERE size(nodes) > 0
FOREACH (group IN CASE WHEN size(nodes) > 1 THEN [nodes] ELSE [] END | CALL (*) {{
    WITH group[0] AS first, [each IN group | id(each)] AS ids, [each IN group | properties(each)] AS maps,
        apoc.coll.flatten([each IN group | labels(each)]) AS labels
    WITH *, {properties} AS merged, [(first)-[loop]->(first) | id(loop)] AS loops, COLLECT {{
        UNWIND group[1..] AS other MATCH (other)-[link]-()
        WITH DISTINCT link ORDER BY id(link)
        WITH link, [end IN [id(startNode(link)), id(endNode(link))] |
            CASE WHEN end IN ids THEN ids[0] ELSE end END] AS ends
        WHERE coalesce($config.produceSelfRel, true) OR ends[0] <> ends[1] OR startNode(link) = endNode(link)
        RETURN {{type: type(link), ends: ends, properties: properties(link)}}
    }} AS moved
    FOREACH (other IN group[1..] | DETACH DELETE other)
    SET first += merged
    SET first:$(labels)
    CALL (moved) {{
        UNWIND moved AS link MATCH (start), (end) WHERE id(start) = link.ends[0] AND id(end) = link.ends[1]
        CREATE (start)-[copy:$(link.type)]->(end) SET copy = link.properties
    }}
    {merge_relationships}
}})
RETURN nodes[0]
"""
_MERGE_RELATIONSHIPS = """
    MATCH (first)-[link]-() WHERE NOT id(link) IN loops
    WITH DISTINCT link ORDER BY id(link)
    WITH type(link) AS type, id(startNode(link)) AS start, id(endNode(link)) AS end, collect(link) AS links
    WHERE size(links) > 1
    WITH links, links[0] AS kept, [each IN links | properties(each)] AS maps
    SET kept += {properties}
    FOREACH (extra IN links[1..] | DELETE extra)
"""


def _actions(arguments: _Arguments, variable: str) -> str:
    """An empty map is left out, as it would lock every element that is matched."""
    given = {"CREATE": "onCreateProps", "MATCH": "onMatchProps"}
    return " ".join(
        f"ON {event} SET {variable} += {_or_empty(arguments, name)}"
        for event, name in given.items()
        if arguments[name] not in (s.MapLiteral(()), s.Literal(None))
    )


def _or_empty(arguments: _Arguments, name: str) -> str:
    return f"${name}" if isinstance(arguments[name], s.MapLiteral) else f"coalesce(${name}, {{}})"


def _merge_node(arguments: _Arguments) -> str:
    keys = arguments["identProps"]
    check = """WITH * WHERE apoc.util.validatePredicate(isEmpty(coalesce($identProps, {})),
        'apoc.merge.node needs at least one property to find the node by.', [])"""
    needs_check = not (isinstance(keys, s.MapLiteral) and keys.entries)
    return (
        f"{check * needs_check} MERGE (node:$($labels) $identProps) {_actions(arguments, 'node')} RETURN node"
    )


def _merge_relationship(arguments: _Arguments) -> str:
    return f"""WITH *, $startNode AS startNode, $endNode AS endNode
        MERGE (startNode)-[rel:$($relType) $identProps]->(endNode) {_actions(arguments, "rel")} RETURN rel"""


def _merge_nodes(arguments: _Arguments) -> str:
    known = ("properties", "mergeRels", "produceSelfRel", "singleElementAsArray", "preserveExistingSelfRels")
    options = options_of(arguments["config"], _MERGING, known)
    rules = known_value(options.get("properties", s.Literal(None)), f"The properties of {_MERGING}")
    merges_relationships = option(options, "mergeRels", bool, False)
    then = _MERGE_RELATIONSHIPS.format(properties=_merged(rules or "combine")) * merges_relationships
    if merges_relationships and not option(options, "preserveExistingSelfRels", bool, True):
        then = (
            f"CALL (loops) {{ UNWIND loops AS id MATCH ()-[old]->() WHERE id(old) = id DELETE old }} {then}"
        )
    return _MERGE_NODES.format(properties=_merged(rules or "overwrite"), merge_relationships=then)


def _merged(rules: object) -> str:
    """Cypher for one map from the list `maps`. `rules` is one rule, or has one for each key pattern."""

    def kept(rule: object) -> str:
        if not (isinstance(rule, str) and rule.lower() in _KEPT_VALUE):
            raise StatementError(
                f"{_MERGING} can discard, overwrite or combine properties, but not {rule!r}."
            )
        return _KEPT_VALUE[rule.lower()]

    if isinstance(rules, dict):
        patterns = sorted(rules, key=lambda pattern: pattern == ".*")
        arms = (f"WHEN key =~ {to_cypher(s.Literal(each))} THEN {kept(rules[each])}" for each in patterns)
        value = f"CASE {' '.join(arms)} ELSE values[-1] END"
    else:
        value = kept(rules)
    return f"""apoc.map.fromPairs([key IN apoc.coll.toSet(apoc.coll.flatten([map IN maps | keys(map)])) |
        [key, [values IN [[map IN maps WHERE map[key] IS NOT NULL | map[key]]] | {value}][0]]])"""


APOC_WRITES: dict[str, str | Callable[[_Arguments], str]] = {
    "apoc.create.node": "CREATE (node:$($labels)) SET node = coalesce($props, {}) RETURN node",
    "apoc.create.nodes": "UNWIND $props AS props CREATE (node:$($labels)) SET node = props RETURN node",
    "apoc.create.relationship": """WITH *, $from AS from, $to AS to
        CREATE (from)-[rel:$($relType)]->(to) SET rel = coalesce($props, {}) RETURN rel""",
    "apoc.create.addlabels": f"{_NODES} SET node:$($labels) RETURN node",
    "apoc.create.removelabels": f"{_NODES} REMOVE node:$($labels) RETURN node",
    "apoc.create.setlabels": f"""{_NODES} REMOVE node:$(apoc.coll.subtract(labels(node), $labels))
        SET node:$($labels) RETURN node""",
    "apoc.create.setproperty": f"{_NODES} SET node[$key] = $value RETURN node",
    "apoc.create.setproperties": f"{_NODES} SET node += {_SET} RETURN node",
    "apoc.create.removeproperties": f"{_NODES} SET node += {_REMOVED} RETURN node",
    "apoc.create.setrelproperty": f"{_RELATIONSHIPS} SET rel[$key] = $value RETURN rel",
    "apoc.create.setrelproperties": f"{_RELATIONSHIPS} SET rel += {_SET} RETURN rel",
    "apoc.create.removerelproperties": f"{_RELATIONSHIPS} SET rel += {_REMOVED} RETURN rel",
    "apoc.merge.node": _merge_node,
    "apoc.merge.node.eager": _merge_node,
    "apoc.merge.relationship": _merge_relationship,
    "apoc.merge.relationship.eager": _merge_relationship,
    "apoc.refactor.mergenodes": _merge_nodes,
}
