"""Random graphs and patterns, and a matcher that answers by trying everything."""

from dataclasses import dataclass

from ontoshell.output.values import literal

LABELS = ("A", "B")
TYPES = ("X", "Y")
MIXED = (1, 1.0, "1", True, 2.5, None)  # the values of `mixed`, by a node's key


def node_properties(key):
    return {"key": key, "parity": key % 2, "name": f"n{key % 3}", "half": key / 2, "mixed": MIXED[key % 6]}


def equal(one, other):
    return one == other and isinstance(one, bool) == isinstance(other, bool)


@dataclass(frozen=True)
class Edge:
    key: int
    start: int
    type: str
    end: int
    weight: int | float | str


@dataclass(frozen=True)
class Graph:
    """Node `i` has `labels[i]`, and `node_properties(i)`."""

    labels: tuple[tuple[str, ...], ...]
    edges: tuple[Edge, ...]

    def cypher(self):
        nodes = [
            f"(n{key}{''.join(f':{label}' for label in labels)} {literal(node_properties(key))})"
            for key, labels in enumerate(self.labels)
        ]
        edges = [
            f"(n{e.start})-[:{e.type} {{key: {e.key}, weight: {e.weight!r}}}]->(n{e.end})" for e in self.edges
        ]
        return f"CREATE {', '.join(nodes + edges)}"


@dataclass(frozen=True)
class NodeTest:
    name: str
    labels: tuple[str, ...] = ()
    property: tuple[str, object] | None = None

    def accepts(self, graph, node):
        key, value = self.property or ("key", node)
        has_property = equal(node_properties(node)[key], value)
        return has_property and set(self.labels) <= set(graph.labels[node])

    def cypher(self):
        properties = f" {literal(dict([self.property]))}" if self.property else ""
        return f"({self.name}{''.join(f':{label}' for label in self.labels)}{properties})"


@dataclass(frozen=True)
class EdgeTest:
    types: tuple[str, ...]
    arrow: str
    hops: tuple[int, int | None] | None
    weight: int | None

    def steps(self, graph, node):
        for edge in graph.edges:
            if (not self.types or edge.type in self.types) and self.weight in (None, edge.weight):
                if edge.start == node and self.arrow != "<":
                    yield edge.key, edge.end
                elif edge.end == node and self.arrow != ">":
                    yield edge.key, edge.start

    def trails(self, graph, nodes, edges, used):
        """Every way to extend the path, as its nodes and edges."""
        least, most = self.hops or (1, 1)
        pending = [(nodes, edges, 0)]
        for nodes, edges, length in pending:
            if length >= least:
                yield nodes, edges
            if most is None or length < most:
                for edge, node in self.steps(graph, nodes[-1]):
                    if edge not in edges and edge not in used:
                        pending.append(((*nodes, node), (*edges, edge), length + 1))

    def cypher(self):
        types = ":" + "|".join(self.types) if self.types else ""
        hops = f"*{self.hops[0]}..{'' if self.hops[1] is None else self.hops[1]}" if self.hops else ""
        weight = "" if self.weight is None else f" {{weight: {self.weight}}}"
        return f"{'<' * (self.arrow == '<')}-[{types}{hops}{weight}]-{'>' * (self.arrow == '>')}"


@dataclass(frozen=True)
class Pattern:
    nodes: tuple[NodeTest, ...]
    edges: tuple[EdgeTest, ...]

    def cypher(self):
        steps = [edge.cypher() + node.cypher() for edge, node in zip(self.edges, self.nodes[1:], strict=True)]
        return self.nodes[0].cypher() + "".join(steps)


@dataclass(frozen=True)
class GroupTest:
    """A quantified pattern. With `rising`, no repeat may end at a lower key than it began."""

    inner: Pattern
    repeats: tuple[int, int | None]
    rising: bool

    def trails(self, graph, nodes, edges, used):
        least, most = self.repeats
        pending = [(nodes, edges, 0)]
        for nodes, edges, count in pending:
            if count >= least:
                yield nodes, edges
            if most is None or count < most:
                for _, ((more, taken),) in matches(graph, [self.inner], {}, (*used, *edges)):
                    if more[0] == nodes[-1] and not (self.rising and more[-1] < more[0]):
                        pending.append(((*nodes, *more[1:]), (*edges, *taken), count + 1))

    def cypher(self):
        first, last = self.inner.nodes[0].name, self.inner.nodes[-1].name
        where = f"{first}.key <= {last}.key" if self.rising else "true"
        return f"({self.inner.cypher()} WHERE {where}){{{self.repeats[0]},{self.repeats[1] or ''}}}"


def matches(graph, patterns, bound, used=()):
    """For each match: the nodes by variable, and each pattern's path as its nodes and edges."""
    if not patterns:
        yield bound, ()
        return
    pattern = patterns[0]
    partial = [(bound, (node,), ()) for node in range(len(graph.labels))]
    for test, edge in zip(pattern.nodes, (None, *pattern.edges), strict=True):
        if edge:
            partial = [(row, *path) for row, *so_far in partial for path in edge.trails(graph, *so_far, used)]
        partial = [
            ({**row, test.name: nodes[-1]}, nodes, edges)
            for row, nodes, edges in partial
            if test.accepts(graph, nodes[-1]) and row.get(test.name, nodes[-1]) == nodes[-1]
        ]
    for row, nodes, edges in partial:
        for whole, paths in matches(graph, patterns[1:], row, (*used, *edges)):
            yield whole, ((nodes, edges), *paths)


def random_graph(random):
    size = random.randint(3, 6)
    labels = tuple(tuple(label for label in LABELS if random.random() < 0.65) for _ in range(size))
    weights = random.choice([(0, 1), (0, 1, 1.0, "1")])
    edges = tuple(
        Edge(
            key, random.randrange(size), random.choice(TYPES), random.randrange(size), random.choice(weights)
        )
        for key in range(random.randint(4, 7))
    )
    return Graph(labels, edges)


def random_node(random, name):
    labels = tuple(label for label in LABELS if random.random() < 0.15)
    key = random.choice(list(node_properties(0)))
    # Now and then the value is of another type than the property's.
    value = node_properties(random.randrange(5))[random.choice([key, key, key, "mixed"])]
    return NodeTest(name, labels, (key, value) if random.random() < 0.25 else None)


def random_edge(random, hops):
    types = random.choice([(), (), ("X",), ("X",), ("Y",), TYPES, ("X", "Absent")])
    return EdgeTest(types, random.choice("<>-"), random.choice(hops), random.choice([None] * 6 + [1]))


def random_group(random, prefix):
    names = random.choice(["xy", "xy", "xy", "xyz", "xyx"])
    nodes = tuple(random_node(random, prefix + name) for name in names)
    inner = Pattern(nodes, tuple(random_edge(random, [None]) for _ in names[1:]))
    repeats = random.choice([(0, 1), (0, None), (1, 1), (1, 2), (1, None), (1, None), (2, 3), (2, None)])
    return GroupTest(inner, repeats, random.random() < 0.3)


def random_pattern(random, names, longest=2):
    hops = [None] * 5 + [
        (0, 0),
        (0, 1),
        (0, None),
        (1, 1),
        (1, 2),
        (1, 3),
        (1, 4),
        (1, None),
        (1, None),
        (2, 2),
        (2, None),
    ]
    length = random.choice([0, *range(1, longest + 1), *range(1, longest + 1)])
    nodes = tuple(random_node(random, random.choice(names)) for _ in range(length + 1))
    return Pattern(nodes, tuple(random_edge(random, hops) for _ in range(length)))
