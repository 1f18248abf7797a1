"""The lines between two columns, routed as in a circuit's channel.

Hops of one kind share a line, called a net, only if every slot on its left is joined to every slot on its
right. So whatever can be traced along a line is an edge. Each net has a row of its own on each of its slots.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from statistics import median_low

from ontoshell.tui.diagram.layers import Hop, Slot


@dataclass(eq=False, slots=True)
class Net:
    hops: list[Hop]
    left: dict[Slot, int] = field(default_factory=dict)  # the row at which it meets each
    right: dict[Slot, int] = field(default_factory=dict)
    tracks: tuple[int, int] = (0, 0)  # the vertical lines that its left and right ends join
    bridge: int = 0  # the row that leads from one to the other, if they differ


def nets_from(column: Sequence[Slot]) -> list[Net]:
    hops = [hop for slot in column for hop in slot.right]
    kinds = {hop: (hop.caption, hop.backward, hop.left.vertex is None) for hop in hops}
    fan = Counter((slot, kinds[hop]) for hop in hops for slot in (hop.left, hop.right))
    # All hops of a kind gather on the side with fewer slots, which keeps those on the other side low.
    lefts = Counter(kind for _, kind in {(hop.left, kinds[hop]) for hop in hops})
    rights = Counter(kind for _, kind in {(hop.right, kinds[hop]) for hop in hops})
    stars = defaultdict(list)
    for hop, kind in kinds.items():
        on_left = lefts[kind] < rights[kind]
        if fan[hop.left if on_left else hop.right, kind] == 1:
            on_left = not on_left
        on_left |= hop.left.vertex is None  # A waypoint has one row, so it is in one net.
        stars[hop.left if on_left else hop.right, kind].append(hop)
    merged: dict[object, list[Hop]] = defaultdict(list)
    for (hub, kind), star in stars.items():
        merged[frozenset(hop.right if hop.left is hub else hop.left for hop in star), kind] += star
    return [
        Net(net, dict.fromkeys((hop.left for hop in net), 0), dict.fromkeys((hop.right for hop in net), 0))
        for net in merged.values()
    ]


def assign_rows(nets: Sequence[Net]) -> None:
    """On each slot, nets lie in the order of where they lead."""
    for leftward in (False, True):
        meeting = defaultdict(list)
        for net in nets:
            for slot in net.right if leftward else net.left:
                meeting[slot].append(net)
        for slot, met in meeting.items():
            met.sort(key=lambda net: median_low(s.middle for s in (net.left if leftward else net.right)))
            for row, net in enumerate(met, slot.top + (slot.height - len(met)) // 2):
                (net.right if leftward else net.left)[slot] = row


def assign_tracks(nets: Sequence[Net]) -> int:
    """Gives the number of tracks.

    Where two nets enter on the same row, the one from the left must turn first, or they would overlap. If
    those constraints form a cycle, one net takes two tracks, with a bridge on a free row between them.
    """
    from_left = {row: net for net in nets for row in net.left.values()}
    busy = {*from_left, *(row for net in nets for row in net.right.values())}
    tracks: list[set[int]] = []
    taken: dict[Net, int] = {}  # by its left ends

    def rivals(net: Net) -> list[Net]:
        return [from_left[row] for row in net.right.values() if from_left.get(row, net) is not net]

    def take(rows: Sequence[int], least: int) -> int:
        covered = set(range(min(rows), max(rows) + 1))
        track = next(at for at in count(least) if at >= len(tracks) or tracks[at].isdisjoint(covered))
        tracks.extend(set() for _ in range(track + 1 - len(tracks)))
        tracks[track] |= covered
        return track

    waiting = sorted(nets, key=_turning_order)
    while waiting:
        net = next((net for net in waiting if all(rival in taken for rival in rivals(net))), None)
        if net is None:
            net = next(net for net in waiting if net not in taken)
            near = median_low(net.left.values())
            net.bridge = min(set(range(max(busy) + 2)) - busy, key=lambda row: abs(row - near))
            busy.add(net.bridge)
            taken[net] = take([*net.left.values(), net.bridge], 0)
            continue
        waiting.remove(net)
        least = max((taken[rival] + 1 for rival in rivals(net)), default=0)
        if net in taken:
            net.tracks = taken[net], take([*net.right.values(), net.bridge], max(least, taken[net] + 1))
        else:
            taken[net] = take([*net.left.values(), *net.right.values()], least)
            net.tracks = taken[net], taken[net]
    return len(tracks)


def _turning_order(net: Net) -> tuple[bool, int]:
    """Going down the lower of two turns first, and going up the upper, so that they don't cross."""
    start, end = median_low(net.left.values()), median_low(net.right.values())
    return (True, -start) if end > start else (False, start)
