/** This module works out which board an SGF game was played on, and how it names the cells. */

import { makeBoard } from "../boards";
import { type Board, cellNamed, range } from "../boards/board";
import { gridName } from "../boards/grids";
import { YtrainError } from "../errors";
import { parseBoard } from "./board-file";
import { checkSameBoard, NeedsBoard } from "./record";
import { withContext } from "./text";

/**
 * This is the version of ytrain's own SGF properties. YV holds the version, YB a board's name, and
 * YD a board file.
 */
export const VERSION = "1";

/** This record holds the first value of each SGF property in a line of play. */
export type Root = Partial<Record<string, string>>;

/** This pairs a board with the scheme by which a record names its cells. */
export interface Cells {
  readonly board: Board;
  readonly naming: "plain" | "hexgui-y";
}

/** Returns the cell that an SGF value names, such as "c3" or "cc". */
export function oneCell({ board, naming }: Cells, text: string): number {
  let name = text.trim().toLowerCase();
  if (board.shape && /^[a-zA-Z]{2}$/.test(text.trim())) {
    // The letters give the column and then the row. SGF uses a to z for the first 26 columns or
    // rows, and A to Z for the next 26.
    const letters = Math.max(...board.shape) > 26 ? text.trim() : name;
    const [x, y] = [0, 1].map((at) => letters.charCodeAt(at)).map((n) => n - (n > 96 ? 97 : 39));
    name = gridName(x, y);
  }
  const place = naming === "hexgui-y" && gridPlace(name);
  if (!place) return cellNamed(board, name.slice(0, 40));
  const [x, y] = place;
  if (x > y || y >= board.arcs[0].length) {
    throw new YtrainError(`HexGui's ${board.name} has no cell '${name}'`);
  }
  return cellNamed(board, gridName(x, y - x));
}

/** Returns the cells of one set-up value, which may be a rectangle such as a1:c2. */
export function manyCells(cells: Cells, text: string): number[] {
  const { board, naming } = cells;
  const colon = text.indexOf(":");
  if (colon < 0) return text.trim() ? [oneCell(cells, text)] : [];
  const [first, last] = [text.slice(0, colon), text.slice(colon + 1)].map((end) =>
    gridPlace(board.cellNames[oneCell(cells, end)]),
  );
  if (naming === "hexgui-y" || !first || !last) {
    throw new YtrainError(`${board.name} has no rectangle '${text.slice(0, 40)}'`);
  }
  const [xs, ys] = first.map((end, axis) =>
    range(Math.abs(end - last[axis]) + 1).map((step) => Math.min(end, last[axis]) + step),
  );
  return ys.flatMap((y) => xs.map((x) => cellNamed(board, gridName(x, y))));
}

function gridPlace(name: string): [x: number, y: number] | null {
  const match = /^([a-z]?)([a-z])([1-9]\d?)$/.exec(name);
  if (!match) return null;
  const high = match[1] ? match[1].charCodeAt(0) - 96 : 0;
  return [26 * high + match[2].charCodeAt(0) - 97, Number(match[3]) - 1];
}

/**
 * Returns a game's board and the scheme by which the record names its cells. `given` is a board
 * that the caller supplies in case the record does not identify one. It must agree with whatever
 * the record does say about the board.
 */
export function cellsOfGame(root: Root, given: Board | undefined): Cells {
  const game = root.GM?.toLowerCase() ?? "";
  if (game === "1" && given?.family !== "hex") {
    // KataGo's Hex forks mark their games as Go.
    throw new NeedsBoard("GM[1] is Go", `hex:${(root.SZ ?? "11").slice(0, 9).replace(":", "x")}`);
  }
  if (!["", "1", "11", "hex", "y"].includes(game)) {
    throw new YtrainError(`GM[${game.slice(0, 20)}] is neither Hex, GM[11], nor Y, GM[y]`);
  }
  if (root.YV !== undefined && root.YV !== VERSION) {
    throw new YtrainError(`YV[${root.YV.slice(0, 20)}] is a newer version than this ytrain reads`);
  }
  const own = ownBoard(root);
  if (own) {
    checkSameBoard(own, given);
    return { board: own, naming: "plain" };
  }
  if (given && !given.shape) return { board: given, naming: "plain" };

  const hexguiY = given?.family === "triangle" && game !== "y";
  const size = root.SZ?.replace(/\s/g, "") ?? "";
  if (size && !/^\d{1,9}(:\d{1,9})?$/.test(size)) {
    throw new YtrainError(`SZ[${size.slice(0, 20)}] is not a board size`);
  }
  const sides = (size || "11").split(":");
  const name = game === "y" || hexguiY ? `triangle:${sides[0]}` : `hex:${sides.join("x")}`;
  const board = given && !size ? given : makeBoard(name);
  checkSameBoard(board, given);
  if (hexguiY && (game === "11" || /^hexgui/i.test(root.AP ?? ""))) {
    return { board, naming: "hexgui-y" };
  }
  return { board, naming: "plain" };
}

function ownBoard({ YB: name, YD: file }: Root): Board | null {
  if (file !== undefined) return withContext("bad board in the record", () => parseBoard(file));
  if (name === undefined) return null;
  if (/^mudcrack:-?\d+$/i.test(name)) {
    throw new YtrainError("the record's Mudcrack board has no seed");
  }
  return makeBoard(name);
}
