"""This module decides where to draw the cells of a board that is known only as a graph."""

import numpy as np
from jaxtyping import Int16

from ytrain.boards.board import Arcs, Points

# These are the corners of a triangle of side 1 that points down, clockwise from the top left.
CORNERS = np.array([(0, 0), (1, 0), (0.5, np.sqrt(3) / 2)])
CENTRE = np.array([0.5, np.sqrt(3) / 6])


def bowed_rim(lengths: list[int], bow: float) -> Points:
    """Return points around a triangle whose sides bulge outwards as arcs of `bow` radians.

    `lengths` gives the number of points on each side.
    """
    sides = []
    for side, length in enumerate(lengths):
        start, end = CORNERS[side], CORNERS[(side + 1) % 3]
        along = end - start
        outward = np.array([along[1], -along[0]])
        turn = (np.arange(length)[:, None] / length - 0.5) * bow
        offset = np.sin(turn) * along + (np.cos(turn) - np.cos(bow / 2)) * outward
        sides.append((start + end) / 2 + offset / (2 * np.sin(bow / 2)))
    return np.concatenate(sides)


def link_vectors(points: Points, neighbours: Int16[np.ndarray, "cell slot"]) -> np.ndarray:
    """Return the vector from each cell to each of its neighbours, with zeros in spare slots."""
    return (points[neighbours] - points[:, None]) * (neighbours >= 0)[..., None]


def planar_layout(neighbours: Int16[np.ndarray, "cell slot"], arcs: Arcs) -> Points:
    """Return a point for each cell, about one unit apart, such that no links cross.

    By Tutte's theorem, no links cross if the rim is convex and every inner cell lies at a weighted
    mean of its neighbours. Each round solves that linear system, and then raises the weights of the
    long links. They become shorter in the next round, which evens out the spacing.
    """
    from scipy.sparse import csr_array, diags_array
    from scipy.sparse.linalg import spsolve

    count = len(neighbours)
    rim = [cell for arc in arcs for cell in arc[:-1]]
    inner = np.setdiff1d(np.arange(count), rim)
    points = np.zeros((count, 2))
    points[rim] = bowed_rim([len(arc) - 1 for arc in arcs], bow=0.95)
    cells, slots = np.nonzero(neighbours >= 0)
    others, weights = neighbours[cells, slots], np.ones(len(cells))
    for _ in range(12 if len(inner) else 0):
        links = csr_array((weights, (cells, others)), shape=(count, count))
        balance = (diags_array(links.sum(axis=1)) - links).tocsr()[inner]
        points[inner] = spsolve(balance[:, inner].tocsc(), -(balance[:, rim] @ points[rim]))
        lengths = np.linalg.norm(points[cells] - points[others], axis=1)
        weights = np.maximum(weights * np.sqrt(lengths / lengths.mean()), 1e-4)
    return points / np.median(np.linalg.norm(points[cells] - points[others], axis=1))
