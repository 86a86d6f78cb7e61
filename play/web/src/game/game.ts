/** This module describes a local game as an immutable value: each change returns a new game. */

import { BLACK, canSwap, type Colour, COLOUR_NAMES, play, type Position } from "../rules";
import type { Outcome } from "./outcome";
import type { TimeControl, Times } from "./clock";

export const MAX_SKILL = 10;

export interface Player {
  readonly ai: boolean;
  /** Ginny's skill level. A human's seat keeps it too, in case the seat goes back to Ginny. */
  readonly skill: number;
  /** The player's name, if an opened record or an online game gave one. */
  readonly name?: string;
}
export type Players = readonly [Player, Player];

export const DEFAULT_SKILL = 3;
export const HUMANS: Players = [
  { ai: false, skill: DEFAULT_SKILL },
  { ai: false, skill: DEFAULT_SKILL },
];

/** A game is one line of play, with its players and clocks. `GameTree` adds variations. */
export interface Game {
  /** Every position, from the start to the latest. */
  readonly positions: readonly Position[];
  readonly players: Players;
  readonly control: TimeControl | null;
  /** The clocks as they stood when each position arose, so that undo can restore them. */
  readonly times: readonly Times[];
  /** Each player's remaining time. */
  readonly left: Times;
  /** The result, if the game ended other than by a connection on the board. */
  readonly ending: Outcome | null;
}

export function gameOf(
  positions: readonly Position[],
  players: Players,
  control: TimeControl | null,
): Game {
  const left: Times = control ? [60 * control.minutes, 60 * control.minutes] : [0, 0];
  return { positions, players, control, times: positions.map(() => left), left, ending: null };
}

export function current({ positions }: Game): Position {
  return positions[positions.length - 1];
}

export function outcomeOf(game: Game): Outcome | null {
  const { winner } = current(game);
  return winner === null ? game.ending : { winner, by: "connection" };
}

/**
 * Returns the colour whose clock runs, if any. No clock runs before the first stone, or while White
 * decides whether to swap.
 */
export function onTheClock(game: Game): Colour | null {
  const position = current(game);
  const free = position.moves.length === 0 || canSwap(position);
  return game.control && !free && !outcomeOf(game) ? position.toMove : null;
}

const nextPositions = new WeakMap<Position, Map<number, Position>>();

/**
 * Returns the position after a move, as `play` does, but returns the same object every time.
 * Ginny's results are cached by position object, so this lets variations share them.
 */
export function after(position: Position, move: number): Position {
  const known = nextPositions.get(position) ?? new Map<number, Position>();
  const next = known.get(move) ?? play(position, move);
  nextPositions.set(position, known.set(move, next));
  return next;
}

export function positionsOf(start: Position, moves: readonly number[]): Position[] {
  const positions = [start];
  for (const move of moves) positions.push(after(positions[positions.length - 1], move));
  return positions;
}

/** Returns the game after a move, with the increment added if the mover's clock was running. */
export function withMove(game: Game, move: number): Game {
  const charged = onTheClock(game);
  const left =
    charged === null ? game.left : added(game.left, charged, game.control?.increment ?? 0);
  const positions = [...game.positions, after(current(game), move)];
  return { ...game, positions, times: [...game.times, left], left };
}

/** Returns both clocks' times after adding `seconds` to one of them. No time goes below zero. */
export function added([black, white]: Times, colour: Colour, seconds: number): Times {
  return colour === BLACK
    ? [Math.max(0, black + seconds), white]
    : [black, Math.max(0, white + seconds)];
}

/** Returns the game as it stood when `positions[index]` arose, clocks included. */
export function rewound(game: Game, index: number): Game {
  const [positions, times] = [game.positions.slice(0, index + 1), game.times.slice(0, index + 1)];
  return { ...game, positions, times, left: times[index], ending: null };
}

/**
 * Returns the index of the position that Undo goes back to, or null if there is nothing to undo.
 *
 * That is the position before the last move by a human, or by Black if Ginny plays both sides. If
 * there is no such move, Undo can still take back an ending such as a loss on time.
 */
export function undoIndex(game: Game): number | null {
  const { positions, players, ending } = game;
  const watching = players.every(({ ai }) => ai);
  const index = positions
    .slice(0, -1)
    .findLastIndex(({ toMove }) => (watching ? toMove === BLACK : !players[toMove].ai));
  return index >= 0 ? index : ending && positions.length - 1;
}

export function playerName({ ai, skill, name }: Player): string {
  return ai ? `Ginny, skill ${skill}` : name || "Human";
}

const ENDINGS = {
  connection: "",
  time: " on time",
  resignation: " by resignation",
  forfeit: " by forfeit",
};

export function outcomeText({ winner, by }: Outcome): string {
  return `${COLOUR_NAMES[winner]} wins${ENDINGS[by ?? "connection"]}`;
}
