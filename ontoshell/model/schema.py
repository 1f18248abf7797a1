"""What a graph holds, for the browser, completion and estimates."""

from ontoshell.model.frozen import frozen


@frozen
class PropertyInfo:
    name: str
    type: str = ""  # Cypher's name for it, such as "INTEGER"; empty if mixed or unknown
    inherited_from: str | None = None
    required: bool = False
    key: bool = False  # declared to identify its element
    dimensions: int | None = None  # of a vector

    @property
    def sized_type(self) -> str:
        return f"{self.type}({self.dimensions})" if self.dimensions else self.type


@frozen
class LabelInfo:
    """`count` includes subtypes, and may be an estimate."""

    name: str
    count: int
    properties: tuple[PropertyInfo, ...] = ()
    parents: tuple[str, ...] = ()
    abstract: bool = False
    stale_statistics: bool = False
    rules: tuple[str, ...] = ()  # in the engine's words
    roles: tuple["RoleInfo", ...] = ()  # of a relation that is stored as nodes


@frozen
class RoleInfo:
    name: str
    player: str | None = None


@frozen
class Link:
    """About `count` relationships of one type go from `source` to `target`. None is an unlabelled node.

    A node with several labels, or with a supertype, counts under each of them.
    """

    source: str | None
    target: str | None
    count: int


@frozen
class TypeInfo:
    name: str
    count: int
    properties: tuple[PropertyInfo, ...] = ()
    links: tuple[Link, ...] = ()
    parents: tuple[str, ...] = ()
    roles: tuple[RoleInfo, ...] = ()
    stale_statistics: bool = False
    rules: tuple[str, ...] = ()  # such as "symmetric"
    own_links: tuple[Link, ...] = ()  # where labels have supertypes: by the ends' own labels alone

    @property
    def ends(self) -> tuple[Link, ...]:
        """The links to show people."""
        return self.own_links or self.links


@frozen
class IndexInfo:
    name: str
    label: str  # or a relationship type
    properties: tuple[str, ...]
    unique: bool = False
    on_relationships: bool = False
    kind: str = "RANGE"  # the word before INDEX
    implied: bool = False  # it belongs to a supertype or a subtype, and serves this one too

    @property
    def serves_patterns(self) -> bool:
        return self.kind not in ("VECTOR", "FULLTEXT")


@frozen
class Schema:
    """`sampled` says that properties and links come from a sample, so a rare one may be missing."""

    labels: tuple[LabelInfo, ...] = ()
    types: tuple[TypeInfo, ...] = ()
    indexes: tuple[IndexInfo, ...] = ()
    node_count: int = 0
    sampled: bool = False

    @property
    def own_indexes(self) -> list[IndexInfo]:
        """Each once, under the label or type that it was made for."""
        return [index for index in self.indexes if not index.implied]

    def label(self, name: str) -> LabelInfo | None:
        return next((label for label in self.labels if label.name == name), None)

    def type(self, name: str) -> TypeInfo | None:
        return next((info for info in self.types if info.name == name), None)
