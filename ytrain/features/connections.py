"""This module finds how one colour's stones connect, and how far they are from winning.

A graph is stored as `graph[cell, word]`. Each row is a bit set of that cell's neighbours, with 64
cells to a word, and is padded to whole SIMD vectors. A step of a breadth-first search then costs
one or two OR operations for each cell, however many neighbours the cell has. That matters because
all the empty cells around a group of stones count as neighbours of each other.

A distance is the number of stones that the colour must add to make a connection. A set of sides is
stored as three bits, and a group that has all three wins.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ytrain.compiled import compiled_in_place
from ytrain.rules import EMPTY
from ytrain.simd import LANES, load, splat, store

FAR = 255  # this stands for a distance of 255 or more, or for an impossible connection
VECTOR_WORDS = LANES // 2


@compiled_in_place
def fill_adjacent(neighbours: np.ndarray, graph: np.ndarray) -> None:
    """Fill `graph` with each cell's neighbours, and leave an empty row after the last cell's."""
    cells = len(neighbours)
    for at in range(0, (cells + 1) * graph.shape[1], VECTOR_WORDS):
        store(graph, at, splat(0))
    for cell in range(cells):
        for slot in range(neighbours.shape[1]):
            other = neighbours[cell, slot]
            if other >= 0:
                graph[cell, other >> 6] |= 1 << (other & 63)


@compiled_in_place
def fill_bridged(
    neighbours: np.ndarray,
    stones: np.ndarray,
    adjacent: np.ndarray,
    sides: np.ndarray,
    graph: np.ndarray,
    bridged_sides: np.ndarray,
) -> None:
    """Fill `graph` and `bridged_sides` with what each cell touches or has a bridge to.

    A cell has a bridge to any cell or side that two of its empty neighbours both touch.
    """
    cells, row = len(neighbours), graph.shape[1]
    for part in range(0, (cells + 63) >> 6, VECTOR_WORDS):
        for cell in range(cells):
            one_way, two_ways = splat(0), load(adjacent, cell * row + part)
            for slot in range(neighbours.shape[1]):
                other = neighbours[cell, slot]
                if other >= 0:
                    through = other if stones[other] == EMPTY else cells
                    beyond = load(adjacent, through * row + part)
                    two_ways, one_way = two_ways | one_way & beyond, one_way | beyond
            store(graph, cell * row + part, two_ways)
    for cell in range(cells):
        once = twice = 0
        for slot in range(neighbours.shape[1]):
            other = neighbours[cell, slot]
            if other >= 0:  # both colours at once, four bits apart
                reached = (sides[0, other] | sides[1, other] << 4) * (stones[other] == EMPTY)
                twice |= once & reached
                once |= reached
        bridged_sides[0, cell] = sides[0, cell] | twice & 7
        bridged_sides[1, cell] = sides[1, cell] | twice >> 4


@compiled_in_place
def contract(
    graph: np.ndarray,
    sides: np.ndarray,
    stones: np.ndarray,
    colour: int,
    links: np.ndarray,
    reach: np.ndarray,
    touching: np.ndarray,
    groups: np.ndarray,
    sets: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Remove `colour`'s groups from the graph, and link the empty cells around each to each other.

    `links` gets the resulting graph of empty cells. `reach` gets a set of sides for each cell. For
    a stone, those are the sides that its group touches. For an empty cell, they are the sides that
    the group would touch if the cell were played. `touching` gets the number of groups around each
    empty cell, and `groups` gets the lowest cell of each stone's group.
    """
    cells = len(stones)
    words, row = (cells + 63) >> 6, graph.shape[1]
    empty, unseen, around = sets[0], sets[1], sets[2]
    for word in range(words):
        empties = own = 0
        for cell in range(word << 6, min(cells, word + 1 << 6)):
            empties |= (stones[cell] == EMPTY) << (cell & 63)
            own |= (stones[cell] == colour) << (cell & 63)
        empty[word], unseen[word] = empties, own
    for cell in range(cells):
        reach[cell] = sides[cell] * (stones[cell] == EMPTY)
        touching[cell] = 0
    for part in range(0, words, VECTOR_WORDS):
        mask = load(empty, part)
        for at in range(part, cells * row, row):
            store(links, at, load(graph, at) & mask)
    for first_word in range(words):
        while unseen[first_word]:
            queue[0] = first_word << 6 | trailing_zeros(unseen[first_word])
            unseen[first_word] &= unseen[first_word] - 1
            for word in range(words):
                around[word] = 0
            head, size, bits = 0, 1, 0
            while head < size:
                stone = queue[head]
                head += 1
                bits |= sides[stone]
                for word in range(words):
                    around[word] |= graph[stone, word] & empty[word]
                    found = graph[stone, word] & unseen[word]
                    unseen[word] ^= found
                    size = _enqueue(queue, size, word, found)
            for index in range(size):
                reach[queue[index]] = bits
                groups[queue[index]] = queue[0]
            size = 0
            for word in range(words):
                size = _enqueue(queue, size, word, around[word])
            for index in range(size):
                reach[queue[index]] |= bits
                touching[queue[index]] += 1
            for part in range(0, words, VECTOR_WORDS):
                liberties = load(around, part)
                for index in range(size):
                    at = queue[index] * row + part
                    store(links, at, load(links, at) | liberties)


