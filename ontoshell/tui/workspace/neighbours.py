"""A node's relationships and the nodes at their other ends, in Cypher that every engine runs faithfully."""

from ontoshell.cypher.text import quote_name
from ontoshell.model.values import Node, Relationship, Row
from ontoshell.session.session import Session
from ontoshell.tui.results.graph_tree import Bundle

_OF_EACH_TYPE = 25  # so that a hub's one busy type doesn't hide its others


def neighbourhood(session: Session, graph: str, node: Node) -> list[Bundle]:
    """It runs as the user's own statements do, so their role, timeout and open transaction hold."""
    label = "".join(f":{quote_name(name)}" for name in node.labels[:1])
    bundles = []
    with session.working() as engine:

        def ask(arrow: str, returned: str) -> list[Row]:
            text = f"MATCH (n{label}){arrow}(m) WHERE id(n) = {node.id} RETURN {returned}"
            with engine.run(graph, text, {}) as result:
                return list(result)

        for arrow in ("-[r{}]->", "<-[r{}]-"):
            for kind, total in sorted(
                map(tuple, ask(arrow.format(""), "type(r) AS kind, count(*) AS total"))
            ):
                assert isinstance(kind, str) and isinstance(total, int)
                rows = ask(arrow.format(f":{quote_name(kind)}"), f"r, m LIMIT {_OF_EACH_TYPE}")
                steps = [(r, m) for r, m in rows if isinstance(r, Relationship) and isinstance(m, Node)]
                bundles.append(Bundle(steps, max(0, total - _OF_EACH_TYPE)))
    return bundles
