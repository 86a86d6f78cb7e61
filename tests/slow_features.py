"""The features again, from their definitions in docs/export.md, with sets and no cleverness."""

import math

import numpy as np

from ytrain.rules import EMPTY


def _closeness(distance):
    return 2 / (distance + 1) if distance < 255 else 0


class Side:
    """One colour's view of a position."""

    def __init__(self, position, colour, bridged):
        board, stones = position.board, position.stones
        self.cells = range(board.num_cells)
        self.empty = {cell for cell in self.cells if stones[cell] == EMPTY}
        near = [set(row) for row in board.adjacent]
        sides = [{s for s in range(3) if bits >> s & 1} for bits in board.sides[colour]]
        if bridged:  # two ways through empty cells count as touching
            gaps = [row & self.empty for row in near]
            near = [
                near[cell] | {far for far in self.cells if len(gaps[cell] & gaps[far]) >= 2}
                for cell in self.cells
            ]
            sides = [
                sides[cell] | {s for s in range(3) if sum(s in sides[g] for g in gaps[cell]) >= 2}
                for cell in self.cells
            ]
        self.groups, unseen = [], {cell for cell in self.cells if stones[cell] == colour}
        while unseen:
            group = {unseen.pop()}
            while joined := unseen & set().union(*(near[stone] for stone in group)):
                group, unseen = group | joined, unseen - joined
            self.groups.append(group)
        self.links = {cell: near[cell] & self.empty for cell in self.empty}
        self.reach = {cell: set(sides[cell]) for cell in self.empty}
        self.touching = dict.fromkeys(self.empty, 0)
        for group in self.groups:
            around = self.empty & set().union(*(near[stone] for stone in group))
            reached = set().union(*(sides[stone] for stone in group))
            self.reach.update(dict.fromkeys(group, reached))
            for cell in around:
                self.links[cell] |= around
                self.reach[cell] |= reached
                self.touching[cell] += 1
        for cell in self.empty:
            self.links[cell].discard(cell)

    def reach_columns(self, cell):
        reached = self.reach.get(cell, ())
        return [*(side in reached for side in range(3)), self.touching.get(cell, 0) >= 2]

    def is_useless(self, cell):
        around = self.links[cell]
        return len(self.reach[cell]) < 3 and all(
            around - {other} <= self.links[other] and self.reach[cell] <= self.reach[other]
            for other in around
        )

    def _relax(self, start, rank):
        """Each cell is one further than its `rank`-th nearest neighbour, or as it starts."""
        distance, before = dict(start), None
        while distance != before:
            before = dict(distance)
            for cell, around in self.links.items():
                nearest = sorted([*(distance[other] for other in around), math.inf, math.inf])
                distance[cell] = min(distance[cell], nearest[rank] + 1)
        return distance

    def distance_columns(self, rank):
        """Five columns for each cell, and the stones that a win needs."""
        arms = [
            self._relax({c: 1 if side in self.reach[c] else math.inf for c in self.empty}, rank)
            for side in range(3)
        ]
        through = dict.fromkeys(self.empty, math.inf)
        for side in range(3):
            centres = {c: arms[side - 1][c] + arms[side - 2][c] - 1 for c in self.empty}
            for cell, fork in self._relax(centres, rank).items():
                through[cell] = min(through[cell], fork + arms[side][cell] - 1)
        need = min([*through.values(), 255])
        return [
            [
                *(_closeness(arm.get(cell, math.inf)) for arm in arms),
                _closeness(through.get(cell, math.inf) - need + 1),
                _closeness(need),
            ]
            for cell in self.cells
        ], need


def slow_features(position):
    """The columns of each feature set, and of "base"."""
    colours, stones = (position.to_move, 1 - position.to_move), position.stones
    plain, bridged = ([Side(position, c, bridges) for c in colours] for bridges in (False, True))
    cells = plain[0].cells

    def reach(views):
        return [views[0].reach_columns(cell) + views[1].reach_columns(cell) for cell in cells]

    def distances(views, rank):
        (mine, need), (theirs, their_need) = (view.distance_columns(rank) for view in views)
        lead = their_need - need
        return [mine[cell] + theirs[cell] + [lead / (abs(lead) + 2)] for cell in cells]

    base = [stones == EMPTY]
    for colour in colours:
        base += [stones == colour, *(position.board.sides[colour] >> s & 1 for s in range(3))]
    dead = [[stones[c] == EMPTY and any(view.is_useless(c) for view in plain)] for c in cells]
    return {
        "base": np.transpose(base),
        "groups": np.hstack([reach(plain), dead]),
        "distance": distances(plain, 0),
        "two_distance": distances(plain, 1),
        "bridges": np.hstack([reach(bridged), distances(bridged, 0)]),
        "templates": distances(bridged, 1),
    }
