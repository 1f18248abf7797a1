"""Seeded random statements on one small graph, ordinary and awkward alike, for comparing the two engines."""

import random

GRAPH_SETUP = """
CREATE (a:P {name: 'Ann', age: 30, city: 'Oslo', score: 2.5, ok: true, tags: ['a', 'b']}),
       (b:P {name: 'Bob', age: 9, city: 'Rome', score: 4.0, ok: false}),
       (c:P {name: 'Cy', age: 100, tags: ['c']}), (d:P {name: 'D_', age: 9, city: 'Oslo', score: 0.5}),
       (t:T {name: 'red', size: 2}), (u:T {name: '10', size: 11}), (:T {name: 'lone'}),
       (a)-[:K {since: 2010}]->(b), (a)-[:K {since: 2020}]->(c), (b)-[:K]->(c), (c)-[:K {since: 999}]->(a),
       (a)-[:M {role: 'lead'}]->(t), (b)-[:M {role: 'x'}]->(t), (b)-[:M]->(u), (d)-[:K {since: 2020}]->(t)
"""
PARAMETERS = {
    "text": "Oslo",
    "int": 9,
    "minus": -4,
    "float": 2.5,
    "none": None,
    "names": ["Ann", "Cy"],
    "ints": [9, 10, None],
    "map": {"city": "Bern", "age": 7},
    "rows": [{"name": "Ann", "n": 1, "x": 1.5}, {"name": "Bob", "n": 20, "x": 2}, {"name": "Zed", "n": 3}],
}

_KEYS = {
    "P": {"name": "text", "city": "text", "age": "int", "score": "float", "ok": "bool", "tags": "list"},
    "T": {"name": "text", "size": "int"},
    "K": {"since": "int"},
    "M": {"role": "text"},
    "row": {"name": "text", "n": "int", "x": "float"},
}
_CONSTANTS = {
    "text": ["'Ann'", "'Oslo'", "'Bob'", "'red'", "'10'", "'D_'", "''", "$text"],
    "int": ["9", "30", "2", "0", "2020", "-3", "$int", "$minus"],
    "float": ["2.5", "4.0", "-0.5", "$float"],
    "bool": ["true", "false"],
    "list": ["['a']", "$names", "[1, 2]"],
}
_PATTERNS = [
    ("(a:P)", {"a": "P"}),
    ("(a:P {name: 'Ann'})", {"a": "P"}),
    ("(a:P {city: $text})", {"a": "P"}),
    ("(a:T)", {"a": "T"}),
    ("(a)", {"a": "P"}),
    ("(a:P {name: 'Ann'}), (b:P {name: 'Bob'})", {"a": "P", "b": "P"}),
    ("(a:P), (b:T)", {"a": "P", "b": "T"}),
    ("(a:P)-[r:K]->(b:P)", {"a": "P", "r": "K", "b": "P"}),
    ("(a:P)-[r:K]-(b)", {"a": "P", "r": "K", "b": "P"}),
    ("(a:T)<-[r:M]-(b:P)", {"a": "T", "r": "M", "b": "P"}),
    ("(a:P)-[r]->(b)", {"a": "P", "r": "K", "b": "P"}),
    ("(a:P)-[r:K|M]->(b:T)", {"a": "P", "r": "M", "b": "T"}),
    ("(a:P {name: 'Ann'})-[:K*1..2]->(b:P)", {"a": "P", "b": "P"}),
    ("(a:P)-[:K]->(:P)-[r:M]->(b:T)", {"a": "P", "r": "M", "b": "T"}),
]


