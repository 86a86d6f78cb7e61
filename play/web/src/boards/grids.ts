/** Boards of regular hexagons: the triangle and Hex. Cells are numbered row by row. */

import { type Board, type Point, range, ySides } from "./board";

const STEPS = [[0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1]]; // prettier-ignore
const HEXAGON = range(6).map((corner): Point => {
  const angle = (corner * Math.PI) / 3;
  return [Math.sin(angle) / Math.sqrt(3), -Math.cos(angle) / Math.sqrt(3)];
});

/** A letter for x, with `aa` after `z`, and a number for y. */
export function gridName(x: number, y: number): string {
  const first = x < 26 ? "" : String.fromCharCode(96 + Math.floor(x / 26));
  return `${first}${String.fromCharCode(97 + (x % 26))}${y + 1}`;
}

export function triangle(side: number): Board {
  const places = range(side).flatMap((y) => range(side - y).map((x): Point => [x, y]));
  const where = (on: (x: number, y: number) => boolean): number[] =>
    range(places.length).filter((cell) => on(...places[cell]));
  const arcs = [
    where((_, y) => y === 0),
    where((x, y) => x + y === side - 1),
    where((x) => x === 0),
  ];
  const sides = ySides(places.length, arcs);
  return {
    name: `triangle:${side}`,
    family: "triangle",
    sides,
    shape: [side, side],
    ...grid(places),
  };
}

/** Hex as Y: one of a player's edges has one side bit, and the opposite edge the other two. */
export function hexBoard(columns: number, rows: number): Board {
  const places = range(rows).flatMap((y) => range(columns).map((x): Point => [x, y]));
  const edges = (axis: number, size: number): Uint8Array =>
    Uint8Array.from(places, (at) => (at[axis] === 0 ? 1 : 0) | (at[axis] === size - 1 ? 6 : 0));
  return {
    name: columns === rows ? `hex:${columns}` : `hex:${columns}x${rows}`,
    family: "hex",
    sides: [edges(1, rows), edges(0, columns)],
    shape: [columns, rows],
    ...grid(places),
  };
}

function grid(places: Point[]): Pick<Board, "neighbours" | "points" | "cellNames" | "outlines"> {
  const cells = new Map(places.map(([x, y], cell) => [`${x},${y}`, cell]));
  const points = places.map(([x, y]): Point => [x + y / 2, (y * Math.sqrt(3)) / 2]);
  return {
    neighbours: places.map(([x, y]) =>
      STEPS.flatMap(([dx, dy]) => cells.get(`${x + dx},${y + dy}`) ?? []),
    ),
    points,
    cellNames: places.map(([x, y]) => gridName(x, y)),
    outlines: points.map(([x, y]) => HEXAGON.map(([dx, dy]): Point => [x + dx, y + dy])),
  };
}
