/**
 * This module defines the terms, which are the settings for the next game. Only the player's own
 * choices change them; opening a record or a saved game does not.
 */

import { makeBoard } from "../boards";
import type { Board } from "../boards/board";
import { startPosition } from "../rules";
import type { TimeControl } from "./clock";
import { type Game, gameOf, nameless, type Players } from "./game";

export interface Terms {
  /**
   * The board to play on. If it is a Mudcrack board, which is generated at random from a seed, only
   * its size is used, since each game gets a new seed.
   */
  readonly board: Board;
  readonly pie: boolean;
  readonly players: Players;
  readonly control: TimeControl | null;
}

export function termsOf({ positions, players, control }: Game): Terms {
  const [{ board, pie }] = positions;
  return { board, pie, players: nameless(players), control };
}

/** Returns the board's name without a Mudcrack seed. */
export function sizeName(board: Board): string {
  return board.family === "mudcrack" ? `mudcrack:${board.points.length}` : board.name;
}

/**
 * Returns the board for a new game. A Mudcrack board is generated again from a new seed at every
 * call, so that games do not repeat it.
 */
export function freshBoard({ board }: Terms): Board {
  return board.family === "mudcrack" ? makeBoard(sizeName(board)) : board;
}

export function newGame(terms: Terms): Game {
  return gameOf(
    "local",
    [startPosition(freshBoard(terms), terms.pie)],
    terms.players,
    terms.control,
  );
}
