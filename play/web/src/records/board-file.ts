/**
 * This module reads and writes board files, the JSON form of a Y board, which can also be embedded
 * in a record. See ytrain/boards/board_file.py.
 */

import { type Board, numberedBoard } from "../boards/board";
import type { Point } from "../boards/plane";
import { YtrainError } from "../errors";
import { checkedArcs } from "./disc";
import { plain, thousands } from "./text";

const VERSION = 1;
const MAX_CELLS = 1024;
const MAX_COORDINATE = 1e9;

type Fields = Partial<Record<string, unknown>>;

/** Returns a board as the text of a board file. */
export function boardText({ name, neighbours, arcs, points, outlines }: Board): string {
  return JSON.stringify({ version: VERSION, name, neighbours, sides: arcs, points, outlines });
}

/**
 * Parses and checks a board file. The page cannot compute where to draw the cells, so the file must
 * give their centres in "points". Files that ytrain writes always do.
 */
export function parseBoard(text: string): Board {
  const data = fieldsOf(text);
  if ((data.version ?? VERSION) !== VERSION) {
    const version = JSON.stringify(data.version).slice(0, 20);
    throw new YtrainError(`it has version ${version}, and this ytrain reads ${VERSION}`);
  }
  const count = lists(data, "neighbours").length;
  if (count < 3 || count > MAX_CELLS) {
    const range = `from 3 to ${thousands(MAX_CELLS)} cells`;
    throw new YtrainError(`a board has ${range}, not ${thousands(count)}`);
  }
  const neighbours = cellLists(lists(data, "neighbours"), count, "cell");
  const sides = cellLists(lists(data, "sides"), count, "side");
  if (sides.length !== 3) throw new YtrainError(`a Y board has 3 sides, not ${sides.length}`);
  const arcs = checkedArcs(neighbours, sides);
  const points = pointsOf(data.points, '"points"');
  const flat = points[0].some((first, axis) => points.every((point) => point[axis] === first));
  if (points.length !== count || flat) {
    throw new YtrainError(
      `"points" must give ${count} points, one for each cell, spread in x and y`,
    );
  }
  const outlines = data.outlines
    ? lists(data, "outlines").map((outline, cell) => pointsOf(outline, `outline ${cell}`))
    : undefined;
  if (outlines && outlines.length !== count) {
    throw new YtrainError(`"outlines" must give ${count} outlines, one for each cell`);
  }
  const name = (typeof data.name === "string" && plain(data.name).slice(0, 60)) || "file";
  return numberedBoard({ name, family: "file", arcs, points, outlines }, neighbours);
}

function fieldsOf(text: string): Fields {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    throw new YtrainError("it is not JSON");
  }
  if (typeof data !== "object" || data === null || Array.isArray(data)) {
    throw new YtrainError('it must be a JSON object with "neighbours" and "sides"');
  }
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key.toLowerCase(), value]));
}

function lists(data: Fields, key: string): unknown[][] {
  const value = data[key];
  if (value === undefined) throw new YtrainError(`"${key}" is missing`);
  if (Array.isArray(value) && value.every(Array.isArray)) return value as unknown[][];
  throw new YtrainError(`"${key}" must be a list of lists`);
}

function cellLists(rows: unknown[][], count: number, kind: string): number[][] {
  return rows.map((row, index) =>
    row.map((cell) => {
      if (typeof cell === "number" && Number.isInteger(cell) && cell >= 0 && cell < count) {
        return cell;
      }
      const shown = cell instanceof Object ? "a list" : JSON.stringify(cell).slice(0, 20);
      throw new YtrainError(
        `${kind} ${index} lists ${shown}, but cells are numbered from 0 to ${count - 1}`,
      );
    }),
  );
}

function pointsOf(value: unknown, what: string): Point[] {
  const isPoint = (point: unknown): point is Point =>
    Array.isArray(point) &&
    point.length === 2 &&
    point.every((n) => typeof n === "number" && Math.abs(n) <= MAX_COORDINATE);
  if (Array.isArray(value) && value.length >= 3 && value.every(isPoint)) return value;
  throw new YtrainError(`${what} must be a list of three or more [x, y] pairs of numbers`);
}