@compiled_in_place
def _enqueue(queue: np.ndarray, size: int, word: int, bits: int) -> int:
    while bits:
        queue[size] = word << 6 | trailing_zeros(bits)
        bits &= bits - 1
        size += 1
    return size


@compiled_in_place
def _spread(
    links: np.ndarray,
    cells: int,
    needs_two: bool,
    seeds: np.ndarray,
    level: int,
    last_seeded: int,
    distance: np.ndarray,
    sets: np.ndarray,
) -> None:
    """Fill `distance` by a breadth-first search in which the cells of `seeds[k]` start at k.

    With `needs_two`, a cell's distance is 1 more than the second smallest of its neighbours'
    distances, since the opponent would block the best neighbour. The search clears the seeds that
    it reads.
    """
    words, row = (cells + 63) >> 6, links.shape[1]
    once, twice, seen, front = sets[0], sets[1], sets[2], sets[3]
    reached = twice if needs_two else once
    for at in range(0, 3 * row, VECTOR_WORDS):
        store(sets, at, splat(0))
    for cell in range(cells):
        distance[cell] = FAR
    while level < FAR:
        growing = 0
        for word in range(words):
            front[word] = (reached[word] | seeds[level, word]) & ~seen[word]
            seen[word] |= front[word]
            growing |= front[word]
            seeds[level, word] = 0
        if not growing and level >= last_seeded:
            break
        for part in range(0, words, VECTOR_WORDS):
            one_way, two_ways = load(once, part), load(twice, part)
            for word in range(words):
                bits = front[word]
                while bits:
                    found = np.uint64(word << 6 | trailing_zeros(bits))
                    bits &= bits - 1
                    distance[found] = level
                    beyond = load(links, np.int64(found) * row + part)
                    two_ways, one_way = two_ways | one_way & beyond, one_way | beyond
            store(once, part, one_way)
            store(twice, part, two_ways)
        level += 1


@compiled_in_place
def measure(
    links: np.ndarray,
    reach: np.ndarray,
    stones: np.ndarray,
    needs_two: bool,
    distances: np.ndarray,
    seeds: np.ndarray,
    sets: np.ndarray,
) -> int:
    """Return the fewest stones that a win needs. `seeds` must be all zero, and is left so.

    Rows 0 to 2 of `distances` get the number of stones needed to join each empty cell to each side,
    counting one on the cell itself. Row 3 gets the number needed for a win through the cell.
    """
    cells = len(stones)
    for side in range(3):
        for word in range((cells + 63) >> 6):
            bits = 0
            for cell in range(word << 6, min(cells, word + 1 << 6)):
                bits |= (reach[cell] >> side & (stones[cell] == EMPTY)) << (cell & 63)
            seeds[1, word] = bits
        _spread(links, cells, needs_two, seeds, 1, 1, distances[side], sets)
    through, fork = distances[3], distances[4]
    for cell in range(cells):
        through[cell] = FAR
    # A winning group consists of three paths, from one central cell to the three sides. Suppose
    # that a cell lies on the path to `side`. Then `fork` gets the fewest stones that join the cell
    # to some central cell, and that also join the central cell to the other two sides.
    for side in range(3):
        first, last = FAR, 0
        one, other = distances[(side + 1) % 3], distances[(side + 2) % 3]
        for cell in range(cells):
            level = one[cell] + other[cell] - 1
            if level < FAR:
                seeds[level, cell >> 6] |= 1 << (cell & 63)
                first, last = min(first, level), max(last, level)
        _spread(links, cells, needs_two, seeds, first, last, fork, sets)
        for cell in range(cells):
            through[cell] = min(through[cell], fork[cell] + distances[side, cell] - 1)
    need = FAR
    for cell in range(cells):
        need = min(need, through[cell])
    return need


@compiled_in_place
def is_useless(links: np.ndarray, reach: np.ndarray, cells: int, cell: int) -> bool:
    """Return whether an empty cell can never help this player.

    That is so if the cell does not win at once, its neighbours in `links` are all linked to each
    other, and each of them reaches every side that the cell reaches.
    """
    words = (cells + 63) >> 6
    for outer in range(words):
        bits = links[cell, outer]
        while bits:
            other = outer << 6 | trailing_zeros(bits)
            bits &= bits - 1
            if reach[cell] & ~reach[other]:
                return False
            for word in range(words):
                itself = (word == outer) << (other & 63)
                if links[cell, word] & ~links[other, word] & ~itself:
                    return False
    return reach[cell] != 7
