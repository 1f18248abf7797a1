"""What a statement gives and leaves behind, in a form that both engines can agree on."""

from ontoshell.model.values import Node, Path, Relationship


def plain(value):
    """Without ids. Numbers are rounded floats: Ontological can change their type and their last digit."""
    match value:
        case Node():
            return sorted(value.labels), plain(value.properties)
        case Relationship():
            return value.type, plain(value.properties)
        case Path():
            return plain(value.nodes), plain(value.relationships)
        case dict():
            return sorted((key, plain(entry)) for key, entry in value.items())
        case list() | tuple():
            return [plain(item) for item in value]
    return float(f"{value:.13g}") + 0.0 if type(value) in (int, float) else value


def answer(engine, text, parameters):
    with engine.run("default", text, parameters) as result:
        return sorted(repr(plain(row)) for row in result)


def outcome(engine, text, parameters, *, write=True):
    """The rows and, for a write, the graph that it leaves. It is rolled back."""
    surveys = ["MATCH (n) RETURN n", "MATCH (a)-[r]->(b) RETURN a.name, r, b.name"] if write else []
    with engine.connection.transaction(force_rollback=True):
        return [answer(engine, each, parameters) for each in (text, *surveys)]
