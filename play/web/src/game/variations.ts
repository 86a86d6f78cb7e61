/**
 * This module describes variations, which are lines of play that are studied beside a game. A
 * variation has no players, clocks or result, and is no part of the game's record.
 */

import type { Position } from "../rules";
import {
  current,
  fullClocks,
  type Game,
  gameOf,
  nameless,
  type Players,
  positionsOf,
} from "./game";

/** A line holds every move from a game's start. */
export type Line = readonly number[];

/** Returns the number of moves that two lines share before they part. */
export function sharedLength(one: Line, other: Line): number {
  const index = one.findIndex((move, at) => move !== other[at]);
  return index < 0 ? one.length : index;
}

export function startsWith(line: Line, beginning: Line): boolean {
  return sharedLength(beginning, line) === beginning.length;
}

export function isSameLine(one: Line, other: Line): boolean {
  return one.length === other.length && startsWith(one, other);
}

/** Returns the variations with `line` among them. It replaces a variation that it extends. */
export function withVariation(variations: readonly Line[], line: Line): readonly Line[] {
  if (variations.some((each) => startsWith(each, line))) return variations;
  const extended = variations.findIndex((each) => startsWith(line, each));
  return extended < 0 ? [...variations, line] : variations.with(extended, line);
}

export function withoutVariation(variations: readonly Line[], line: Line): readonly Line[] {
  return variations.filter((each) => !isSameLine(each, line));
}

/** Returns what a game would have been if it had followed this line. The result is for display. */
export function alongLine(game: Game, line: Line): Game {
  if (isSameLine(current(game).moves, line)) return game;
  const positions = positionsOf(game.positions[0], line);
  return { ...game, positions, ...fullClocks(positions, null), ending: null, note: undefined };
}

/**
 * Returns a new game that starts at a position of `game`, or of one of its variations. The clocks
 * stand as they did at the last move that the two games share.
 */
export function continuation(
  game: Game,
  position: Position,
  players: Players = game.players,
): Game {
  const positions = positionsOf(game.positions[0], position.moves);
  // The page does not know the clocks at each move of an online game.
  const control = game.origin === "online" ? null : game.control;
  const shared = sharedLength(position.moves, current(game).moves);
  const times = positions.map((_, index) => game.times[Math.min(index, shared)]);
  const fresh = gameOf("local", positions, nameless(players), control);
  return { ...fresh, times, left: times[shared], inherited: position.moves.length };
}
