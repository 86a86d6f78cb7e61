/** This module converts a game to JSON data, and back. */

import { boardTitle } from "../boards/titles";
import { YtrainError } from "../errors";
import { positionParameters, readStart } from "../game/address";
import type { Times } from "../game/clock";
import {
  ABORTED,
  current,
  type Game,
  gameOf,
  MAX_SKILL,
  outcomeOf,
  positionsOf,
} from "../game/game";
import type { Outcome } from "../game/outcome";
import type { Line } from "../game/variations";
import type { Position } from "../rules";

export const VERSION = 3;

const ORIGINS = ["local", "opened", "online", "analysis"];
const ENDINGS = ["connection", "time", "resignation", "forfeit", null];

export interface SavedGame extends Omit<Game, "positions" | "times" | "left" | "ending"> {
  readonly version: number;
  /** The board's title. It is stored, as the outcome is, so that a list need replay no game. */
  readonly title: string;
  /** The starting position, as URL parameters. */
  readonly start: string;
  readonly moves: Line;
  readonly outcome: Outcome | null;
  /**
   * Both players' remaining times at each position, followed by their remaining times now. The list
   * is empty if the game has no clock.
   */
  readonly times: readonly Times[];
}

/** An entry is a game as the library keeps it. */
export interface Entry extends SavedGame {
  /** The time at which the game's moves or result last changed, as `Date.now()`. */
  readonly played: number;
  readonly variations: readonly Line[];
  /** The id of the tab that runs the game, or null if none does. */
  readonly runner: string | null;
}

export function savedOf(game: Game): SavedGame {
  const { id, origin, positions, players, control, inherited, seat, note } = game;
  const milliseconds = ([black, white]: Times): Times => [+black.toFixed(3), +white.toFixed(3)];
  return {
    ...{ version: VERSION, id, origin, players, control, inherited, seat, note },
    title: boardTitle(positions[0].board),
    start: String(positionParameters(positions[0])),
    moves: current(game).moves,
    outcome: outcomeOf(game),
    times: control ? [...game.times, game.left].map(milliseconds) : [],
  };
}

export function entryOf(game: Game, variations: readonly Line[] = []): Entry {
  return { ...savedOf(game), played: Date.now(), variations, runner: null };
}

/**
 * Replays a saved game, and throws if it breaks the rules. If the caller has the game's `start`
 * already, passing it lets the new value share its positions, and Ginny's results for them.
 */
export function restored(saved: SavedGame, start: Position = readStart(saved.start)): Game {
  const { id, origin, moves, players, control, outcome, times, inherited, seat, note } = saved;
  checkSeating(saved);
  const played = gameOf(origin, positionsOf(start, moves), players, control);
  const ending = current(played).winner === null ? outcome : null;
  const game = { ...played, id, ending, inherited, seat, note };
  const won = outcomeOf(game);
  if (ending?.by === "connection" || won?.winner !== outcome?.winner) {
    throw new YtrainError("its result does not follow from its moves");
  }
  if (!control) return game;
  if (times.length !== moves.length + 2 || !times.flat().every(Number.isFinite)) {
    throw new YtrainError("its clocks cannot be read");
  }
  return { ...game, times: times.slice(0, -1), left: times[times.length - 1] };
}

export function hasEnded({ outcome, note }: SavedGame): boolean {
  return outcome !== null || note === ABORTED;
}

/** Returns whether a value has the shape of an entry. Its moves are not replayed. */
export function isEntry(value: unknown): value is Entry {
  try {
    const entry = value as Entry;
    const { id, title, start, note = "", origin, moves, variations, outcome, players } = entry;
    checkSeating(entry);
    const texts = [id, title, start, note, ...players.map(({ name = "" }) => name)];
    return (
      entry.version === VERSION &&
      texts.every((text) => typeof text === "string") &&
      ORIGINS.includes(origin) &&
      [moves, ...variations].every((line) => line.every(Number.isInteger)) &&
      (outcome === null || ([0, 1].includes(outcome.winner) && ENDINGS.includes(outcome.by))) &&
      Number.isFinite(entry.played)
    );
  } catch {
    return false;
  }
}

/** Throws unless the players' skill levels and the time control are valid. */
export function checkSeating({ players, control }: Pick<Game, "players" | "control">): void {
  const skills = [players[0].skill, players[1].skill];
  const skilled = skills.every((each) => Number.isInteger(each) && each >= 1 && each <= MAX_SKILL);
  if (!skilled || (control && !(control.minutes > 0 && control.increment >= 0))) {
    throw new YtrainError("its players or its clock cannot be read");
  }
}
