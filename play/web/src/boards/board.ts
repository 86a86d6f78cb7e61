/** The geometry that every family of board shares; mirrors ytrain/boards/board.py. */

import { YtrainError } from "../errors";
import type { Point } from "./plane";

export type Family = "triangle" | "bent" | "mudcrack" | "hex" | "file";
export type Arcs = readonly (readonly number[])[];

export const ALL_SIDES = 0b111;

/** Plain data, so it can be posted to a worker. */
export interface Board {
  /** What `makeBoard` takes to make it again, as in "mudcrack:120:7". */
  readonly name: string;
  readonly family: Family;
  /** Each cell's neighbours, in rising order. */
  readonly neighbours: readonly (readonly number[])[];
  /** For each colour, three bits a cell; a corner has two set. */
  readonly sides: readonly [Uint8Array, Uint8Array];
  /** For drawing only; y grows downwards. */
  readonly points: readonly Point[];
  readonly cellNames: readonly string[];
  /** Columns and rows, where cells have grid names. */
  readonly shape?: readonly [columns: number, rows: number];
  /** Each side's cells, clockwise from the top left. Hex has four: Black's are the first and third. */
  readonly arcs: Arcs;
  /** Each cell's polygon, where stones stand in cells and not on intersections. */
  readonly outlines?: readonly (readonly Point[])[];
}

/** The index of the cell with this name, in either case. */
export function cellNamed(board: Board, name: string): number {
  const cell = board.cellNames.indexOf(name.trim().toLowerCase());
  if (cell < 0) throw new YtrainError(`${board.name} has no cell '${name}'`);
  return cell;
}

/** Where Black's first stone stands once White has taken it; null on oblong Hex. */
export function swapped(board: Board, cell: number): number | null {
  if (board.family !== "hex" || !board.shape) return cell;
  const [columns, rows] = board.shape;
  return columns === rows ? (cell % columns) * columns + Math.floor(cell / columns) : null;
}

/** Side bits for Y, where both colours have the same three sides. */
export function ySides(numCells: number, arcs: Arcs): Board["sides"] {
  const bits = new Uint8Array(numCells);
  arcs.forEach((arc, side) => {
    for (const cell of arc) bits[cell] |= 1 << side;
  });
  return [bits, bits];
}

/** A cycle of cells, cut into arcs that are so many steps long. */
export function splitRim(rim: readonly number[], lengths: readonly number[]): Arcs {
  const closed = [...rim, rim[0]];
  let start = 0;
  return lengths.map((length) => closed.slice(start, (start += length) + 1));
}

/** A Y board whose cells are named by their index. */
export function numberedBoard(
  parts: Pick<Board, "name" | "family" | "arcs" | "points" | "outlines">,
  neighbours: readonly Iterable<number>[],
): Board {
  return {
    ...parts,
    neighbours: neighbours.map((row) => [...row].sort((a, b) => a - b)),
    sides: ySides(neighbours.length, parts.arcs),
    cellNames: range(neighbours.length).map(String),
  };
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}
