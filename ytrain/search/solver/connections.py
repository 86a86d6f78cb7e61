"""Virtual connections, by H-search, and the wins that they add up to.

A full connection holds if the opponent moves first, and a semi-connection if its owner does. Its
carrier is the empty cells that it needs. Here each one joins a point (an empty cell, taken to be
the owner's, or a group, named by its lowest cell) to a target (a side or a group). A side is never
a midpoint: in Y, two groups on one side are not joined.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int32

from ytrain.compiled import compiled_in_place, inlined
from ytrain.search.solver.cell_sets import CellSet, SetArray, empty_sets, lowest, nothing, only
from ytrain.search.solver.geometry import Geometry, flood

# Whatever exceeds a limit is left out, which costs strength and never soundness.
MAX_FULL, MAX_SEMI, MAX_WINS, MAX_GROUPS = 6, 12, 48, 61
SIDES = 3  # the first targets; the groups follow
TARGETS = SIDES + MAX_GROUPS
FULL, SEMI, COMBINED = 0, 1, 2  # the counts of a list. The first COMBINED full ones have been used


class Connections(NamedTuple):
    """Working space. List number `point * TARGETS + target` has full carriers, then semis."""

    carriers: SetArray
    counts: Int32[np.ndarray, "list 3"]
    queue: Int32[np.ndarray, " entry"]  # its length, then a list for each new full connection
    groups: Int32[np.ndarray, " target"]
    bridged: SetArray  # for each empty cell, those that share two empty neighbours with it
    wins: SetArray  # carriers of semi-connections of all three sides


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
    """Semi-connections that no single move can spoil together make a full one."""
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
    """Put a carrier in a list, smallest first, in place of any that hold it. Returns the count."""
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
    """List the connections by touch. Returns the points, and the number of targets."""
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
def _close(
    near: SetArray, empty: CellSet, points: CellSet, targets: int, space: Connections
) -> None:
    """The AND rule: two connections that meet at a midpoint, and need no cell in common, join.

    The result is full if the midpoint is a group, and a semi-connection if it is an empty cell.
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
        if target >= SIDES:  # on through the group
            for end in range(targets):
                onward = groups[target] * TARGETS + end
                if end < SIDES or groups[end] != point:
                    for index in range(counts[onward, COMBINED]):
                        other = carriers[onward, index]
                        if not other & (new | itself):
                            _add_full(carriers, counts, queue, row - target + end, new | other)
        if point not in empty:  # the point is a group, and the midpoint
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
    for index in range(count):
        if not wins[index] & ~new:
            return count
    return _keep(wins, count, new)


@compiled_in_place
def find_wins(
    geometry: Geometry, own: CellSet, empty: CellSet, colour: int, space: Connections
) -> tuple[bool, CellSet, CellSet]:
    """The ways to win that a player would have on moving first.

    Returns whether there are any, the cells that all of them need, and a carrier of enough of them
    to show that. If they need no cell in common, the player wins moving second too. The
    smallest is left in `space.wins[0]`.
    """
    points, targets = _begin(geometry, own, empty, colour, space)
    _close(geometry.near, empty, points, targets, space)
    carriers, counts, wins, count = space.carriers, space.counts, space.wins, 0
    in_hex, none = geometry.sides[colour, 1] == geometry.sides[colour, 2], nothing(own)
    for point in points:
        # A win is a connection from one point to each side. It may need one move: on the point
        # itself if that is empty, and otherwise in the last of the three.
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
