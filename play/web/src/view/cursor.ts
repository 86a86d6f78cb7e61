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
 * Returns the cell that an arrow key moves to. That is the neighbour in this direction that lies
 * nearest to the line through `from`, the cell where the run of presses began. Keeping to that line
 * stops Up from drifting sideways across hexagons.
 */
export function stepCursor(layout: Layout, cell: number, direction: Point, from: number): number {
  const { points, board } = layout;
  const ahead = board.neighbours[cell].filter((other) => {
    const link = minus(points[other], points[cell]);
    return dot(link, direction) > 0.3 * Math.hypot(...link);
  });
  // Shift the line slightly to one side, relative to the direction. That breaks ties so that the
  // opposite key retraces the same cells.
  const line = plus(points[from], times([direction[1], -direction[0]], 1e-6));
  const stray = (other: number): number => Math.abs(cross(direction, minus(points[other], line)));
  return ahead.sort((a, b) => stray(a) - stray(b)).at(0) ?? cell;
}
