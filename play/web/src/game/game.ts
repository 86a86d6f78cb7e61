/** A local game as a value. Each function returns the game after one change. */

import { BLACK, canSwap, type Colour, COLOUR_NAMES, play, type Position } from "../rules";
import type { Outcome } from "./outcome";
import type { TimeControl, Times } from "./clock";

export const MAX_SKILL = 10;

export interface Player {
  readonly ai: boolean;
  /** Kept for a human too, so that it is there when the seat goes back to Ginny. */
  readonly skill: number;
  /** From a record that was opened. */
  readonly name?: string;
}
export type Players = readonly [Player, Player];

export const DEFAULT_SKILL = 3;
export const HUMANS: Players = [
  { ai: false, skill: DEFAULT_SKILL },
  { ai: false, skill: DEFAULT_SKILL },
];

/** One line of play. */
export interface Game {
  /** From the start to now. */
  readonly positions: readonly Position[];
  readonly players: Players;
  readonly control: TimeControl | null;
  /** The clocks as each position arose, for undo. */
  readonly times: readonly Times[];
  readonly left: Times;
  /** Set when the game ended off the board. */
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

/** Whose time is charged: nobody's before the first stone, or while White weighs the swap. */
export function onTheClock(game: Game): Colour | null {
  const position = current(game);
  const free = position.moves.length === 0 || canSwap(position);
  return game.control && !free && !outcomeOf(game) ? position.toMove : null;
}

const sequels = new WeakMap<Position, Map<number, Position>>();

/** As `play`, but always the same object, so that variations share what Ginny has found out. */
export function after(position: Position, move: number): Position {
  const known = sequels.get(position) ?? new Map<number, Position>();
  const next = known.get(move) ?? play(position, move);
  sequels.set(position, known.set(move, next));
  return next;
}

export function positionsOf(start: Position, moves: readonly number[]): Position[] {
  const positions = [start];
  for (const move of moves) positions.push(after(positions[positions.length - 1], move));
  return positions;
}

export function withMove(game: Game, move: number): Game {
  const charged = onTheClock(game);
  const left =
    charged === null ? game.left : added(game.left, charged, game.control?.increment ?? 0);
  const positions = [...game.positions, after(current(game), move)];
  return { ...game, positions, times: [...game.times, left], left };
}

export function added([black, white]: Times, colour: Colour, seconds: number): Times {
  return colour === BLACK
    ? [Math.max(0, black + seconds), white]
    : [black, Math.max(0, white + seconds)];
}

/** The game as it stood when `positions[index]` arose, clocks included. */
export function rewound(game: Game, index: number): Game {
  const [positions, times] = [game.positions.slice(0, index + 1), game.times.slice(0, index + 1)];
  return { ...game, positions, times, left: times[index], ending: null };
}

/** The index before a human's last move, or Black's if there is no human; null if there is none. */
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
