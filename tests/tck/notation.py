"""The TCK's notation for values, read without the product's parser, and a form in which to compare them."""

import re

from ontoshell.model.values import Node, Path, Relationship, Temporal

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|`[^`]*`|-?Inf\w*|-?[\d.]+(?:[eE][+-]?\d+)?|\w+|<-|->|\S""", re.DOTALL
)
_WORDS = {"null": None, "true": True, "false": False}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}


def read_value(text):
    reader = _Reader(_TOKEN.findall(text))
    value = reader.value()
    assert not reader.tokens, f"cannot read {text}"
    return value


class _Reader:
    """Elements have no ids in this notation. Those in a path get their positions, to show directions."""

    def __init__(self, tokens):
        self.tokens = tokens

    def take(self, *tokens):
        if found := self.tokens[: len(tokens)] == list(tokens):
            del self.tokens[: len(tokens)]
        return found

    def need(self, token):
        assert self.take(token), f"expected {token} before {self.tokens}"

    def value(self):
        match self.tokens[:2]:
            case ["(", *_]:
                return self.node(0)
            case ["[", ":"]:
                return self.relationship(0, 0)
            case ["<", *_]:
                return self.path()
        if self.take("["):
            return list(self.items("]", self.value))
        if self.take("{"):
            return dict(self.items("}", self.entry))
        token = self.tokens.pop(0)
        if token.startswith("'"):
            return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
        if token in _WORDS:
            return _WORDS[token]
        return int(token) if re.fullmatch(r"-?\d+", token) else float(token)

    def items(self, closer, item):
        while not self.take(closer):
            yield item()
            self.take(",")

    def entry(self):
        key = self.tokens.pop(0).strip("`")
        self.need(":")
        return key, self.value()

    def element(self, opener, closer):
        self.need(opener)
        names = []
        while self.take(":"):
            names.append(self.tokens.pop(0).strip("`"))
        properties = self.value() if self.tokens[0] == "{" else {}
        self.need(closer)
        return tuple(names), properties

    def node(self, id_):
        return Node(id_, *self.element("(", ")"))

    def relationship(self, start, end):
        (type_,), properties = self.element("[", "]")
        return Relationship(0, type_, start, end, properties)

    def path(self):
        self.need("<")
        nodes, relationships = [self.node(0)], []
        while not self.take(">"):
            here = len(relationships)
            backwards = self.tokens.pop(0) == "<-"
            relationships.append(self.relationship(*((here + 1, here) if backwards else (here, here + 1))))
            self.need("-" if backwards else "->")
            nodes.append(self.node(here + 1))
        return Path(tuple(nodes), tuple(relationships))


def canonical(value, any_list_order=False):
    """Text that is the same for two values just when the TCK counts them the same. 1 and 1.0 differ."""

    def show(value):
        match value:
            case Node():
                return f"({''.join(f':{label}' for label in sorted(value.labels))} {show(value.properties)})"
            case Relationship():
                return f"[:{value.type} {show(value.properties)}]"
            case Path():
                hops = zip(value.nodes, value.relationships, value.nodes[1:], strict=False)
                arrows = (
                    ("-{}->{}" if hop.start == before.id else "<-{}-{}").format(show(hop), show(after))
                    for before, hop, after in hops
                )
                return f"<{show(value.nodes[0])}{''.join(arrows)}>"
            case Temporal():
                return repr(value.text)
            case list():
                return f"[{', '.join((sorted if any_list_order else list)(map(show, value)))}]"
            case dict():
                return f"{{{', '.join(f'{key!r}: {show(value[key])}' for key in sorted(value))}}}"
            case float():
                return repr(value + 0.0)  # The TCK writes -0.0 as 0.0.
        return repr(value)

    return show(value)
