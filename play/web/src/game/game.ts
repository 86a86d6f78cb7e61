/**
 * This module describes a game as an immutable value: each change returns a new value. A game is a
 * record of what happened, so one that has ended is never changed. Playing on from any of its
 * positions makes another game.
 */

import {
  BLACK,
  canSwap,
  type Colour,
  COLOUR_NAMES,
  EMPTY,
  play,
  type Position,
  WHITE,
} from "../rules";
import type { Outcome } from "./outcome";
import type { TimeControl, Times } from "./clock";

/** These are the names of Ginny's levels, with skill 1 first. */
export const LEVEL_NAMES = ["Beginner", "Novice", "Casual", "Steady", "Skilled", "Strong", "Very strong", "Expert", "Master", "Strongest"]; // prettier-ignore
export const MAX_SKILL = LEVEL_NAMES.length;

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

/** An origin says where a game came from. An `analysis` is a position that was set up for study. */
export type Origin = "local" | "opened" | "online" | "analysis";

/** A seat holds what is needed to rejoin an online game: its id and the player's token. */
export interface OnlineSeat {
  readonly game: string;
  readonly token: string;
}

/** The note on an online game that ended with no winner. */
export const ABORTED = "Aborted";

/** A game is one line of play, with its players and clocks. */
export interface Game {
  readonly id: string;
  readonly origin: Origin;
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
  /** If this game continues another, the number of moves that it took over. */
  readonly inherited?: number;
  /** The player's seat in an online game, for as long as the server may have news of that game. */
  readonly seat?: OnlineSeat;
  /** A status such as ABORTED, for a game that has no result but is not simply unfinished. */
  readonly note?: string;
}

export function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
}

/** Returns a new game that has reached the last of these positions, with full clocks. */
export function gameOf(
  origin: Origin,
  positions: readonly Position[],
  players: Players,
  control: TimeControl | null,
): Game {
  return {
    id: newId(),
    origin,
    positions,
    players,
    ...fullClocks(positions, control),
    ending: null,
  };
}

export function fullClocks(
  positions: readonly Position[],
  control: TimeControl | null,
): Pick<Game, "control" | "times" | "left"> {
  const left: Times = control ? [60 * control.minutes, 60 * control.minutes] : [0, 0];
  return { control, times: positions.map(() => left), left };
}

export function current({ positions }: Game): Position {
  return positions[positions.length - 1];
}

export function outcomeOf(game: Game): Outcome | null {
  const { winner } = current(game);
  return winner === null ? game.ending : { winner, by: "connection" };
}

/** Returns whether this page may add moves to a game. Only its server adds to an online game. */
export function isPlayable(game: Game): boolean {
  return !outcomeOf(game) && (game.origin === "local" || game.origin === "opened");
}

export function isEmptyBoard({ stones, toMove }: Position): boolean {
  return toMove === BLACK && stones.every((stone) => stone === EMPTY);
}

/** Returns whether nothing has happened in a game yet, so that there is nothing to keep. */
export function isBlank(game: Game): boolean {
  const position = current(game);
  if (!isPlayable(game)) return false;
  return game.inherited === undefined
    ? isEmptyBoard(position)
    : position.moves.length <= game.inherited;
}

/** Returns the person's colour in a game between a person and Ginny, and otherwise null. */
export function personOf({ players: [black, white] }: Pick<Game, "players">): Colour | null {
  return black.ai === white.ai ? null : black.ai ? WHITE : BLACK;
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
  const inherited = game.inherited && Math.min(game.inherited, index);
  return { ...game, positions, times, left: times[index], ending: null, inherited };
}

/**
 * Returns the index of the position that Undo goes back to, or null if there is nothing to undo.
 *
 * After an ending such as a loss on time, that is the last position. Otherwise it is the position
 * before the last move by a human, or by Black if Ginny plays both sides.
 */
export function undoIndex(game: Game): number | null {
  const { positions, players, ending } = game;
  if (ending && current(game).winner === null) return positions.length - 1;
  const watching = players.every(({ ai }) => ai);
  const index = positions
    .slice(0, -1)
    .findLastIndex(({ toMove }) => (watching ? toMove === BLACK : !players[toMove].ai));
  return index >= 0 ? index : null;
}

export function playerName({ ai, skill, name }: Player): string {
  return ai ? `Ginny (${LEVEL_NAMES[skill - 1]})` : name || "Human";
}

/** Returns the players without any names that a record or an online game gave them. */
export function nameless(players: Players): Players {
  const [black, white] = players.map(({ ai, skill }) => ({ ai, skill }));
  return [black, white];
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
