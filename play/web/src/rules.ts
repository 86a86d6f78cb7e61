/**
 * This module implements the rules of Y: a player wins with a group that touches all three sides.
 * The board records which sides each cell touches as three bits, separately for each colour. A Hex
 * board sets those bits so that a group has all three only if it joins its player's two edges,
 * which lets the same code play Hex.
 */

import { ALL_SIDES, type Board, cellNamed, range, swapped } from "./boards/board";
import { YtrainError } from "./errors";

export type Colour = 0 | 1;
export const BLACK = 0;
export const WHITE = 1;
export const EMPTY = 2;
export const COLOURS = [BLACK, WHITE] as const;
export const COLOUR_NAMES = ["Black", "White"] as const;
/** The move by which White takes Black's first stone. */
export const SWAP = -1;
/**
 * These two moves place no stone, and occur only in opened records. After a pass the opponent
 * moves. After SWAP_SIDES the players have exchanged colours, so the same colour is still to move.
 */
export const [PASS, SWAP_SIDES] = [-2, -3];

const MOVE_NAMES = new Map([
  [SWAP, "swap-pieces"],
  [PASS, "pass"],
  [SWAP_SIDES, "swap-sides"],
]);

/**
 * A position is one moment in a game, held as plain data. `play` returns a new position and leaves
 * the old one unchanged, so earlier positions can be kept for undo.
 */
export interface Position {
  readonly board: Board;
  /** BLACK, WHITE or EMPTY for each cell. */
  readonly stones: Int8Array;
  readonly toMove: Colour;
  readonly winner: Colour | null;
  /** The moves since the empty board or the set-up position, each a cell or a move such as SWAP. */
  readonly moves: readonly number[];
  /** Whether the game is played under the pie rule. */
  readonly pie: boolean;
}

export function opponent(colour: Colour): Colour {
  return colour === BLACK ? WHITE : BLACK;
}

export function startPosition(board: Board, pie = false): Position {
  const stones = new Int8Array(board.points.length).fill(EMPTY);
  return { board, stones, toMove: BLACK, winner: null, moves: [], pie };
}

/** Returns a position that holds these stones, whose cells are given by index or by name. */
export function setupPosition(
  board: Board,
  black: readonly (number | string)[],
  white: readonly (number | string)[],
  toMove: Colour = BLACK,
): Position {
  const position = { ...startPosition(board), toMove };
  for (const cell of black) position.stones[emptyCell(position, cell)] = BLACK;
  for (const cell of white) position.stones[emptyCell(position, cell)] = WHITE;
  const winner = COLOURS.find((colour) => winningGroup(position, colour).length > 0) ?? null;
  return { ...position, winner };
}

/** Returns whether White may take Black's first stone in this position, under the pie rule. */
export function canSwap({ board, moves, pie, winner }: Position): boolean {
  const opened = moves.length === 1 && placesStone(moves[0]);
  return pie && opened && winner === null && swapped(board, moves[0]) !== null;
}

export function placesStone(move: number): boolean {
  return move !== PASS && move !== SWAP_SIDES;
}

/** Returns whether the next move is a first stone that White will be allowed to take. */
export function opensUnderPieRule(position: Position): boolean {
  return position.pie && !position.moves.length && canSwap(play(position, 0));
}

/** Returns the cells that may be played. The swap is not among them: see `canSwap`. */
export function legalCells(position: Position): number[] {
  return position.winner === null ? cellsOf(position, EMPTY) : [];
}

export function cellsOf({ stones }: Position, content: Colour | typeof EMPTY): number[] {
  return range(stones.length).filter((cell) => stones[cell] === content);
}

/**
 * Returns the position after a move, which is given by its number or its name. Throws if the move
 * is illegal.
 */
export function play(position: Position, move: number | string): Position {
  const { board, moves, toMove: mover, winner } = position;
  if (winner !== null) throw new YtrainError(`the game is over: ${COLOUR_NAMES[winner]} has won`);
  const special = typeof move === "number" ? move : specialMoveNamed(move);
  if (special !== undefined && !placesStone(special)) {
    const toMove = special === PASS ? opponent(mover) : mover;
    return { ...position, toMove, moves: [...moves, special] };
  }
  const stones = position.stones.slice();
  if (special === SWAP) {
    const cell = canSwap(position) ? swapped(board, moves[0]) : null;
    if (cell === null) {
      throw new YtrainError(
        "the swap is allowed only as White's first move under the pie rule," +
          " and not on oblong Hex boards",
      );
    }
    stones[moves[0]] = EMPTY;
    stones[cell] = WHITE;
    return { ...position, stones, toMove: BLACK, moves: [...moves, SWAP] };
  }
  const cell = emptyCell(position, move);
  stones[cell] = mover;
  const next = { ...position, stones, toMove: opponent(mover), moves: [...moves, cell] };
  return touchesAllSides(board, groupOf(next, cell), mover) ? { ...next, winner: mover } : next;
}

/** Returns every position of a game, from `start` to the one after the last move. */
export function replay(start: Position, moves: readonly (number | string)[]): Position[] {
  const positions = [start];
  for (const move of moves) positions.push(play(positions[positions.length - 1], move));
  return positions;
}

export function moveName(board: Board, move: number): string {
  return MOVE_NAMES.get(move) ?? board.cellNames[move];
}

/** Returns a move's name for a link or a list of moves, where SWAP is plain "swap". */
export function shortMoveName(board: Board, move: number): string {
  return move === SWAP ? "swap" : moveName(board, move);
}

function specialMoveNamed(name: string): number | undefined {
  const wanted = name.toLowerCase();
  return wanted === "swap" ? SWAP : [...MOVE_NAMES].find(([, each]) => each === wanted)?.[0];
}

/** Returns the group that touches all three of `colour`'s sides, or an empty list. */
export function winningGroup(position: Position, colour: Colour): number[] {
  const { board } = position;
  const starts = new Set(cellsOf(position, colour).filter((cell) => board.sides[colour][cell] & 1));
  for (const start of starts) {
    const group = groupOf(position, start);
    if (touchesAllSides(board, group, colour)) return group.sort((a, b) => a - b);
    for (const cell of group) starts.delete(cell);
  }
  return [];
}

function groupOf({ board, stones }: Position, start: number): number[] {
  const group = new Set([start]);
  for (const cell of group) {
    for (const next of board.neighbours[cell]) if (stones[next] === stones[start]) group.add(next);
  }
  return [...group];
}

function touchesAllSides(board: Board, group: number[], colour: Colour): boolean {
  return group.reduce((bits, cell) => bits | board.sides[colour][cell], 0) === ALL_SIDES;
}

function emptyCell({ board, stones }: Position, move: number | string): number {
  const cell = typeof move === "string" ? cellNamed(board, move) : move;
  if (!(cell in stones)) throw new YtrainError(`${board.name} has no cell ${cell}`);
  if (stones[cell] !== EMPTY) throw new YtrainError(`cell ${board.cellNames[cell]} is taken`);
  return cell;
}
