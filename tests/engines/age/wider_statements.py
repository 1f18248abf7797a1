"""Random statements with more of the clauses and functions that AGE has, on the shared small graph."""

from tests.support.random_statements import Statements

_OPTIONAL = [
    ("(a)-[q:K]->(o:P)", {"q": "K", "o": "P"}),
    ("(a)-[q:M]->(o:T)", {"q": "M", "o": "T"}),
    ("(a)<-[q:K {since: 2020}]-(o)", {"q": "K", "o": "P"}),
    ("(a)-[:K*1..2]->(o:P)", {"o": "P"}),
    ("(a)-[q]-(o)", {"q": "K", "o": "P"}),
    ("(o:P {city: a.city})", {"o": "P"}),
    ("(a)-[:K]->(o:Nothing)", {"o": "P"}),
]
_CALLS = {
    "text": [
        "substring({text}, 1)",
        "substring({text}, 1, 2)",
        "left({text}, 2)",
        "right({text}, 1)",
        "replace({text}, 'o', {text})",
        "reverse({text})",
        "head(split({text}, 'o'))",
        "{text} + {int}",
        "{text} + {float}",
        "{text} + {text}",
    ],
    "int": [
        "size({text})",
        "size({list})",
        "sign({int})",
        "{int} + {int} * {int}",
        "-({int})",
        "toInteger({text})",
        "last(range(1, 3))",
        "[{int}, {int}][-1]",
        "{{k: {int}}}.k",
        "reduce(t = 0, x IN [{int}, 2] | t + x)",
    ],
    "float": [
        "round({float})",
        "floor({float})",
        "ceil({float})",
        "{int} ^ 2",
        "toFloat({text})",
        "{int} / 2.0",
    ],
    "bool": [
        "{int} + {int} IS NULL",
        "{int} = {int} IS NULL",
        "{int} < {int} < {int}",
        "{bool} = {text} IN {list}",
        "{bool} = {text} ENDS WITH 'o'",
        "{text} IN {list} IS NULL",
        "{bool} OR {bool} XOR {bool}",
        "NOT {bool} = {bool}",
        "{list} = {list}",
        "toBoolean({text})",
        "single(x IN {list} WHERE x <> {text})",
    ],
    "list": [
        "{list} + {list}",
        "{list} + {text}",
        "[{text}] + {list}",
        "{list}[1..]",
        "{list}[..-1]",
        "tail({list})",
        "reverse({list})",
        "split({text}, {text})",
        "[x IN {list} WHERE x <> {text}]",
        "[x IN {list} | {int}]",
    ],
}
_ELEMENTS = ("P", "T", "K", "M")


class WiderStatements(Statements):
    def __getitem__(self, kind):
        return self.atom(kind)

    def value(self, kind, depth=2):
        if depth and self.sometimes(0.3):
            return f"({self.pick(*_CALLS[kind]).format_map(self)})"
        return super().value(kind, depth and 1)

    def condition(self, depth=2):
        if self.scope.get("a") in ("P", "T") and self.sometimes(0.15):
            return self.pick("", "NOT ") + self.pick(
                "exists((a)-[:K]->())", "exists((a)<-[]-(:P))", "EXISTS { (a)-[:M]->(:T) }", "exists(a.city)"
            )
        return super().condition(depth and 1)

    def reading(self):
        text = super().reading()
        if "a" in self.scope and self.sometimes(0.4):
            pattern, bound = self.pick(*_OPTIONAL)
            self.scope |= bound
            text += f"{self.pick('OPTIONAL ', 'OPTIONAL ', '')}MATCH {pattern} "
            text += f"WHERE {self.condition()} " if self.sometimes(0.3) else ""
        if "a" in self.scope and self.sometimes(0.35):
            text += self.pick(self._grouping, self._distinct, self._filtering)
        return text

    def _grouping(self):
        kind = self.pick("int", "float")
        call = (
            f"{self.pick('count', 'sum', 'min', 'max', 'avg')}({self.pick('', 'DISTINCT ')}{self.atom(kind)})"
        )
        self.scope = {"a": self.scope["a"], "g": kind}
        return f"WITH a, {call} AS g "

    def _distinct(self):
        self.scope = {"a": self.scope["a"]}
        return f"WITH DISTINCT a{self.pick('', ' ORDER BY a.name DESC LIMIT 2', ' ORDER BY a.name SKIP 1')} "

    def _filtering(self):
        return f"WITH * WHERE {self.pick(self.condition, f'{self.pick(*self.scope)} IS NOT NULL')} "

    def update(self, last):
        elements = [name for name, owner in self.scope.items() if owner in _ELEMENTS]
        if last and elements and self.sometimes(0.25):
            targets = self.random.sample(elements, self.pick(1, min(2, len(elements)), len(elements)))
            self.scope = {}
            return f"{self.pick('', 'DETACH ')}DELETE {', '.join(targets)}"
        return super().update(last)
