"""Running the commands in this process, and reading a whole graph back."""

from ontoshell.cli.process import _exit_code
from tests.cli.command import Outcome
from tests.support.servers import open_engine


def command_runner(capsys):
    def run(*words):
        code = _exit_code(list(map(str, words)))
        outcome = Outcome(code, *capsys.readouterr())
        assert "has a fault" not in outcome.err, outcome.err
        return outcome

    return run


def cypher(dsn, *statements, graph="default"):
    """The rows of the last statement."""
    with open_engine(dsn) as engine:
        for text in statements:
            with engine.run(graph, text, {}) as result:
                rows = [tuple(row) for row in result]
    return rows


def properties(dsn, graph="default"):
    with open_engine(dsn) as engine, engine.writing(graph) as store:
        return [node.properties for batch in store.all_nodes() for node in batch]


def contents(dsn, graph="default"):
    """Without ids, and as text, so that 2 differs from 2.0 and NaN equals NaN."""
    with open_engine(dsn) as engine, engine.writing(graph) as store:
        nodes = {
            node.id: repr((sorted(node.labels), sorted(node.properties.items())))
            for batch in store.all_nodes()
            for node in batch
        }
        relationships = [
            repr((nodes[each.start], each.type, nodes[each.end], sorted(each.properties.items())))
            for batch in store.all_relationships()
            for each in batch
        ]
        indexes = [(i.label, i.properties, i.on_relationships, i.unique, i.required) for i in store.indexes()]
    return sorted(nodes.values()), sorted(relationships), sorted(indexes)


def graphs(dsn):
    with open_engine(dsn) as engine:
        return list(engine.graphs())
