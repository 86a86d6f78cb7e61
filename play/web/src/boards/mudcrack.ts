/**
 * This module builds Mudcrack boards, whose irregular cells tile a triangle. Each cell grows around
 * a random point, its site, and the Delaunay triangulation of the sites says which cells are
 * neighbours.
 *
 * A name must mean the same board here as in ytrain/boards/mudcrack.py, which explains the
 * constants. Keep the arithmetic that places the sites in the same order as there, since another
 * order could round differently and give another board.
 */

import Delaunator from "delaunator";

import { type Board, numberedBoard, range, splitRim } from "./board";
import {
  angleOf,
  between,
  CENTRE,
  CORNERS,
  cross,
  dot,
  edgesOf,
  mean,
  minus,
  plus,
  type Point,
  ROOT3,
  times,
} from "./plane";

const OUTWARD: Point[] = [[0, -1], [ROOT3 / 2, 0.5], [-ROOT3 / 2, 0.5]]; // prettier-ignore
const JITTER = 0.56;
const BOW = 0.1;
const INSET = 0.55;
const MARGIN = 0.42;
const RELAX = 0.55;

export function mudcrack(numCells: number, seed: number): Board {
  const width = (Math.sqrt(8 * numCells + 1) - 3) / 2;
  const draw = mulberry32(seed);
  const longest = Math.floor((numCells - 1) / 3);
  const steps = draw(3).map((u) => Math.min(Math.floor(0.97 * width + u), longest));
  const rim = rimSites(steps, width, draw(numCells));
  const inner = innerSites(rim, numCells - rim.length, width, draw(2 * (3 * numCells + 20)));
  const sites = [...rim, ...inner];
  const arcs = splitRim(range(rim.length), steps);

  const rows = sites.map(() => new Set<number>());
  const vertices = sites.map((): Point[] => []);
  const { triangles } = Delaunator.from(sites);
  for (let index = 0; index < triangles.length; index += 3) {
    const cells = [...triangles.subarray(index, index + 3)];
    const vertex = junction(cells.map((cell) => sites[cell]));
    for (const cell of cells) {
      vertices[cell].push(vertex);
      for (const other of cells) if (other !== cell) rows[cell].add(other);
    }
  }
  arcs.forEach((arc, side) => {
    const spread = times(minus(CORNERS[side], CENTRE), 2 * ROOT3 * MARGIN);
    const corner = plus(times(CORNERS[side], width), spread);
    vertices[arc[0]].push(corner);
    // The border between two rim cells ends on the board's outer edge, at the point nearest to the
    // midpoint of their sites.
    for (const step of range(arc.length - 1)) {
      const middle = between(sites[arc[step]], sites[arc[step + 1]], 0.5);
      const end = plus(middle, times(OUTWARD[side], dot(minus(corner, middle), OUTWARD[side])));
      for (const cell of arc.slice(step, step + 2)) vertices[cell].push(end);
    }
  });
  const outlines = sites.map((site, cell) =>
    vertices[cell].sort((a, b) => angleOf(minus(a, site)) - angleOf(minus(b, site))),
  );
  const [name, points] = [`mudcrack:${numCells}:${seed}`, outlines.map(centreOfArea)];
  return numberedBoard({ name, family: "mudcrack", arcs, points, outlines }, rows);
}

/** Returns a seeded Mulberry32 generator, which draws the next `count` numbers in [0, 1). */
function mulberry32(seed: number): (count: number) => number[] {
  let counter = seed;
  return (count) =>
    range(count).map(() => {
      counter = (counter + 0x6d2b79f5) | 0;
      let bits = Math.imul(counter ^ (counter >>> 15), counter | 1);
      bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
      return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
    });
}

function rimSites(steps: number[], width: number, uniform: number[]): Point[] {
  const places = steps.flatMap((count, side) => range(count).map((step) => [side, step]));
  return places.map(([side, step], cell) => {
    const share = (step && step + (uniform[cell] - 0.5) * JITTER) / steps[side];
    const straight = times(between(CORNERS[side], CORNERS[(side + 1) % 3], share), width);
    return plus(straight, times(OUTWARD[side], share * (1 - share) * BOW));
  });
}

/**
 * Returns the sites inside the rim. Each is the point, out of a small random pool, that lies
 * farthest from all the sites so far.
 */
function innerSites(rim: Point[], count: number, width: number, uniform: number[]): Point[] {
  const inset = Math.min(INSET, 0.15 * width);
  const size = width - 2 * ROOT3 * inset;
  const pool = range(uniform.length / 2).map((index): Point => {
    let [u, v] = uniform.slice(2 * index, 2 * index + 2);
    if (u + v > 1) [u, v] = [1 - u, 1 - v];
    return [ROOT3 * inset + (u + v / 2) * size, inset + v * (ROOT3 / 2) * size];
  });
  const room = pool.map(() => Infinity);
  const settle = ([x, y]: Point): void =>
    pool.forEach((point, index) => {
      const dx = point[0] - x;
      const dy = point[1] - y;
      room[index] = Math.min(room[index], dx * dx + dy * dy);
    });
  rim.forEach(settle);
  const taken = range(count).map(() => {
    const site = pool[room.indexOf(Math.max(...room))];
    settle(site);
    return site;
  });
  return taken.sort((a, b) => a[1] - b[1] || a[0] - b[0]);
}

/**
 * Returns the point where three cells meet: a blend of the circumcentre and the centroid of their
 * three sites.
 */
function junction(sites: Point[]): Point {
  const [b, c] = [minus(sites[1], sites[0]), minus(sites[2], sites[0])];
  const [x, y] = minus(times(c, dot(b, b)), times(b, dot(c, c)));
  const voronoi = plus(sites[0], times([y, -x], 1 / (2 * cross(b, c))));
  return between(voronoi, mean(sites), RELAX);
}

function centreOfArea(outline: Point[]): Point {
  const edges = edgesOf(outline);
  const moment = edges.map(([a, b]) => times(plus(a, b), cross(a, b))).reduce(plus);
  return times(moment, 1 / (3 * edges.reduce((sum, [a, b]) => sum + cross(a, b), 0)));
}
