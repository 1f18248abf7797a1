"""The graphs that estimates are measured on: two public ones, read from their folders, and a generated one.

LDBC SNB's test data is `cypher/test-data` in github.com/ldbc/ldbc_snb_interactive_v1_impls, and Northwind is
`import` in github.com/neo4j-graph-examples/northwind.
"""

import csv
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from ontoshell.engines.protocol import Engine
from ontoshell.model.values import Value

Properties = dict[str, Value]


@dataclass
class GraphData:
    nodes: list[tuple[str, Properties]] = field(default_factory=list)
    relationships: list[tuple[int, str, int, Properties]] = field(default_factory=list)
    indexes: list[tuple[str, str]] = field(default_factory=list)
    second_labels: dict[str, str] = field(default_factory=dict)

    def add(self, label: str, properties: Properties) -> int:
        self.nodes.append((label, properties))
        return len(self.nodes) - 1

    def link(self, start: int, type_: str, end: int, properties: Properties | None = None) -> None:
        self.relationships.append((start, type_, end, properties or {}))

    def times(self, copies: int) -> "GraphData":
        """So many unconnected copies."""
        shifts = range(0, copies * len(self.nodes), len(self.nodes))
        links = [(a + by, type_, b + by, more) for by in shifts for a, type_, b, more in self.relationships]
        return GraphData(self.nodes * copies, links, self.indexes, self.second_labels)

    def load(self, engine: Engine, graph: str) -> None:
        """On an engine whose nodes have one label, the second labels are left out."""
        second_labels = self.second_labels if engine.name == "built-in" else {}
        labels = {label for label, _ in self.nodes} | {*second_labels.values()}
        engine.create_graph(graph)
        engine.load(graph, self.nodes, self.relationships, lambda _: None)
        for label, second in second_labels.items():
            engine.run(graph, f"MATCH (n:{label}) SET n:{second}", {}).close()
        for label, key in self.indexes:
            if label in labels:
                engine.run(graph, f"CREATE INDEX FOR (n:`{label}`) ON (n.{key})", {}).close()
        engine.connection.execute("VACUUM ANALYZE")


def _records(path: Path, delimiter: str = ",") -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        quoting = csv.QUOTE_NONE if delimiter == "|" else csv.QUOTE_MINIMAL
        yield from csv.reader(file, delimiter=delimiter, quoting=quoting)


_LDBC_LABELS = {name.lower(): name for name in ("Person", "Forum", "Post", "Comment", "Tag", "TagClass")}
_LDBC_NUMBERS = {"id", "creationDate", "birthday", "length", "joinDate", "classYear", "workFrom"}


def ldbc(folder: Path) -> GraphData:
    """With the labels, types and indexes that LDBC's Cypher queries expect."""
    data = GraphData()
    data.second_labels = dict.fromkeys(("Post", "Comment"), "Message")
    data.second_labels |= dict.fromkeys(("City", "Country", "Continent"), "Place")
    data.second_labels |= dict.fromkeys(("Company", "University"), "Organisation")
    keyed = ("City", "Comment", "Country", "Forum", "Message", "Organisation", "Person", "Post", "Tag")
    data.indexes = [(label, "id") for label in keyed]
    data.indexes += [(label, "name") for label in ("Country", "Tag", "TagClass")]
    data.indexes += [("Message", "creationDate"), ("Post", "creationDate"), ("Person", "firstName")]
    files = {tuple(path.stem.split("_")[:-2]): path for path in sorted(folder.glob("vanilla/*/*_0_0.csv"))}
    if not files:
        raise SystemExit(f"{folder} is not LDBC's cypher/test-data: it has no vanilla/*/*_0_0.csv.")
    positions: dict[tuple[str, str], int] = {}
    for name in sorted(files, key=len):
        header, *records = _records(files[name], "|")
        for record in records:
            cells = list(zip(header, record, strict=True))[0 if len(name) == 1 else 2 :]
            values: Properties = {k: int(v) if k in _LDBC_NUMBERS else v for k, v in cells if v}
            if len(name) > 1:
                type_ = re.sub("([A-Z])", r"_\1", name[1]).upper()
                data.link(positions[name[0], record[0]], type_, positions[name[2], record[1]], values)
                continue
            if name == ("person",):
                values["speaks"] = [*str(values.pop("language")).split(";")]
                values["email"] = [*str(values["email"]).split(";")]
            label = _LDBC_LABELS.get(name[0]) or str(values.pop("type")).title()
            positions[name[0], record[0]] = data.add(label, values)
    return data


_NORTHWIND_NODES = {
    "Category": "categories",
    "Supplier": "suppliers",
    "Product": "products",
    "Customer": "customers",
    "Employee": "employees",
    "Shipper": "shippers",
    "Order": "orders",
    "Region": "regions",
    "Territory": "territories",
}
_NORTHWIND_FLOATS = {"unitPrice", "freight", "discount"}
_NORTHWIND_INTEGERS = {"unitsInStock", "unitsOnOrder", "reorderLevel", "quantity"}


def _northwind_rows(path: Path) -> Iterator[Properties]:
    header, *records = _records(path)
    for record in records:
        # Some addresses hold an unquoted comma, which shifts the cells after them.
        if (extra := len(record) - len(header)) > 0:
            at = next(index for index, key in enumerate(header) if key.lower().endswith("address"))
            record[at : at + extra + 1] = [",".join(record[at : at + extra + 1])]
        row: Properties = {}
        for key, cell in zip(header, record, strict=True):
            if key == "discontinued":
                row[key] = cell != "0"
            elif cell != "NULL" and key not in ("picture", "photo"):
                text = cell.removesuffix(" 00:00:00.000")
                is_integer = key in _NORTHWIND_INTEGERS
                row[key] = float(cell) if key in _NORTHWIND_FLOATS else int(cell) if is_integer else text
        yield row


