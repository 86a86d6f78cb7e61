/** This module works with points and vectors. y grows downwards, so angles turn clockwise. */

export type Point = readonly [x: number, y: number];

export const ROOT3 = Math.sqrt(3);
/** The corners of a triangle of side 1 that points down, clockwise from the top left. */
export const CORNERS: readonly Point[] = [[0, 0], [1, 0], [0.5, ROOT3 / 2]]; // prettier-ignore
export const CENTRE: Point = [0.5, ROOT3 / 6];

export const plus = (a: Point, b: Point): Point => [a[0] + b[0], a[1] + b[1]];
export const minus = (a: Point, b: Point): Point => [a[0] - b[0], a[1] - b[1]];
export const times = (a: Point, factor: number): Point => [a[0] * factor, a[1] * factor];
export const dot = (a: Point, b: Point): number => a[0] * b[0] + a[1] * b[1];
export const cross = (a: Point, b: Point): number => a[0] * b[1] - a[1] * b[0];
export const distance = (a: Point, b: Point): number => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const angleOf = ([x, y]: Point): number => Math.atan2(y, x);
export const heading = (angle: number): Point => [Math.cos(angle), Math.sin(angle)];

export function rotated([x, y]: Point, angle: number): Point {
  const [cos, sin] = heading(angle);
  return [x * cos - y * sin, x * sin + y * cos];
}

/** Returns the point that lies `share` of the way from `a` to `b`. */
export function between(a: Point, b: Point, share: number): Point {
  return plus(a, times(minus(b, a), share));
}

export function mean(points: readonly Point[]): Point {
  return times(points.reduce(plus), 1 / points.length);
}

/** Returns the top left and bottom right corners of the points' bounding box. */
export function bounds(points: readonly Point[]): [Point, Point] {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return [
    [Math.min(...xs), Math.min(...ys)],
    [Math.max(...xs), Math.max(...ys)],
  ];
}

/** Returns a polygon's edges, each as its start and its end. */
export function edgesOf(polygon: readonly Point[]): [Point, Point][] {
  return polygon.map((start, index) => [start, polygon[(index + 1) % polygon.length]]);
}
