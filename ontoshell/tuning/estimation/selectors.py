"""SHORTEST or ANY before a pattern of several steps, as the shortest path over all its types."""

from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.pattern_graph import PatternEdge, PatternGraph, PatternGroup, PatternPath
from ontoshell.tuning.estimation.context import Context


def relaxed(context: Context, graph: PatternGraph) -> PatternGraph:
    """It joins at least the pairs that the pattern does. The variables between the ends stay unknown."""
    path = graph.paths[0]
    steps = path.steps
    if not path.syntax.selector or not steps or (len(steps) == 1 and isinstance(steps[0], PatternEdge)):
        return graph
    context.guesses += 1
    hops, least, most = list[s.RelationshipPattern](), 0, list[int | None]()
    for step in steps:
        edges = step.inner.edges if isinstance(step, PatternGroup) else [step]
        length = step.syntax.length or s.Length(1, 1)
        hops += [edge.syntax for edge in edges if edge.syntax.length != s.Length(0, 0)]
        least += length.minimum
        most.append(length.maximum and length.maximum * len(edges))
    names = [name for hop in hops for name in hop.type_names] if all(hop.type_names for hop in hops) else []
    syntax = s.RelationshipPattern(
        types=tuple(map(s.Name, dict.fromkeys(names))),
        direction=hops[0].direction if len({hop.direction for hop in hops}) == 1 else "both",
        length=s.Length(min(least, 1), None if None in most else sum(filter(None, most))),
        span=path.syntax.span,
    )
    ends = [path.nodes[0], path.nodes[-1]]
    whole = PatternPath(path.binding, path.syntax, ends)
    binding = context.resolved.anonymous(syntax, types.list_of(types.RELATIONSHIP), (), nullable=False)
    edge = PatternEdge(binding, False, syntax, ends[0], ends[1], whole)
    whole.steps.append(edge)
    inside = {node.binding for node in path.nodes if node not in ends and not node.bound}
    inside |= {each.binding for each in graph.edges if not each.bound}
    conditions = [each for each in graph.conditions if not (each.element and each.needs & inside)]
    nodes = {node.binding: node for node in ends}
    return replace(graph, nodes=nodes, edges=[edge], groups=[], paths=[whole], conditions=conditions)
