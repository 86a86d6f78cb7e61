/** The geometry that every family of board shares; mirrors ytrain/boards/board.py. */

import { YtrainError } from "../errors";

export type Family = "triangle" | "bent" | "mudcrack" | "hex" | "file";
export type Point = readonly [x: number, y: number];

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
export function ySides(numCells: number, arcs: readonly (readonly number[])[]): Board["sides"] {
  const bits = new Uint8Array(numCells);
  arcs.forEach((arc, side) => {
    for (const cell of arc) bits[cell] |= 1 << side;
  });
  return [bits, bits];
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}
