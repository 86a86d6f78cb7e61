/**
 * This module builds the boards of regular hexagons, which are the triangle and Hex. Cells are
 * numbered row by row.
 */

import { type Board, range, ySides } from "./board";
import { heading, plus, type Point, ROOT3, times } from "./plane";

const STEPS = [[0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1]]; // prettier-ignore
const HEXAGON = range(6).map((turn) => times(heading(((turn - 1.5) * Math.PI) / 3), 1 / ROOT3));

/** Returns a name such as "c3": letters for x, with `aa` after `z`, and a number for y. */
export function gridName(x: number, y: number): string {
  const first = x < 26 ? "" : String.fromCharCode(96 + Math.floor(x / 26));
  return `${first}${String.fromCharCode(97 + (x % 26))}${y + 1}`;
}

export function triangle(side: number): Board {
  const places = range(side).flatMap((y) => range(side - y).map((x): Point => [x, y]));
  const arcs = [
    cellsWhere(places, ([, y]) => y === 0),
    cellsWhere(places, ([x, y]) => x + y === side - 1),
    cellsWhere(places, ([x]) => x === 0).reverse(),
  ];
  return {
    name: `triangle:${side}`,
    family: "triangle",
    sides: ySides(places.length, arcs),
    shape: [side, side],
    arcs,
    ...grid(places),
  };
}

/**
 * Returns a Hex board on which the rules of Y apply. One of a player's edges counts as one of Y's
 * three sides, and the opposite edge as the other two, so joining both edges joins all three sides.
 */
export function hexBoard(columns: number, rows: number): Board {
  const places = range(rows).flatMap((y) => range(columns).map((x): Point => [x, y]));
  const edges = (axis: number, size: number): Uint8Array =>
    Uint8Array.from(places, (at) => (at[axis] === 0 ? 1 : 0) | (at[axis] === size - 1 ? 6 : 0));
  return {
    name: columns === rows ? `hex:${columns}` : `hex:${columns}x${rows}`,
    family: "hex",
    sides: [edges(1, rows), edges(0, columns)],
    shape: [columns, rows],
    arcs: [
      cellsWhere(places, ([, y]) => y === 0),
      cellsWhere(places, ([x]) => x === columns - 1),
      cellsWhere(places, ([, y]) => y === rows - 1).reverse(),
      cellsWhere(places, ([x]) => x === 0).reverse(),
    ],
    ...grid(places),
  };
}

function cellsWhere(places: Point[], holds: (place: Point) => boolean): number[] {
  return range(places.length).filter((cell) => holds(places[cell]));
}

function grid(places: Point[]): Pick<Board, "neighbours" | "points" | "cellNames" | "outlines"> {
  const cells = new Map(places.map(([x, y], cell) => [`${x},${y}`, cell]));
  const points = places.map(([x, y]): Point => [x + y / 2, (y * ROOT3) / 2]);
  return {
    neighbours: places.map(([x, y]) =>
      STEPS.flatMap(([dx, dy]) => cells.get(`${x + dx},${y + dy}`) ?? []),
    ),
    points,
    cellNames: places.map(([x, y]) => gridName(x, y)),
    outlines: points.map((point) => HEXAGON.map((corner) => plus(point, corner))),
  };
}
