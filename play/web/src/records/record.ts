/**
 * This module builds a game from the steps in a record, which may break the rules.
 *
 * A move out of turn is read as a pass by the opponent, followed by that move. A record may also
 * add and remove stones, and play on after a win. After such a step, the builder takes the
 * resulting position as the game's start, so that the moves which it keeps can be replayed by the
 * rules.
 */

import { type Board, swapped } from "../boards/board";
import { YtrainError } from "../errors";
import {
  BLACK,
  canSwap,
  cellsOf,
  type Colour,
  COLOUR_NAMES,
  EMPTY,
  opponent,
  PASS,
  play,
  type Position,
  setupPosition,
  startPosition,
  SWAP,
  SWAP_SIDES,
  WHITE,
} from "../rules";
import { plain, thousands, withContext } from "./text";

export type Ending = "connection" | "time" | "resignation" | "forfeit";
/** A change is one edit in setting up a position: a cell, and its new content. */
export type Change = readonly [cell: number, content: Colour | typeof EMPTY];

export interface GameRecord {
  readonly start: Position;
  readonly moves: readonly number[];
  /** The other lines of play, each with all its moves from the start. */
  readonly variations?: readonly (readonly number[])[];
  /** The number of the record's earlier moves that show only as stones in `start`. */
  readonly merged?: number;
  readonly names: readonly [black: string, white: string];
  /** The result, if there is one. `by` is null if the record names only the winner. */
  readonly result: { readonly winner: Colour; readonly by: Ending | null } | null;
}

const MAX_STEPS = 2_500; // the most moves and set-ups in a main line

/**
 * This error means that a record can be read only if it is given a board. `likely` names the board
 * that the record hints at, if any.
 */
export class NeedsBoard extends YtrainError {
  constructor(
    message: string,
    readonly likely: string | null,
  ) {
    super(message);
  }
}

/**
 * Throws if the caller gave a board whose neighbours or sides differ from those of `own`, the board
 * that the record describes.
 */
export function checkSameBoard(own: Board, given: Board | undefined): void {
  const game = ({ neighbours, sides }: Board): string => JSON.stringify([neighbours, sides]);
  if (given && game(given) !== game(own)) {
    throw new YtrainError(`the game was played on ${own.name}, not on ${given.name}`);
  }
}

/** This class builds a `GameRecord`, one step at a time. */
export class RecordBuilder {
  position: Position;
  private start: Position;
  private played = 0;
  private steps = 0;
  private merged = 0;
  private result: GameRecord["result"] = null;

  constructor(board: Board, pie: boolean) {
    this.start = this.position = startPosition(board, pie);
  }

  /** Runs `action`, and adds the move's number and text to any `YtrainError` that it throws. */
  namingMove(colour: Colour, text: string, action: () => void): void {
    const move = `${COLOUR_NAMES[colour].toLowerCase()} ${plain(text.slice(0, 20))}`;
    withContext(`move ${this.played + 1} (${move}) is illegal`, action);
  }

  setUp(changes: readonly Change[], toMove: Colour = this.position.toMove): void {
    const before = this.position;
    const stones = before.stones.slice();
    for (const [cell, content] of changes) stones[cell] = content;
    if (toMove !== before.toMove || stones.some((stone, cell) => stone !== before.stones[cell])) {
      this.countStep();
      this.restart({ ...before, stones, toMove });
    }
  }

  place(colour: Colour, cell: number): void {
    this.move(colour);
    const wonBefore = this.position.winner !== null;
    this.position = play({ ...this.position, winner: null }, cell);
    if (wonBefore) this.restart(this.position);
  }

  /** Plays the swap in which `colour` replaces the first stone with one of its own. */
  swapPieces(colour: Colour): void {
    const cell = swapped(this.position.board, this.stoneToSwap(colour));
    if (cell === null) throw new YtrainError("pieces cannot be swapped on an oblong board");
    this.move(colour);
    if (canSwap(this.position)) {
      this.position = play(this.position, SWAP);
    } else {
      const stones = this.position.stones.map((_, at) => (at === cell ? colour : EMPTY));
      this.restart({ ...this.position, stones, toMove: opponent(colour) });
    }
  }

  /** Plays the swap in which the players exchange colours, and the first stone stays as it is. */
  swapSides(colour: Colour): void {
    this.stoneToSwap(colour);
    this.move(colour);
    this.position = play(this.position, SWAP_SIDES);
  }

  skip(colour: Colour): void {
    this.move(colour);
    if (this.position.winner === null) this.position = play(this.position, PASS);
    else this.restart({ ...this.position, toMove: opponent(colour) });
  }

  /** Notes a result. The first result noted is kept, but a win on the board overrides it. */
  end(winner: Colour, by: Ending | null): void {
    this.result ??= { winner, by };
  }

  record(black = "", white = ""): GameRecord {
    const { moves, winner } = this.position;
    const result = winner === null ? this.result : { winner, by: "connection" as const };
    return { start: this.start, moves, merged: this.merged, names: [black, white], result };
  }

  /** Counts a move, and makes it `colour`'s turn if it was not. */
  private move(colour: Colour): void {
    this.countStep();
    this.played += 1;
    const { toMove, moves, winner } = this.position;
    if (colour === toMove) return;
    if (moves.length && winner === null) this.position = play(this.position, PASS);
    else this.restart({ ...this.position, toMove: colour });
  }

  /** Restarts the game from a position with the same stones and player to move as `like`. */
  private restart(like: Position): void {
    const [black, white] = [cellsOf(like, BLACK), cellsOf(like, WHITE)];
    this.merged += like.moves.length;
    this.start = this.position = setupPosition(like.board, black, white, like.toMove);
  }

  private stoneToSwap(colour: Colour): number {
    const theirs = cellsOf(this.position, opponent(colour));
    if (this.played > 1 || theirs.length !== 1 || cellsOf(this.position, colour).length > 0) {
      throw new YtrainError("a swap can only answer the first stone");
    }
    return theirs[0];
  }

  private countStep(): void {
    if (++this.steps > MAX_STEPS) {
      const limit = thousands(MAX_STEPS);
      throw new YtrainError(`the main line is over the limit of ${limit} moves and set-ups`);
    }
  }
}
