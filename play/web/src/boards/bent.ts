/** This module builds bent boards, numbered and drawn as in ytrain/boards/bent.py. */

import { type Board, numberedBoard, range, splitRim } from "./board";
import { triangle } from "./grids";
import {
  between,
  bounds,
  CENTRE,
  CORNERS,
  distance,
  edgesOf,
  minus,
  plus,
  type Point,
  ROOT3,
  times,
} from "./plane";

const BOW = 0.95; // the angle through which each curved side turns, in radians
const ROUNDS = 200; // the number of steps that `relax` takes

/**
 * Returns the bent board with `side` cells along each side. It is a triangular core wrapped in
 * rings, each three cells longer than the one inside it.
 */
export function bent(side: number): Board {
  const coreSteps = Math.floor(side / 2);
  const core = triangle(coreSteps + 1);
  const rows = core.neighbours.map((row) => new Set(row));
  const guess = core.points.map((point) => minus(point, times(CENTRE, coreSteps)));
  let rim = core.arcs.flatMap((arc) => arc.slice(0, -1));
  for (let ring = 1; coreSteps + ring < side; ring++) {
    rim = addRing(rows, rim);
    const width = coreSteps + ring * ROOT3;
    guess.push(...bowedRim(coreSteps + ring).map((point) => times(minus(point, CENTRE), width)));
  }
  const points = relax(
    guess,
    rows.map((row) => [...row]),
    rim.length,
  );
  const arcs = splitRim(rim, [side - 1, side - 1, side - 1]);
  return numberedBoard({ name: `bent:${side}`, family: "bent", arcs, points }, rows);
}

/** Wraps the board in one more ring, and returns that ring. */
function addRing(rows: Set<number>[], rim: number[]): number[] {
  const steps = rim.length / 3;
  const ring = range(rim.length + 3).map((index) => rows.length + index);
  rows.push(...ring.map(() => new Set<number>()));
  ring.forEach((cell, index) => {
    const inside = index - Math.floor(index / (steps + 1));
    // A corner touches only the corner inside it. Every other cell touches two inner cells.
    const before = index % (steps + 1) ? inside - 1 : inside;
    for (const other of [ring[(index + 1) % ring.length], rim[inside % rim.length], rim[before]]) {
      rows[cell].add(other);
      rows[other].add(cell);
    }
  });
  return ring;
}

/** Returns points around a triangle whose sides curve outwards, with `steps` points to a side. */
export function bowedRim(steps: number): Point[] {
  return edgesOf(CORNERS).flatMap(([start, end]) => {
    const along = minus(end, start);
    const outward: Point = [along[1], -along[0]];
    return range(steps).map((step) => {
      const turn = (step / steps - 0.5) * BOW;
      const bulge = times(outward, Math.cos(turn) - Math.cos(BOW / 2));
      const offset = plus(times(along, Math.sin(turn)), bulge);
      return plus(between(start, end, 0.5), times(offset, 1 / (2 * Math.sin(BOW / 2))));
    });
  });
}

/**
 * Returns evenly spaced points for the cells. Each link acts as a spring of length 1, while the
 * last `rim` cells stay fixed. The result is scaled so that the shortest link has length 1.
 */
function relax(guess: Point[], rows: number[][], rim: number): Point[] {
  let points = guess;
  for (let round = 0; round < ROUNDS; round++) {
    points = points.map((point, cell, old) => {
      let [x, y] = point;
      for (const other of cell < old.length - rim ? rows[cell] : []) {
        const [dx, dy] = minus(old[other], point);
        const pull = 0.2 * (1 - 1 / Math.sqrt(dx * dx + dy * dy));
        x += pull * dx;
        y += pull * dy;
      }
      return [x, y];
    });
  }
  const lengths = rows.flatMap((row, cell) => row.map((to) => distance(points[cell], points[to])));
  const [scale, [origin]] = [1 / Math.min(...lengths), bounds(points)];
  return points.map((point) => times(minus(point, origin), scale));
}