def northwind(folder: Path) -> GraphData:
    """With the labels and types of Neo4j's guide, and the employees, shippers and territories too."""
    data = GraphData(indexes=[(label, f"{label.lower()}ID") for label in _NORTHWIND_NODES])
    at: dict[tuple[str, Value], int] = {}
    for label, name in _NORTHWIND_NODES.items():
        for row in _northwind_rows(folder / f"{name}.csv"):
            at[label, row[f"{label.lower()}ID"]] = data.add(label, row)
    for position, (label, row) in enumerate(data.nodes):
        if label == "Product":
            data.link(position, "PART_OF", at["Category", row["categoryID"]])
            data.link(at["Supplier", row["supplierID"]], "SUPPLIES", position)
        elif label == "Order":
            data.link(at["Customer", row["customerID"]], "PURCHASED", position)
            data.link(at["Employee", row["employeeID"]], "SOLD", position)
            data.link(position, "SHIPPED_BY", at["Shipper", row["shipVia"]])
        elif label == "Employee" and "reportsTo" in row:
            data.link(position, "REPORTS_TO", at["Employee", row["reportsTo"]])
        elif label == "Territory":
            data.link(position, "IN_REGION", at["Region", row["regionID"]])
    for row in _northwind_rows(folder / "order-details.csv"):
        data.link(at["Order", row.pop("orderID")], "ORDERS", at["Product", row.pop("productID")], row)
    for row in _northwind_rows(folder / "employee-territories.csv"):
        data.link(at["Employee", row["employeeID"]], "IN_TERRITORY", at["Territory", row["territoryID"]])
    return data


def skewed(scale: int = 1) -> GraphData:
    """A social shop. Following is heavy-tailed, mostly within a community, and often returned.

    A person's city goes with their community, and their karma with their followers. Topics form a tree, and
    proteins form dense clusters of 500 nodes and 50,000 relationships.
    """
    draw = random.Random(13)
    data = GraphData(indexes=[("Person", "uid"), ("Product", "sku"), ("Topic", "name")])
    people, communities = 10_000 * scale, 50 * scale
    fame = [min(draw.paretovariate(1.15), 3000.0) for _ in range(people)]
    community = draw.choices(range(communities), [1 / (rank + 3) for rank in range(communities)], k=people)
    members: dict[int, list[int]] = {}
    for uid in range(people):
        age = int(min(85, max(16, draw.gauss(25 + community[uid] % 7 * 6, 5))))
        properties: Properties = {
            "uid": uid,
            "name": f"{draw.choice(('Ana', 'Bo', 'Cy', 'Dee', 'Eli', 'Fay', 'Gus'))} {uid:x}",
            "community": community[uid],
            "city": f"City {community[uid] % 20 if draw.random() < 0.85 else draw.randrange(20)}",
            "age": age,
            "income": int(age * 1000 * draw.uniform(0.8, 1.3)),
            "karma": int(fame[uid] * 10 * draw.uniform(0.7, 1.3)),
            "verified": fame[uid] > 25,
        }
        if draw.random() < 0.3:
            properties["plan"] = "pro" if age > 40 else "basic"
        members.setdefault(community[uid], []).append(data.add("Person", properties))
    groups = {**members, -1: list(range(people))}
    odds = {key: list(accumulate(fame[uid] for uid in group)) for key, group in groups.items()}
    follows: dict[tuple[int, int], None] = {}
    for uid in range(people):
        for _ in range(min(300, int(2.5 * draw.paretovariate(1.6) + fame[uid] / 5))):
            key = community[uid] if draw.random() < 0.8 else -1
            (other,) = draw.choices(groups[key], cum_weights=odds[key])
            if other != uid:
                follows[uid, other] = None
                if key >= 0 and draw.random() < 0.3:
                    follows[other, uid] = None
    for start, end in follows:
        close = (end, start) in follows
        since = draw.randint(2010, 2018) if close else draw.randint(2015, 2025)
        data.link(start, "FOLLOWS", end, {"since": since, "weight": round(draw.random() ** (2 - close), 2)})

    topics = [data.add("Topic", {"name": f"Topic {number}"}) for number in range(70)]
    for number in range(1, 70):
        data.link(topics[number], "SUBTOPIC_OF", topics[(number - 1) // 3])
    products = []
    for sku in range(2000 * scale):
        price = round(5 + sku / scale / 10 * draw.uniform(0.5, 1.5), 2)
        products.append(data.add("Product", {"sku": sku, "price": price, "brand": f"Brand {sku % 97 // 3}"}))
        data.link(products[-1], "ABOUT", topics[23 + int(47 * draw.random() ** 2)])
    popularity = list(accumulate(1 / (rank + 2) for rank in range(len(products))))
    for uid in range(people):
        count = int(draw.expovariate(1 / 6)) if "plan" in data.nodes[uid][1] else draw.randrange(4)
        for product in dict.fromkeys(draw.choices(products, cum_weights=popularity, k=count)):
            stars = draw.choice((4, 5, 5)) if product - products[0] < 20 else draw.randint(1, 5)
            data.link(uid, "BOUGHT", product, {"stars": stars})

    for cluster in range(scale):
        proteins = [data.add("Protein", {"code": cluster * 500 + n, "family": n % 25}) for n in range(500)]
        for pair in draw.sample(range(500 * 499), 50_000):
            start, step = divmod(pair, 499)
            data.link(proteins[start], "BINDS", proteins[(start + step + 1) % 500])
    return data
