/** This module moves the keyboard's cursor on a board of any shape. */

import type { Board } from "../boards/board";
import { cross, distance, dot, mean, minus, plus, type Point, times } from "../boards/plane";
import type { Layout } from "./layout";

export const ARROWS: Partial<Record<string, Point>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function centralCell({ points }: Board): number {
  const centre = mean(points);
  const distances = points.map((point) => distance(point, centre));
  return distances.indexOf(Math.min(...distances));
}

/**
 * Returns the cell that an arrow key moves to. `from` is the cell where the run of presses of this
 * key began. Of the neighbours that lie ahead, the one chosen is nearest to the straight line from
 * `from` in the key's direction. Keeping to that line stops Up from drifting sideways across
 * hexagons.
 */
export function stepCursor(layout: Layout, cell: number, direction: Point, from: number): number {
  const { points, board } = layout;
  const ahead = board.neighbours[cell].filter((other) => {
    const link = minus(points[other], points[cell]);
    return dot(link, direction) > 0.3 * Math.hypot(...link);
  });
  // Two neighbours may be equally near the line, so shift it slightly to one side. The shift
  // reverses with the direction, which makes the opposite key retrace the same cells.
  const line = plus(points[from], times([direction[1], -direction[0]], 1e-6));
  const stray = (other: number): number => Math.abs(cross(direction, minus(points[other], line)));
  return ahead.sort((a, b) => stray(a) - stray(b)).at(0) ?? cell;
}
