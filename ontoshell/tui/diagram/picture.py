"""The second half of the layout: a drawing becomes boxes, lines and words on a grid of cells."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from textual.geometry import Offset, Region, Size

from ontoshell.output.drawing import Drawing
from ontoshell.output.text import clipped, width
from ontoshell.tui.diagram.layers import Slot, columns_of, components
from ontoshell.tui.diagram.routing import Net, assign_rows, assign_tracks, nets_from

_WIDEST_CAPTIONS = (30, 22, 16)  # the first at which the picture fits the view is taken
_WIDEST_EDGE_CAPTION = 24
_FRAME_CELLS = 4
_COMPONENT_GAP = 3
_ROUNDS = 3
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_SIGNS = " │││─╯╮┤─╰╭├─┴┬┼"  # by the sum of the directions in which lines leave a cell


@dataclass(slots=True)
class Box:
    region: Region
    lines: list[str]


@dataclass(slots=True)
class Stroke:
    """What one net draws in one cell."""

    directions: int = 0
    sign: str | None = None  # an arrowhead or a letter; empty after a wide letter
    ends: set[int] = field(default_factory=set)


class Picture:
    def __init__(self, drawing: Drawing, room: Size) -> None:
        """Components that fit side by side in `room` are put so."""
        self.boxes: dict[int, Box] = {}
        self.size = Size(0, 0)
        self._drawing, self._room = drawing, room
        self._strokes: dict[int, dict[int, dict[Net, Stroke]]] = defaultdict(lambda: defaultdict(dict))
        parts = sorted(components([*drawing.vertices], [*drawing.edges.values()]), key=lambda p: -len(p[0]))
        shelf = Region(0, 0, 0, 0)
        for vertices, edges in parts:
            part = _Component(columns_of(vertices, edges), drawing, room)
            corner = Offset(shelf.right + _COMPONENT_GAP * bool(shelf.width), shelf.y)
            if shelf.width and corner.x + part.size.width > room.width:
                corner = Offset(0, shelf.bottom + 1)
                shelf = Region(*corner, 0, 0)
            shelf = shelf.union(Region(*corner, *part.size))
            self.size = Size(max(self.size.width, shelf.right), shelf.bottom)
            self._draw(part, corner)

    def signs(self, row: int) -> Iterator[tuple[int, str, set[int]]]:
        """Each column that has a line's sign, with the vertices which that line joins.

        Where two lines cross, the vertical one is drawn whole: only a junction has a branch.
        """
        for column, strokes in self._strokes.get(row, {}).items():
            top = max(strokes.values(), key=lambda stroke: stroke.directions & (_UP | _DOWN))
            yield column, _SIGNS[top.directions] if top.sign is None else top.sign, top.ends

    def _draw(self, part: "_Component", corner: Offset) -> None:
        for slot, box in part.boxes.items():
            if slot.vertex is not None:
                self.boxes[slot.vertex] = Box(box.region.translate(corner), box.lines)
        for net, track_x in part.first_tracks.items():
            near, far = (track_x + 2 * track for track in net.tracks)
            for hop in net.hops:
                left, right = part.boxes[hop.left].region, part.boxes[hop.right].region
                start = Offset(left.x if hop.left.vertex is None else left.right, net.left[hop.left])
                end = Offset(right.x - 1, net.right[hop.right])
                turn = end.y if near == far else net.bridge
                way = [
                    start,
                    Offset(near, start.y),
                    Offset(near, turn),
                    Offset(far, turn),
                    Offset(far, end.y),
                    end,
                ]
                for one, other in pairwise(way):
                    self._line(net, one + corner, other + corner, hop.ends)
                if (hop.left if hop.backward else hop.right).vertex is not None:
                    tip = (start if hop.backward else end) + corner
                    self._stroke(net, *tip).sign = "◀" if hop.backward else "▶"
        for net, (x, y), words in part.captions:
            self._write(net, x + corner.x, y + corner.y, words)

    def _stroke(self, net: Net, x: int, y: int) -> Stroke:
        strokes = self._strokes[y][x]
        return strokes.get(net) or strokes.setdefault(net, Stroke())

    def _line(self, net: Net, one: Offset, other: Offset, ends: set[int]) -> None:
        (left, top), (right, bottom) = sorted((one, other))
        for x in range(left, right + 1):
            for y in range(top, bottom + 1):
                stroke = self._stroke(net, x, y)
                stroke.directions |= _UP * (y > top) | _DOWN * (y < bottom)
                stroke.directions |= _LEFT * (x > left) | _RIGHT * (x < right)
                stroke.ends |= ends

    def _write(self, net: Net, x: int, y: int, words: str) -> None:
        for at in range(width(words)):
            self._stroke(net, x + at, y).sign = "" if at else words


class _Component:
    """One connected part, with its corner at the origin."""

    def __init__(self, columns: list[list[Slot]], drawing: Drawing, room: Size) -> None:
        self._columns, self._drawing = columns, drawing
        self._channels = [nets_from(column) for column in columns]
        for side in ("left", "right"):
            met = Counter(slot for nets in self._channels for net in nets for slot in getattr(net, side))
            for slot in (slot for column in columns for slot in column):
                slot.height = max(slot.height, met[slot], 1 + len(slot.loops))
        _place_vertically(columns, room.height)
        for nets in self._channels:
            assign_rows(nets)
        self._track_counts = [assign_tracks(nets) for nets in self._channels]
        for widest in _WIDEST_CAPTIONS:
            self._place_horizontally(widest)
            if self.size.width <= room.width:
                return
        self._place_horizontally(_WIDEST_CAPTIONS[1])  # It has to be panned anyway.

    def _place_horizontally(self, widest: int) -> None:
        self.boxes: dict[Slot, Box] = {}
        self.first_tracks: dict[Net, int] = {}
        self.captions: list[tuple[Net, Offset, str]] = []
        x = 0
        for column, nets, tracks in zip(self._columns, self._channels, self._track_counts, strict=True):
            lines = {slot: [clipped(line, widest) for line in self._lines(slot)] for slot in column}
            cells = max(map(width, (line for each in lines.values() for line in each)), default=0)
            for slot in column:
                self.boxes[slot] = Box(Region(x, slot.top, cells + _FRAME_CELLS, slot.height), lines[slot])
            x += cells + _FRAME_CELLS
            if nets:
                x = self._place_channel(nets, tracks, x)
        bridges = (net.bridge + 1 for nets in self._channels for net in nets)
        self.size = Size(x, max([*(box.region.bottom for box in self.boxes.values()), *bridges]))

    def _place_channel(self, nets: Sequence[Net], tracks: int, x: int) -> int:
        """Captions stand on one side of the tracks: that on which the nets have fewer ends."""
        named = {
            net: clipped(net.hops[0].caption, _WIDEST_EDGE_CAPTION)
            for net in nets
            if net.hops[0].left.vertex is not None
        }
        on_left = sum(len(net.left) - len(net.right) for net in named) <= 0
        room = max(map(width, named.values()), default=0) + 1
        first_track = x + 1 + on_left * (room + 1)
        past_tracks = first_track + 2 * tracks
        for net in nets:
            self.first_tracks[net] = first_track
        for net, words in named.items():
            for row in (net.left if on_left else net.right).values():
                self.captions.append((net, Offset(x + 2 if on_left else past_tracks, row), words))
        return past_tracks + 1 + (not on_left) * room

    def _lines(self, slot: Slot) -> list[str]:
        if slot.vertex is None:
            return []
        return [self._drawing.vertices[slot.vertex].caption, *(f"↺ {loop}" for loop in slot.loops)]


def _place_vertically(columns: Sequence[Sequence[Slot]], room: int) -> None:
    """From the tallest column outward, each slot moves as near to the middle of its neighbours as it can."""
    heights = [sum(slot.height for slot in column) for column in columns]
    tallest = heights.index(max(heights))
    leftward, rightward = range(tallest - 1, -1, -1), range(tallest + 1, len(columns))

    def settle(number: int, wanted: Sequence[float]) -> None:
        roomy = heights[number] + len(columns[number]) - 1 <= max(room, heights[tallest] * 0.8)
        _stack(columns[number], wanted, gap=int(roomy))

    settle(tallest, [0] * len(columns[tallest]))
    for round_ in range(_ROUNDS):
        for number in (*leftward, *rightward):
            wanted: list[float] = []
            for slot in columns[number]:
                lefts, rights = [hop.left for hop in slot.left], [hop.right for hop in slot.right]
                inner, outer = (lefts, rights) if number > tallest else (rights, lefts)
                near = inner or (outer if round_ else [])
                wanted.append(fmean(each.middle for each in near) if near else wanted[-1] if wanted else 0)
            settle(number, wanted)
    top = min(column[0].top for column in columns)
    for slot in (slot for column in columns for slot in column):
        slot.top -= top


def _stack(column: Sequence[Slot], wanted: Sequence[float], gap: int) -> None:
    """Isotonic regression: slots that would overlap are pooled, and move as one."""
    pools: list[list[float]] = []
    depths, depth = [], 0
    for slot, middle in zip(column, wanted, strict=True):
        pools.append([middle - (slot.height - 1) / 2 - depth])
        depths.append(depth)
        depth += slot.height + gap
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    shifts = (shift for pool in pools for shift in [round(fmean(pool) - 0.01)] * len(pool))
    for slot, depth, shift in zip(column, depths, shifts, strict=True):
        slot.top = depth + shift
