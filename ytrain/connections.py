"""How one colour's stones connect, and how far they are from connecting.

A graph is a set of cells for each cell, 64 cells to a word: `graph[word, cell]`. A breadth-first
step then costs one OR for each word, however many cells a large group brings into contact.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ytrain.compiled import compiled_in_place
from ytrain.rules import EMPTY

FAR = 255  # no connection within the distances that we tell apart


@compiled_in_place
def fill_adjacent(neighbours: np.ndarray, graph: np.ndarray) -> None:
    cells = len(neighbours)
    for word in range((cells + 63) >> 6):
        for cell in range(cells):
            graph[word, cell] = 0
    for cell in range(cells):
        for slot in range(neighbours.shape[1]):
            other = neighbours[cell, slot]
            if other >= 0:
                graph[other >> 6, cell] |= 1 << (other & 63)


@compiled_in_place
def fill_bridged(
    neighbours: np.ndarray,
    stones: np.ndarray,
    adjacent: np.ndarray,
    sides: np.ndarray,
    graph: np.ndarray,
    bridged_sides: np.ndarray,
) -> None:
    """Add to `adjacent` and `sides` all that a cell reaches through two empty neighbours."""
    cells = len(neighbours)
    for word in range((cells + 63) >> 6):
        for cell in range(cells):
            once, twice = 0, adjacent[word, cell]
            for slot in range(neighbours.shape[1]):
                other = neighbours[cell, slot]
                if other >= 0:
                    reached = adjacent[word, other] * (stones[other] == EMPTY)
                    twice |= once & reached
                    once |= reached
            graph[word, cell] = twice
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
    """Dissolve `colour`'s groups, so that the empty cells around each become neighbours.

    `links`: the resulting graph of empty cells. `reach`: the sides that a stone's group touches,
    or would touch if an empty cell were played. `touching`: the groups around an empty cell.
    `groups`: the lowest cell of each stone's group.
    """
    cells = len(stones)
    words = (cells + 63) >> 6
    empty, unseen, around = sets[0], sets[1], sets[2]
    for word in range(words):
        empty[word] = unseen[word] = 0
    for cell in range(cells):
        empty[cell >> 6] |= (stones[cell] == EMPTY) << (cell & 63)
        unseen[cell >> 6] |= (stones[cell] == colour) << (cell & 63)
        reach[cell] = sides[cell] * (stones[cell] == EMPTY)
        touching[cell] = 0
    for word in range(words):
        mask = empty[word]
        for cell in range(cells):
            links[word, cell] = graph[word, cell] & mask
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
                    around[word] |= graph[word, stone] & empty[word]
                    found = graph[word, stone] & unseen[word]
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
            for word in range(words):
                liberties = around[word]
                if liberties:
                    for index in range(size):
                        links[word, queue[index]] |= liberties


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
    queue: np.ndarray,
) -> None:
    """Breadth-first search in which the cells of `seeds[k]` start at distance k.

    With `needs_two`, a cell is one further than its second nearest neighbour, since the opponent
    would block the nearest. The seeds are used up.
    """
    words = (cells + 63) >> 6
    seen, seen_once = sets[0], sets[1]
    for word in range(words):
        seen[word] = seen_once[word] = 0
    for cell in range(cells):
        distance[cell] = FAR
    head = size = 0
    while (head < size or level <= last_seeded) and level < FAR:
        end = size
        for word in range(words):
            once, twice = seen_once[word], 0
            for index in range(head, end):
                reached = links[word, queue[index]]
                twice |= once & reached
                once |= reached
            found = ((twice if needs_two else once) | seeds[level, word]) & ~seen[word]
            seen_once[word] = once
            seen[word] |= found
            seeds[level, word] = 0
            while found:
                cell = word << 6 | trailing_zeros(found)
                found &= found - 1
                distance[cell] = level
                queue[size] = cell
                size += 1
        head = end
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
    queue: np.ndarray,
) -> int:
    """The stones that a win needs. `seeds` must be all zero, and is left so.

    Rows 0 to 2 of `distances` get the stones needed to join an empty cell to each side, itself
    included. Row 3 gets the stones needed for a win that passes through the cell.
    """
    cells = len(stones)
    for side in range(3):
        for word in range((cells + 63) >> 6):
            bits = 0
            for cell in range(word << 6, min(cells, word + 1 << 6)):
                bits |= (reach[cell] >> side & (stones[cell] == EMPTY)) << (cell & 63)
            seeds[1, word] = bits
        _spread(links, cells, needs_two, seeds, 1, 1, distances[side], sets, queue)
    through, fork = distances[3], distances[4]
    for cell in range(cells):
        through[cell] = FAR
    # A win is three arms from a centre. For a cell on the arm to `side`, find the cheapest way
    # back to a centre and on to the other two sides.
    for side in range(3):
        first, last = FAR, 0
        one, other = distances[(side + 1) % 3], distances[(side + 2) % 3]
        for cell in range(cells):
            level = one[cell] + other[cell] - 1
            if level < FAR:
                seeds[level, cell >> 6] |= 1 << (cell & 63)
                first, last = min(first, level), max(last, level)
        _spread(links, cells, needs_two, seeds, first, last, fork, sets, queue)
        for cell in range(cells):
            through[cell] = min(through[cell], fork[cell] + distances[side, cell] - 1)
    need = FAR
    for cell in range(cells):
        need = min(need, through[cell])
    return need


@compiled_in_place
def is_useless(links: np.ndarray, reach: np.ndarray, cells: int, cell: int) -> bool:
    """Whether an empty cell adds nothing: its neighbours touch each other, and all it touches."""
    words = (cells + 63) >> 6
    for outer in range(words):
        bits = links[outer, cell]
        while bits:
            other = outer << 6 | trailing_zeros(bits)
            bits &= bits - 1
            if reach[cell] & ~reach[other]:
                return False
            for word in range(words):
                itself = (word == outer) << (other & 63)
                if links[word, cell] & ~links[word, other] & ~itself:
                    return False
    return reach[cell] != 7
