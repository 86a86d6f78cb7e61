"""This module finds virtual connections by H-search, and the wins that they add up to.

A virtual connection is a join that a player can force, by playing only within a set of empty cells
called its carrier. A full connection holds even if the opponent moves first, and a semi-connection
holds if its owner does. For example, two stones with two empty neighbours in common, a bridge, are
fully connected: if the opponent takes one of those cells, the owner takes the other.

H-search starts from things that touch, which are fully connected with an empty carrier, and applies
two rules until nothing new is found:

- The AND rule joins two full connections that meet at a midpoint and need no cell in common. The
  result is full if the midpoint is one of the owner's groups. It is a semi-connection if the
  midpoint is an empty cell, which the owner must take first.
- The OR rule combines semi-connections between the same ends. If no cell lies in all their
  carriers, any move by the opponent leaves one of them whole, so together they are a full
  connection.

Here each connection joins a point to a target. A point is an empty cell or one of the owner's
groups. An empty cell is treated as if it held the owner's stone, and a group is identified by its
lowest cell. A target is a side or a group. A side is never a midpoint, because in Y two groups on
one side are not joined. A win is a connection from one point to each side, with no cell in two of
the carriers.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int32

from ytrain.compiled import compiled_in_place, inlined
from ytrain.search.solver.cell_sets import CellSet, SetArray, empty_sets, lowest, nothing, only
from ytrain.search.solver.geometry import Geometry, flood

# The first two numbers limit the full connections and the semi-connections in each list, which
# holds those between one point and one target. The other two limit the wins and the groups.
# Whatever exceeds a limit is left out, which may miss a proof but never makes a false one.
MAX_FULL, MAX_SEMI, MAX_WINS, MAX_GROUPS = 6, 12, 48, 61
SIDES = 3  # the sides are the first targets, and the groups follow them
TARGETS = SIDES + MAX_GROUPS
# Each list has three counts: its full connections, its semi-connections, and the full connections
# that the AND rule has processed. The processed connections come first in the list.
FULL, SEMI, COMBINED = 0, 1, 2


class Connections(NamedTuple):
    """This class holds one thread's working space for H-search.

    Each pair of a point and a target has a list of carriers, in row `point * TARGETS + target`. The
    row has `MAX_FULL` slots for full connections, and then the slots for semi-connections.
    """

    carriers: SetArray
    counts: Int32[np.ndarray, "list 3"]
    queue: Int32[np.ndarray, " entry"]  # its length, and then the row of each new full connection
    groups: Int32[np.ndarray, " target"]  # the lowest cell of each target that is a group
    bridged: SetArray  # for each empty cell, the empty cells that are a bridge away from it
    wins: SetArray  # the carriers of the wins that need one move, smallest first


def new_connections(cells: int) -> Connections:
    lists = cells * TARGETS
    return Connections(
        empty_sets(cells, lists, MAX_FULL + MAX_SEMI),
        np.zeros((lists, 3), np.int32),
        np.zeros(1 + lists * MAX_FULL, np.int32),
        np.zeros(TARGETS, np.int32),
        empty_sets(cells, cells),
        empty_sets(cells, MAX_WINS),
    )


@inlined
def _add_full(
    carriers: SetArray, counts: np.ndarray, queue: np.ndarray, row: int, new: CellSet
) -> None:
    """Add a full connection to its list, and queue it for the AND rule.

    It is dropped if the list has no room, or already holds a subset of its carrier.
    """
    count = counts[row, FULL]
    useful = count < MAX_FULL
    for index in range(count):
        useful &= bool(carriers[row, index] & ~new)
    if useful:
        carriers[row, count] = new
        counts[row, FULL] += 1
        queue[0] += 1
        queue[queue[0]] = row


@inlined
def _add_semi(
    carriers: SetArray, counts: np.ndarray, queue: np.ndarray, row: int, new: CellSet
) -> None:
    """Pass a semi-connection to the OR rule, unless its list holds a subset of its carrier.

    It is also dropped if the list has no room for more full connections.
    """
    useful = counts[row, FULL] < MAX_FULL
    for index in range(counts[row, FULL]):
        useful &= bool(carriers[row, index] & ~new)
    if useful:
        for index in range(MAX_FULL, MAX_FULL + counts[row, SEMI]):
            useful &= bool(carriers[row, index] & ~new)
    if useful:
        _or_rule(carriers, counts, queue, row, new)


@compiled_in_place
def _or_rule(
    carriers: SetArray, counts: np.ndarray, queue: np.ndarray, row: int, new: CellSet
) -> None:
    """Add the full connections that a new semi-connection completes, and then store it.

    The new carrier is paired with each stored carrier in turn. More stored carriers are added
    greedily to each pair, until no cell is common to them all. Their union is then the carrier of a
    full connection.
    """
    semis, count, common = carriers[row, MAX_FULL:], counts[row, SEMI], new
    for index in range(count):
        common &= semis[index]
    for second in range(0 if common else count):
        common, union = new & semis[second], new | semis[second]
        for index in range(count):
            if common & ~semis[index]:
                common, union = common & semis[index], union | semis[index]
        _add_full(carriers, counts, queue, row, union)
    counts[row, SEMI] = _keep(semis, count, new)


@compiled_in_place
def _keep(carriers: SetArray, count: int, new: CellSet) -> int:
    """Insert a carrier in a list that is sorted smallest first, and return the list's new length.

    The carriers that contain the new one are removed, and the largest is dropped if there is no
    room.
    """
    kept = 0
    for index in range(count):
        if new & ~carriers[index]:
            carriers[kept] = carriers[index]
            kept += 1
    index = kept
    while index and len(carriers[index - 1]) > len(new):
        if index < len(carriers):
            carriers[index] = carriers[index - 1]
        index -= 1
    if index < len(carriers):
        carriers[index] = new
    return min(kept + 1, len(carriers))


@compiled_in_place
def _begin(
    geometry: Geometry, own: CellSet, empty: CellSet, colour: int, space: Connections
) -> tuple[CellSet, int]:
    """Clear the lists, and add the connections between points and targets that touch.

    Return the set of points, and the number of targets.
    """
    near, sides = geometry.near, geometry.sides[colour]
    carriers, counts, queue, groups, bridged, _ = space
    for entry in range(1, queue[0] + 1):
        counts[queue[entry], FULL] = counts[queue[entry], COMBINED] = 0
    queue[0], points, targets, none = 0, empty, SIDES, nothing(own)
    distinct = 2 if sides[1] == sides[2] else 3
    for side in range(distinct):
        for cell in sides[side] & empty:
            _add_full(carriers, counts, queue, cell * TARGETS + side, none)
    while own and targets < TARGETS:
        group, around = flood(near, own)
        own ^= group
        if around & empty:
            groups[targets] = point = lowest(group)
            for side in range(distinct):
                if group & sides[side]:
                    _add_full(carriers, counts, queue, point * TARGETS + side, none)
            for cell in around & empty:
                _add_full(carriers, counts, queue, cell * TARGETS + targets, none)
            points, targets = points | only(own, point), targets + 1
    for point in points:
        for row in range(point * TARGETS, point * TARGETS + targets):
            counts[row, SEMI] = 0
    for cell in empty:
        once = twice = none
        for other in near[cell] & empty:
            twice, once = twice | once & near[other], once | near[other]
        bridged[cell] = twice & empty & ~near[cell] & ~only(own, cell)
    return points, targets


@compiled_in_place
def _and_rule(
    near: SetArray, empty: CellSet, points: CellSet, targets: int, space: Connections
) -> None:
    """Apply the AND rule to each queued full connection, until the queue is exhausted.

    No connections between two empty cells are stored. Two empty cells count as connected only if
    they touch or form a bridge.
    """
    carriers, counts, queue, groups, bridged, _ = space
    entry = 0
    while entry < queue[0]:
        entry += 1
        row = queue[entry]
        point, target = row // TARGETS, row % TARGETS
        new = carriers[row, counts[row, COMBINED]]
        counts[row, COMBINED] += 1
        itself = only(empty, point)
        if target >= SIDES:  # the target is a group, so extend the connection through it
            for end in range(targets):
                onward = groups[target] * TARGETS + end
                if end < SIDES or groups[end] != point:
                    for index in range(counts[onward, COMBINED]):
                        other = carriers[onward, index]
                        if not other & (new | itself):
                            _add_full(carriers, counts, queue, row - target + end, new | other)
        if point not in empty:  # the point is a group, so use it as the midpoint
            middle = SIDES
            while groups[middle] != point:
                middle += 1
            for start in points & ~new:
                inward = start * TARGETS + middle
                if target < SIDES or groups[target] != start:
                    for index in range(counts[inward, COMBINED]):
                        other = carriers[inward, index]
                        if not other & new:
                            _add_full(
                                carriers, counts, queue, inward - middle + target, new | other
                            )
            continue
        # The point is an empty cell, so joining through it takes a move and gives a
        # semi-connection.
        keyed = new | itself
        for start in near[point] & empty & ~new:
            _add_semi(carriers, counts, queue, start * TARGETS + target, keyed)
        for start in bridged[point] & ~new:
            bridge = near[start] & near[point] & empty & ~new
            if len(bridge) > 1:
                _add_semi(carriers, counts, queue, start * TARGETS + target, keyed | bridge)
        for end in range(targets):
            if end != target and max(end, target) >= SIDES:
                for index in range(counts[row - target + end, COMBINED]):
                    other = carriers[row - target + end, index]
                    if not other & new:
                        joined = keyed | other
                        if end >= SIDES:
                            _add_semi(
                                carriers, counts, queue, groups[end] * TARGETS + target, joined
                            )
                        if target >= SIDES:
                            _add_semi(
                                carriers, counts, queue, groups[target] * TARGETS + end, joined
                            )


@compiled_in_place
def _add_win(wins: SetArray, count: int, new: CellSet) -> int:
    """Add a win's carrier unless the list holds a subset of it, and return the list's length."""
    for index in range(count):
        if not wins[index] & ~new:
            return count
    return _keep(wins, count, new)


@compiled_in_place
def find_wins(
    geometry: Geometry, own: CellSet, empty: CellSet, colour: int, space: Connections
) -> tuple[bool, CellSet, CellSet]:
    """Find the ways in which a player could force a win by moving first.

    Return whether there are any wins, the cells that all the wins need, and a union of carriers.
    That union is over a few of the wins, chosen so that their carriers have only those needed cells
    in common. The opponent must play in one of the needed cells. If there is no such cell, the
    player wins even by moving second.

    The smallest carrier of a win is left in `space.wins[0]`. However, a win that needs no move ends
    the search at once, and its carrier is left there instead.
    """
    points, targets = _begin(geometry, own, empty, colour, space)
    _and_rule(geometry.near, empty, points, targets, space)
    carriers, counts, wins, count = space.carriers, space.counts, space.wins, 0
    in_hex, none = geometry.sides[colour, 1] == geometry.sides[colour, 2], nothing(own)
    for point in points:
        # A win is a connection from one point to each side. It may need one move. If the point is
        # an empty cell, that move is on the point. Otherwise the connection to the side `last` may
        # be a semi-connection, and the move completes it.
        row, key = point * TARGETS, only(own, point) & empty
        for last in range(1 if key else 2 if in_hex else 3):
            one, two = (1 - last, 2) if in_hex else ((last + 1) % 3, (last + 2) % 3)
            fulls = counts[row + last, FULL]
            for first in range(counts[row + one, FULL]):
                for second in range(1 if in_hex else counts[row + two, FULL]):
                    a, b = (
                        carriers[row + one, first],
                        none if in_hex else carriers[row + two, second],
                    )
                    if a & b:
                        continue
                    for index in range(fulls + (0 if key else counts[row + last, SEMI])):
                        c = carriers[
                            row + last, index if index < fulls else MAX_FULL + index - fulls
                        ]
                        if not c & (a | b):
                            if index < fulls and not key:
                                wins[0] = a | b | c
                                return True, none, wins[0]
                            count = _add_win(wins, count, a | b | c | key)
    common, union = empty, none
    for index in range(count):
        if common & ~wins[index] or not index:
            common, union = common & wins[index], union | wins[index]
    return count > 0, common, union
