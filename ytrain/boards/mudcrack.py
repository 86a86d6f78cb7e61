"""This module builds Mudcrack boards, whose irregular cells tile a triangle.

Each cell surrounds a random point, its site. Two cells are neighbours if the Delaunay
triangulation of the sites links them. The rim's cells are numbered first, clockwise from the top
left corner, and then the rest from the top down.

A name such as `mudcrack:120:7` must always mean the same board, both here and in the web page for
playing games. The sites are therefore computed with this module's own random generator, and with
only + - * / and sqrt, which round alike on every platform. The sites are also in general position,
so their Delaunay triangulation is unique and every library finds the same one. Change nothing that
moves a site.
"""

import math

import numpy as np
from jaxtyping import Float, Int
from scipy.spatial import Delaunay

from ytrain.boards.board import Board, Points, numbered_board, pad_neighbours, split_rim
from ytrain.boards.layout import CENTRE, CORNERS

# The unit of length is the distance between neighbouring cells on a regular triangular board that
# has the same number of cells.
_ROOT3 = math.sqrt(3)
_OUTWARD = np.array([(0, -1), (_ROOT3 / 2, 0.5), (-_ROOT3 / 2, 0.5)])
_JITTER = 0.56  # the range of a rim site's random shift, as a share of the gap between rim sites
_BOW = 0.1  # an outward bulge that keeps the rim strictly convex, so that its sites are the hull
_INSET = 0.55  # the distance from the rim sites to the region of the inner sites
_MARGIN = 0.42  # the distance from the rim sites to the edge of the picture
# A junction is the point where three cells meet. It lies this share of the way from their Voronoi
# vertex to the centroid of their three sites.
_RELAX = 0.55


def mudcrack(num_cells: int, seed: int) -> Board:
    # This is the side of the triangle that the rim sites lie on.
    width = (math.sqrt(8 * num_cells + 1) - 3) / 2
    pool = 3 * num_cells + 20
    for_steps, for_rim, for_inner = np.split(
        _uniform(seed, 3 + num_cells + 2 * pool), [3, 3 + num_cells]
    )
    steps = [min(int(0.97 * width + u), (num_cells - 1) // 3) for u in for_steps]
    rim = _rim_sites(steps, width, for_rim)
    inner = _inner_sites(rim, num_cells - len(rim), width, for_inner)
    sites = np.concatenate([rim, inner])

    mesh = Delaunay(sites)
    starts, others = (part.tolist() for part in mesh.vertex_neighbor_vertices)
    neighbours = pad_neighbours([others[starts[c] : starts[c + 1]] for c in range(num_cells)])
    points, outlines = _cells(sites, mesh.simplices, steps, width)
    arcs = split_rim(range(len(rim)), steps)
    name = f"mudcrack:{num_cells}:{seed}"
    return numbered_board(name, "mudcrack", neighbours, arcs, points, outlines)


def _uniform(seed: int, count: int) -> Float[np.ndarray, " count"]:
    """Return `count` numbers in [0, 1) from the Mulberry32 random generator."""
    state = np.uint32(seed) + np.arange(1, count + 1, dtype=np.uint32) * np.uint32(0x6D2B79F5)
    state = (state ^ (state >> 15)) * (state | 1)
    state ^= state + (state ^ (state >> 7)) * (state | 61)
    return (state ^ (state >> 14)) / 2**32


def _rim_sites(steps: list[int], width: float, uniform: np.ndarray) -> Points:
    """Return the rim's sites, `steps[side]` on each side, with all but the corners jittered."""
    side = np.repeat(np.arange(3), steps)
    step = np.concatenate([np.arange(count) for count in steps])
    stray = (uniform[: len(step)] - 0.5) * _JITTER * (step > 0)
    share = ((step + stray) / np.array(steps)[side])[:, None]
    start, end = CORNERS[side], CORNERS[(side + 1) % 3]
    return (start + (end - start) * share) * width + _OUTWARD[side] * (share * (1 - share) * _BOW)


def _inner_sites(rim: Points, count: int, width: float, uniform: np.ndarray) -> Points:
    """Return `count` well-spaced sites inside the rim, by farthest-point sampling.

    Each site is the point of a small random pool that is farthest from all the sites so far.
    """
    u, v = uniform[0::2], uniform[1::2]
    folded = u + v > 1
    u, v = np.where(folded, 1 - u, u), np.where(folded, 1 - v, v)
    inset = min(_INSET, 0.15 * width)
    size = width - 2 * _ROOT3 * inset
    x, y = _ROOT3 * inset + (u + v / 2) * size, inset + v * (_ROOT3 / 2) * size
    room = ((x - rim[:, :1]) ** 2 + (y - rim[:, 1:]) ** 2).min(axis=0)
    taken = []
    for _ in range(count):
        best = room.argmax()
        taken.append(best)
        np.minimum(room, (x - x[best]) ** 2 + (y - y[best]) ** 2, out=room)
    taken.sort(key=lambda index: (y[index], x[index]))
    return np.stack([x[taken], y[taken]], axis=1)


def _junctions(corners: Float[np.ndarray, "triangle 3 2"]) -> Points:
    """Return the point in each triangle of sites where its three cells meet.

    The Voronoi vertices of two adjacent triangles can coincide, which would shrink the border
    between them to a point. The triangles' centroids never coincide, so blending each vertex with
    its centroid keeps every border visible.
    """
    (bx, by), (cx, cy) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    b2, c2 = bx * bx + by * by, cx * cx + cy * cy
    offset = np.stack([cy * b2 - by * c2, bx * c2 - cx * b2]) / (2 * (bx * cy - by * cx))
    return (corners[:, 0] + offset.T) * (1 - _RELAX) + corners.mean(axis=1) * _RELAX


def _cells(
    sites: Points, triangles: Int[np.ndarray, "triangle 3"], steps: list[int], width: float
) -> tuple[Points, tuple[Points, ...]]:
    """Return each cell's centroid, and each cell's outline."""
    frame = CORNERS * width + (CORNERS - CENTRE) * (2 * _ROOT3 * _MARGIN)
    side = np.repeat(np.arange(3), steps)
    rim = np.arange(len(side))
    following = np.roll(rim, -1)
    # `frame` holds the corners of the picture's outer triangle. The border between two rim cells
    # ends on that triangle, at the point directly outwards from the midpoint of their two sites.
    middle, outward = (sites[rim] + sites[following]) / 2, _OUTWARD[side]
    ends = middle + outward * ((frame[side] - middle) * outward).sum(axis=1, keepdims=True)

    owner = np.concatenate([triangles.ravel(), rim, following, np.cumsum([0, *steps[:2]])])
    vertices = np.concatenate([_junctions(sites[triangles]).repeat(3, axis=0), ends, ends, frame])
    dx, dy = (vertices - sites[owner]).T
    vertices = vertices[np.lexsort((np.arctan2(dy, dx), owner))]
    stops = np.cumsum(np.bincount(owner))
    starts = np.concatenate([[0], stops[:-1]])

    after = np.roll(vertices, -1, axis=0)
    after[stops - 1] = vertices[starts]
    cross = (vertices[:, 0] * after[:, 1] - vertices[:, 1] * after[:, 0])[:, None]
    moments = np.add.reduceat((vertices + after) * cross, starts)
    outlines = tuple(vertices[start:stop] for start, stop in zip(starts, stops, strict=True))
    return moments / (3 * np.add.reduceat(cross, starts)), outlines
