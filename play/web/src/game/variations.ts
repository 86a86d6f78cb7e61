/** This module describes a game and its variations as an immutable value. */

import { BLACK, EMPTY, type Position } from "../rules";
import { current, type Game, outcomeOf } from "./game";

export type Origin = "local" | "opened" | "online" | "analysis";

/** A seat holds what is needed to rejoin an online game: its id and the player's token. */
export interface OnlineSeat {
  readonly game: string;
  readonly token: string;
}

export interface GameTree {
  readonly id: string;
  readonly origin: Origin;
  /**
   * The main line, then its variations. Where lines agree, they share the same `Position` objects.
   */
  readonly lines: readonly Game[];
  /** The index of the line that is on the board. */
  readonly active: number;
  /** The player's seat, if this is an online game that is not over. */
  readonly seat?: OnlineSeat;
  /**
   * A status such as "Aborted", which the list of saved games shows when the game has no result but
   * "Unfinished" would be misleading.
   */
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

/** Returns whether a game has nothing worth saving. An online game is never blank. */
export function isBlank({ lines, origin }: GameTree): boolean {
  return origin !== "online" && lines.every((line) => !line.ending && isEmptyBoard(current(line)));
}

/** Returns the tree with `line` in place of its active line. */
export function withLine(tree: GameTree, line: Game): GameTree {
  return { ...tree, lines: tree.lines.with(tree.active, line) };
}

/** Returns the tree with `line` added as a variation and made active. */
export function branched(tree: GameTree, line: Game): GameTree {
  return switched({ ...tree, lines: [...tree.lines, line] }, tree.lines.length);
}

/**
 * Returns the tree with another line active. The variation that was active before is dropped if it
 * adds nothing. That is the case if it has no `ending`, and another line holds all its moves and
 * has Ginny playing the same colours.
 */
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

/**
 * Returns whether the active line must be preserved, so that Undo starts a variation instead of
 * shortening it. That holds for a finished line, and for the main line of an opened or online game.
 */
export function isOnRecord({ origin, lines, active }: GameTree): boolean {
  const given = active === 0 && (origin === "opened" || origin === "online");
  return given || outcomeOf(lines[active]) !== null;
}

/** Returns the number of the first move that `lines[rank]` shares with no earlier line. */
export function forkOf({ lines }: GameTree, rank: number): number {
  const shared = lines[rank].positions.findLastIndex((position, index) =>
    lines.slice(0, rank).some(({ positions }) => positions[index] === position),
  );
  return shared + 1;
}
