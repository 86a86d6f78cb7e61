/** What the next game will be. Only the player's own choices change it, never a game that is opened. */

import { makeBoard } from "../boards";
import type { Board } from "../boards/board";
import { startPosition } from "../rules";
import type { TimeControl } from "./clock";
import { type Game, gameOf, type Players } from "./game";

export interface Terms {
  /** Of a Mudcrack board, only the size counts. */
  readonly board: Board;
  readonly pie: boolean;
  readonly players: Players;
  readonly control: TimeControl | null;
}

export function termsOf({ positions, players, control }: Game): Terms {
  const [{ board, pie }] = positions;
  return { board, pie, players: nameless(players), control };
}

export function nameless(players: Players): Players {
  const [black, white] = players.map(({ ai, skill }) => ({ ai, skill }));
  return [black, white];
}

/** The board's name without a Mudcrack seed. */
export function sizeName(board: Board): string {
  return board.family === "mudcrack" ? `mudcrack:${board.points.length}` : board.name;
}

/** Every game gets its board here, so none repeats a Mudcrack. */
export function freshBoard({ board }: Terms): Board {
  return board.family === "mudcrack" ? makeBoard(sizeName(board)) : board;
}

export function newGame(terms: Terms): Game {
  return gameOf([startPosition(freshBoard(terms), terms.pie)], terms.players, terms.control);
}
