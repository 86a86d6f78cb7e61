/** A game with its variations, as a value. */

import { BLACK, EMPTY, type Position } from "../rules";
import { current, type Game, outcomeOf } from "./game";

export type Origin = "local" | "opened" | "online" | "analysis";

/** What it takes to sit down at an online game again. */
export interface OnlineSeat {
  readonly game: string;
  readonly token: string;
}

export interface GameTree {
  readonly id: string;
  readonly origin: Origin;
  /** The main line, then its variations. Where they agree they hold the very same positions. */
  readonly lines: readonly Game[];
  /** Which of them is on the board. */
  readonly active: number;
  /** Of an online game that is not over. */
  readonly seat?: OnlineSeat;
  /** Where neither a result nor "unfinished" would be true, as in "Aborted". */
  readonly note?: string;
}

export function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
}

export function treeOf(origin: Origin, ...lines: Game[]): GameTree {
  return { id: newId(), origin, lines, active: 0 };
}

export function isEmptyBoard({ stones, toMove }: Position): boolean {
  return toMove === BLACK && stones.every((stone) => stone === EMPTY);
}

/** Whether there is nothing in it to keep. */
export function isBlank({ lines, origin }: GameTree): boolean {
  return origin !== "online" && lines.every((line) => !line.ending && isEmptyBoard(current(line)));
}

export function withLine(tree: GameTree, line: Game): GameTree {
  return { ...tree, lines: tree.lines.with(tree.active, line) };
}

/** Adds a variation, and turns to it. */
export function branched(tree: GameTree, line: Game): GameTree {
  return switched({ ...tree, lines: [...tree.lines, line] }, tree.lines.length);
}

/** Turns to another line. A variation that is left goes, if another with its players repeats it. */
export function switched(tree: GameTree, active: number): GameTree {
  const left = tree.lines[tree.active];
  const repeats = (other: Game): boolean =>
    other !== left &&
    other.positions.includes(current(left)) &&
    other.players.every(({ ai }, colour) => ai === left.players[colour].ai);
  if (!tree.active || active === tree.active || left.ending || !tree.lines.some(repeats)) {
    return { ...tree, active };
  }
  const lines = tree.lines.toSpliced(tree.active, 1);
  return { ...tree, lines, active: lines.indexOf(tree.lines[active]) };
}

/** Whether the line on the board is a matter of record, which a take-back must not shorten. */
export function isOnRecord({ origin, lines, active }: GameTree): boolean {
  const given = active === 0 && (origin === "opened" || origin === "online");
  return given || outcomeOf(lines[active]) !== null;
}

/** The number of the first move that a variation shares with no line before it. */
export function forkOf({ lines }: GameTree, rank: number): number {
  const shared = lines[rank].positions.findLastIndex((position, index) =>
    lines.slice(0, rank).some(({ positions }) => positions[index] === position),
  );
  return shared + 1;
}