class Statements:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.scope = {}

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def sometimes(self, share):
        return self.random.random() < share

    def atom(self, kind):
        if self.sometimes(0.04):
            return self.pick("null", "$none", lambda: self.atom(self.pick(*_CONSTANTS)))
        stored = [
            f"{name}.{key}" if owner in _KEYS else name
            for name, owner in self.scope.items()
            for key, held in _KEYS.get(owner, {"": owner}).items()
            if held == kind
        ]
        return self.pick(*stored) if stored and self.sometimes(0.6) else self.pick(*_CONSTANTS[kind])

    def value(self, kind, depth=2):
        if not depth or self.sometimes(0.5):
            return self.atom(kind)

        def part(of=kind):
            return self.value(of, depth - 1)

        if self.sometimes(0.25):
            return self.pick(
                lambda: f"coalesce({part()}, {part()})",
                lambda: f"CASE WHEN {self.condition(depth - 1)} THEN {part()} ELSE {part()} END",
                lambda: f"CASE {part('int')} WHEN {part('int')} THEN {part()} END",
            )
        if kind == "text":
            return self.pick(
                lambda: f"{self.pick('toUpper', 'toLower', 'trim')}({part()})",
                lambda: f"toString({part(self.pick('int', 'float', 'bool'))})",
                lambda: f"({part()} {self.pick('+', '||')} {part()})",
                lambda: f"({part()} + ' x')",
            )
        if kind in ("int", "float"):
            return self.pick(
                lambda: f"({part()} {self.pick('+', '-', '*')} {part('int')})",
                lambda: f"({part()} {self.pick('/', '%')} {self.pick('2', '7')})",
                lambda: f"{'toInteger' if kind == 'int' else 'toFloat'}({part(self.pick('int', 'float'))})",
                lambda: f"abs({part()})",
            )
        return f"({self.condition(depth - 1)})" if kind == "bool" else self.atom(kind)

    def condition(self, depth=2):
        if depth and self.sometimes(0.4):
            return self.pick(
                lambda: f"NOT ({self.condition(depth - 1)})",
                lambda: f"({self.condition(depth - 1)} {self.pick('AND', 'OR', 'XOR')} {self.condition(0)})",
            )
        kind = self.pick("text", "int", "int", "float")
        left = self.value(kind, depth and 1)
        return self.pick(
            lambda: f"{left} {self.pick('=', '=', '<>')} {self.atom(kind)}",
            lambda: f"{left} {self.pick('<', '<=', '>', '>=')} {self.atom(kind)}",
            lambda: f"{left} IS {self.pick('', 'NOT ')}NULL",
            lambda: f"{left} IN {self.pick('$names', '$ints', '[]', f'[{self.atom(kind)}, 9]')}",
            lambda: f"{self.atom('text')} {self.pick('STARTS WITH', 'CONTAINS')} {self.atom('text')}",
            lambda: (
                f"{self.pick('any', 'all', 'none')}(x IN {self.atom('list')} WHERE x = {self.atom('text')})"
            ),
            lambda: self.atom("bool"),
        )

    def reading(self):
        self.scope, text = {}, ""
        if self.sometimes(0.2):
            source, self.scope["w"] = self.pick(
                ("$rows", "row"), ("$names", "text"), ("$ints", "int"), ("[2.5, 1.0]", "float")
            )
            text = f"UNWIND {source} AS w "
            if self.scope["w"] == "row" and self.sometimes(0.6):
                self.scope["a"] = "P"
                return text + "MATCH (a:P {name: w.name}) "
        if self.sometimes(0.85):
            pattern, bound = self.pick(*_PATTERNS)
            self.scope |= bound
            text += f"MATCH {pattern} " + (f"WHERE {self.condition()} " if self.sometimes(0.5) else "")
        return text

    def entry(self, owner):
        keys = _KEYS[owner] | {"fresh": self.pick("text", "int", "float", "list")}
        key = self.pick(*keys)
        return key, self.value(keys[key])

    def map(self, owner):
        entries = dict(self.entry(owner) for _ in range(self.pick(1, 2)))
        return "{" + ", ".join(f"{key}: {value}" for key, value in entries.items()) + "}"

    def assignment(self, name):
        owner = self.scope[name]
        if self.sometimes(0.25):
            return f"{name} {self.pick('+=', '+=', '=')} {self.pick('$map', lambda: self.map(owner))}"
        return "{}.{} = {}".format(name, *self.entry(owner))

    def update(self, last):
        elements = [name for name, owner in self.scope.items() if owner in ("P", "T", "K", "M")]
        nodes = [name for name in elements if self.scope[name] in "PT"]
        action = self.pick(
            "create", "merge", *(["set"] * 4 + ["remove", "link"] + ["delete"] * last if nodes else [])
        )
        new = f"n{len(self.scope)}"
        if action == "create":
            text = f"CREATE ({new}:P {self.map('P')})"
            self.scope[new] = "P"
            return text
        if action == "merge":
            text = f"MERGE ({new}:P {{name: {self.atom('text')}}})"
            self.scope[new] = "P"
            return text + "".join(
                f" ON {when} SET {self.assignment(new)}"
                for when in ("CREATE", "MATCH")
                if self.sometimes(0.4)
            )
        name = self.pick(*elements)
        if action == "link":
            hop = self.pick("[:K]", "[:N]", "[:K {since: 2020}]")
            return f"{self.pick('CREATE', 'MERGE')} ({self.pick(*nodes)})-{hop}->({self.pick(*nodes)})"
        if action == "remove":
            return f"REMOVE {name}.{self.entry(self.scope[name])[0]}"
        if action == "delete":
            self.scope = {}
            return f"DETACH DELETE {name}"
        return "SET " + ", ".join(
            self.assignment(name) for name in [name, self.pick(*elements)][: self.pick(1, 1, 2)]
        )

    def item(self):
        return self.value(self.pick("text", "int", "float", "bool", "list"))

    def write(self):
        text = self.reading()
        count = self.pick(1, 1, 2)
        text += " ".join(self.update(last=index == count - 1) for index in range(count))
        return text + self.pick("", "", " RETURN count(*) AS n", lambda: f" RETURN {self.item()} AS v")

    def read(self):
        text = self.reading()
        if self.scope and self.sometimes(0.3):
            carried = self.pick("text", "int", "float")
            text += f"WITH {', '.join(self.scope)}, {self.value(carried)} AS c "
            self.scope["c"] = carried
            text += f"WHERE {self.condition()} " if self.sometimes(0.5) else ""
        return text + self.pick(
            lambda: f"RETURN {self.item()} AS v",
            lambda: f"RETURN DISTINCT {self.item()} AS v, [{self.item()}] AS w",
            lambda: f"RETURN {self.pick('min', 'max', 'count')}({self.value(self.pick('int', 'text'))}) AS v",
        )
