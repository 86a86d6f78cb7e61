/** This module converts the page's games to game records, and back. */

import type { GameRecord } from "../records";
import type { Scene } from "../scene";
import { current, gameOf, HUMANS, outcomeOf, playerName, positionsOf } from "./game";
import { type GameTree, treeOf } from "./variations";

/**
 * Returns a record whose main line is `lines[rank]`, with the other lines as variations. Other
 * programs read only the main line.
 */
export function recordOfTree({ lines }: GameTree, rank: number): GameRecord {
  const line = lines[rank];
  return {
    start: line.positions[0],
    moves: current(line).moves,
    variations: lines.toSpliced(rank, 1).map((other) => current(other).moves),
    names: [playerName(line.players[0]), playerName(line.players[1])],
    result: outcomeOf(line),
  };
}

export function recordOfScene({ start, position, names, outcome }: Scene): GameRecord {
  return { start, moves: position.moves, names, result: outcome };
}

/**
 * Returns a record as a game tree. Both players are set to human, so that Ginny does not add moves
 * to someone else's game.
 */
export function treeOfRecord({
  start,
  moves,
  variations = [],
  names,
  result,
}: GameRecord): GameTree {
  const [black, white] = HUMANS.map((player, colour) => ({ ...player, name: names[colour] }));
  const [main, ...others] = [moves, ...variations].map((line) =>
    gameOf(positionsOf(start, line), [black, white], null),
  );
  return treeOf("opened", { ...main, ending: result }, ...others);
}
