"""What can be traced along a picture's lines is exactly the graph's edges."""

import random

import pytest
from textual.geometry import Size

from ontoshell.model.values import Node, Relationship
from ontoshell.output.captions import Captions
from ontoshell.output.drawing import Drawing
from ontoshell.tui.diagram.picture import Picture

UP, DOWN, LEFT, RIGHT = (0, -1), (0, 1), (-1, 0), (1, 0)
ARMS = {"╯": {UP, LEFT}, "╮": {DOWN, LEFT}, "╰": {UP, RIGHT}, "╭": {DOWN, RIGHT}, "┤": {UP, DOWN, LEFT}}
ARMS |= {
    "├": {UP, DOWN, RIGHT},
    "┴": {UP, LEFT, RIGHT},
    "┬": {DOWN, LEFT, RIGHT},
    "┼": {UP, DOWN, LEFT, RIGHT},
}


def traced(picture):
    """Reads the signs as a person would: from each box rightward, straight on at a crossing."""
    signs = {(x, y): sign for y in range(picture.size.height) for x, sign, _ in picture.signs(y)}
    boxes = {
        (x, y): vertex
        for vertex, box in picture.boxes.items()
        for x in box.region.column_range
        for y in box.region.line_range
    }
    assert len(boxes) == sum(box.region.area for box in picture.boxes.values())
    assert signs.keys().isdisjoint(boxes)
    edges = set()
    for (x, y), vertex in boxes.items():
        walks = [((x + 1, y), RIGHT, "")] if (x + 1, y) in signs else []
        while walks:
            place, heading, read = walks.pop()
            if place in boxes:
                ends = (vertex, boxes[place]) if read.endswith("▶") else (boxes[place], vertex)
                edges.add((*ends, read.strip("◀▶")))
                continue
            sign = signs[place]
            onward = ARMS[sign] - {LEFT, (-heading[0], -heading[1])} if sign in ARMS else {heading}
            read += "" if sign in ARMS or sign in "─│" else sign
            walks += [((place[0] + dx, place[1] + dy), (dx, dy), read) for dx, dy in onward]
    return edges


@pytest.mark.parametrize("seed", range(60))
def test_the_lines_are_the_edges(seed):
    chance, drawing = random.Random(seed), Drawing()
    size = chance.randint(2, 18)
    for number in range(size):
        drawing.add(Node(number, ("N",), {"name": chance.choice(["a", "한글", "x" * 50])}), Captions())
    for number in range(chance.randint(1, 3 * size)):
        start, end = chance.randrange(size), chance.randrange(size)
        drawing.add(Relationship(number, chance.choice("AAB"), start, end, {}), Captions())
    picture = Picture(drawing, Size(chance.choice([78, 200]), chance.choice([16, 45])))
    loops = {(v, v, line[-1]) for v, box in picture.boxes.items() for line in box.lines[1:]}
    assert traced(picture) | loops == {(e.start, e.end, e.caption) for e in drawing.edges.values()}
