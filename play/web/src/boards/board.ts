/** This module defines the geometry that all boards share. It mirrors ytrain/boards/board.py. */

import { YtrainError } from "../errors";
import type { Point } from "./plane";

export type Family = "triangle" | "bent" | "mudcrack" | "hex" | "file";
/** An arc lists the cells along one side of a board, in order. */
export type Arcs = readonly (readonly number[])[];

export const ALL_SIDES = 0b111;

/** A board is a graph of cells. It is plain data, so that it can be posted to a worker. */
export interface Board {
  /** The name from which `makeBoard` makes this board again, such as "mudcrack:120:7". */
  readonly name: string;
  readonly family: Family;
  /** Each cell's neighbours, in rising order. */
  readonly neighbours: readonly (readonly number[])[];
  /**
   * For each colour, three bits per cell that say which sides it lies on. A corner lies on two
   * sides.
   */
  readonly sides: readonly [Uint8Array, Uint8Array];
  /** Each cell's centre, used only for drawing. y grows downwards. */
  readonly points: readonly Point[];
  readonly cellNames: readonly string[];
  /** The numbers of columns and rows, on boards whose cells have grid names such as "c3". */
  readonly shape?: readonly [columns: number, rows: number];
  /**
   * Each side's cells, clockwise from the top left. Hex has four sides, of which the first and
   * third are Black's.
   */
  readonly arcs: Arcs;
  /** Each cell's polygon, on boards where stones stand in cells and not on intersections. */
  readonly outlines?: readonly (readonly Point[])[];
}

/** Returns the index of the cell with this name, in upper or lower case. */
export function cellNamed(board: Board, name: string): number {
  const cell = board.cellNames.indexOf(name.trim().toLowerCase());
  if (cell < 0) throw new YtrainError(`${board.name} has no cell '${name}'`);
  return cell;
}

/**
 * Returns the cell where Black's first stone stands after a swap, in which White takes that stone
 * over under the pie rule. Hex reflects the stone in the diagonal, so an oblong Hex board has no
 * swap and gives null.
 */
export function swapped(board: Board, cell: number): number | null {
  if (board.family !== "hex" || !board.shape) return cell;
  const [columns, rows] = board.shape;
  return columns === rows ? (cell % columns) * columns + Math.floor(cell / columns) : null;
}

/** Returns the side bits for Y, in which both colours have the same three sides. */
export function ySides(numCells: number, arcs: Arcs): Board["sides"] {
  const bits = new Uint8Array(numCells);
  arcs.forEach((arc, side) => {
    for (const cell of arc) bits[cell] |= 1 << side;
  });
  return [bits, bits];
}

/** Cuts a cycle of cells into arcs with these numbers of steps. Arcs share their end cells. */
export function splitRim(rim: readonly number[], lengths: readonly number[]): Arcs {
  const closed = [...rim, rim[0]];
  let start = 0;
  return lengths.map((length) => closed.slice(start, (start += length) + 1));
}

/** Returns a Y board whose cells are named by their index. */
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
