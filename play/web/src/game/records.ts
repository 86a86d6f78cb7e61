/** This module converts the page's games to game records, and back. */

import type { GameRecord } from "../records";
import type { Scene } from "../scene";
import {
  current,
  type Game,
  gameOf,
  HUMANS,
  outcomeOf,
  type Player,
  playerName,
  positionsOf,
} from "./game";
import type { Line } from "./variations";

export function recordOfGame(game: Game, variations: readonly Line[]): GameRecord {
  // Other programs know Ginny's levels by their numbers.
  const nameOf = (player: Player): string =>
    player.ai ? `Ginny, skill ${player.skill}` : playerName(player);
  return {
    start: game.positions[0],
    moves: current(game).moves,
    variations,
    names: [nameOf(game.players[0]), nameOf(game.players[1])],
    result: outcomeOf(game),
  };
}

export function recordOfScene({ start, position, names, outcome }: Scene): GameRecord {
  return { start, moves: position.moves, names, result: outcome };
}

/**
 * Returns a record's main line as a game. Both players are set to human, so that Ginny does not add
 * moves to someone else's game.
 */
export function gameOfRecord({ start, moves, names, result }: GameRecord): Game {
  const [black, white] = HUMANS.map((player, colour) => ({ ...player, name: names[colour] }));
  return { ...gameOf("opened", positionsOf(start, moves), [black, white], null), ending: result };
}
