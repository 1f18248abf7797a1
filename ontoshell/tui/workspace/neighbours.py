"""A node's relationships and the nodes at their other ends, in Cypher that both engines run faithfully."""

from ontoshell.cypher.text import quote_name
from ontoshell.engines.protocol import Engine
from ontoshell.model.values import Node, Relationship
from ontoshell.session.session import Session
from ontoshell.tui.results.graph_tree import Neighbourhood

_EACH_WAY = 50


def neighbourhood(session: Session, graph: str, node: Node) -> Neighbourhood:
    """It runs as the user's own statements do, so their role, timeout and open transaction hold."""
    label = "".join(f":{quote_name(name)}" for name in node.labels[:1])
    with session.working() as engine:
        ways = [_steps(engine, graph, f"(n{label}){arrow}(m)", node) for arrow in ("-[r]->", "<-[r]-")]
    steps = [step for way in ways for step in sorted(way[:_EACH_WAY], key=lambda step: step[0].type)]
    return Neighbourhood(steps, cut=any(len(way) > _EACH_WAY for way in ways))


def _steps(engine: Engine, graph: str, pattern: str, node: Node) -> list[tuple[Relationship, Node]]:
    text = f"MATCH {pattern} WHERE id(n) = {node.id} RETURN r, m LIMIT {_EACH_WAY + 1}"
    with engine.run(graph, text, {}) as result:
        return [(r, m) for r, m in result if isinstance(r, Relationship) and isinstance(m, Node)]
