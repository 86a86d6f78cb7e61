/** This module converts a game and its variations to JSON data, and back. */

import { boardTitle } from "../boards/titles";
import { YtrainError } from "../errors";
import { positionParameters, readGame, readStart } from "../game/address";
import type { Times } from "../game/clock";
import { current, type Game, gameOf, MAX_SKILL, outcomeOf, positionsOf } from "../game/game";
import { type GameTree, treeOf } from "../game/variations";
import type { Position } from "../rules";
import type { Outcome } from "../game/outcome";

export const VERSION = 2;

export interface SavedLine extends Pick<Game, "players" | "control"> {
  readonly moves: readonly number[];
  /**
   * The line's result. It is stored, as the game's title is, so that games can be listed without
   * being replayed.
   */
  readonly outcome: Outcome | null;
  /**
   * Both players' remaining times at each position of the line, followed by their remaining times
   * now. The list is empty if the game has no clock.
   */
  readonly times: readonly Times[];
}

export interface SavedGame extends Omit<GameTree, "lines"> {
  readonly version: number;
  readonly title: string;
  /** The starting position, as URL parameters. */
  readonly start: string;
  readonly lines: readonly SavedLine[];
}

/** Version 1 of the format stored only the game on the board, with these fields. */
export interface FirstVersion extends Pick<Game, "times" | "left" | "ending"> {
  readonly parameters: string;
  readonly names: readonly (string | null)[];
}

export function savedOf(tree: GameTree): SavedGame {
  const [start] = tree.lines[0].positions;
  const milliseconds = ([black, white]: Times): Times => [+black.toFixed(3), +white.toFixed(3)];
  const lines = tree.lines.map((line) => ({
    moves: current(line).moves,
    players: line.players,
    control: line.control,
    outcome: outcomeOf(line),
    times: line.control ? [...line.times, line.left].map(milliseconds) : [],
  }));
  const title = boardTitle(start.board);
  return { ...tree, version: VERSION, title, start: String(positionParameters(start)), lines };
}

export function restored(saved: SavedGame): GameTree {
  const { id, origin, active, seat, note } = saved;
  const start = readStart(saved.start);
  const lines = saved.lines.map((line) => restoredLine(start, line));
  if (!(active in lines)) throw new YtrainError("its line on show is missing");
  return { id, origin, lines, active, seat, note };
}

export function fromFirstVersion({
  parameters,
  names,
  times,
  left,
  ending,
}: FirstVersion): GameTree {
  const settings = new URLSearchParams(parameters);
  // Version 1 may hold a time control of less than 0.01 minutes, which `readGame` would refuse.
  // Such a game is restored without a clock.
  if (parseFloat(settings.get("clock") ?? "") < 0.01) settings.delete("clock");
  const { positions, players, control } = readGame(settings);
  const [black, white] = players.map((player, at) => ({ ...player, name: names[at] ?? undefined }));
  const line = restoredLine(positions[0], {
    moves: positions[positions.length - 1].moves,
    players: [black, white],
    control,
    outcome: ending,
    times: [...times, left],
  });
  return treeOf(names.some(Boolean) ? "opened" : "local", line);
}

/** Throws unless the players' skill levels and the time control are valid. */
export function checkSeating({ players, control }: Pick<Game, "players" | "control">): void {
  const skills = [players[0].skill, players[1].skill];
  const skilled = skills.every((each) => Number.isInteger(each) && each >= 1 && each <= MAX_SKILL);
  if (!skilled || (control && !(control.minutes > 0 && control.increment >= 0))) {
    throw new YtrainError("its players or its clock cannot be read");
  }
}

function restoredLine(start: Position, line: SavedLine): Game {
  const { moves, players, control, outcome, times } = line;
  checkSeating(line);
  const game = gameOf(positionsOf(start, moves), players, control);
  const ending = current(game).winner === null ? outcome : null;
  if (!control) return { ...game, ending };
  if (times.length !== moves.length + 2 || !times.flat().every(Number.isFinite)) {
    throw new YtrainError("its clocks cannot be read");
  }
  return { ...game, times: times.slice(0, -1), left: times[times.length - 1], ending };
}
