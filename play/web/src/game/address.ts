/** This module reads and writes games as URL parameters, for settings, links and storage. */

import { makeBoard } from "../boards";
import { messageOf, YtrainError } from "../errors";
import { readRecord, writeSgf } from "../records";
import { BLACK, play, type Position, shortMoveName, startPosition, WHITE } from "../rules";
import type { Outcome } from "./outcome";
import { parseControl } from "./clock";
import {
  DEFAULT_SKILL,
  type Game,
  gameOf,
  isEmptyBoard,
  MAX_SKILL,
  type Player,
  positionsOf,
} from "./game";

export const SEAT_PARAMETERS = ["black", "white", "skill", "black_skill", "white_skill"];
export const PARAMETERS = ["board", "moves", "record", "winner", "by", "pie", "clock", ...SEAT_PARAMETERS]; // prettier-ignore

const DEFAULT_BOARD = "bent:9";
const SEATS = ["black", "white"] as const;
const ENDINGS = ["resignation", "time", "forfeit"] as const;

/** Returns a URL's parameters, which may follow either the ? or the #. */
export function parametersOf({ search, hash }: URL): URLSearchParams {
  return new URLSearchParams(`${search}&${hash.slice(1)}`);
}

/** Returns whether the parameters hold a position, and not only settings for a new game. */
export function isShared(parameters: URLSearchParams): boolean {
  return parameters.has("moves") || parameters.has("record");
}

/**
 * Returns the game that the parameters describe, with defaults for whatever they leave out. If they
 * hold a position, as a shared link does, both players default to humans, so that Ginny does not
 * move as soon as the link is opened.
 */
export function readGame(parameters: URLSearchParams): Game {
  const { start, moves, result } = readPlay(parameters);
  const game = gameOf(
    isShared(parameters) ? "opened" : "local",
    positionsOf(start, moves),
    [
      readPlayer(parameters, "black", "human"),
      readPlayer(parameters, "white", isShared(parameters) ? "human" : "ai"),
    ],
    parseControl(parameters.get("clock") ?? ""),
  );
  return { ...game, ending: readEnding(parameters) ?? result };
}

/**
 * Returns the parameters that describe a position. They are the board's name and the moves, or a
 * whole SGF record if the game starts from a set-up position or uses a board file.
 */
export function positionParameters(
  start: Position,
  { board, moves, pie, winner }: Position = start,
  outcome: Outcome | null = null,
): URLSearchParams {
  const names = moves.map((move) => shortMoveName(board, move));
  const parameters = new URLSearchParams(
    board.family === "file" || !isEmptyBoard(start)
      ? { record: writeSgf({ start, moves, names: ["", ""], result: null }) }
      : { board: board.name, ...(!pie && { pie: "false" }), moves: names.join() },
  );
  if (outcome && winner === null) {
    parameters.set("winner", SEATS[outcome.winner]);
    if (outcome.by && outcome.by !== "connection") parameters.set("by", outcome.by);
  }
  return parameters;
}

/** Returns the starting position from parameters that `positionParameters` wrote. */
export function readStart(parameters: string): Position {
  return readPlay(new URLSearchParams(parameters)).start;
}

function readPlay(parameters: URLSearchParams): {
  start: Position;
  moves: readonly number[];
  result: Outcome | null;
} {
  const record = parameters.get("record");
  if (record !== null) return readRecord(record);
  const pie = choice(parameters, "pie", ["true", "false"]) !== "false";
  const start = startPosition(makeBoard(parameters.get("board") ?? DEFAULT_BOARD), pie);
  let position = start;
  for (const name of parameters.get("moves")?.split(",").filter(Boolean) ?? []) {
    try {
      position = play(position, name);
    } catch (error) {
      throw new YtrainError(`move ${position.moves.length + 1} is illegal: ${messageOf(error)}`);
    }
  }
  return { start, moves: position.moves, result: null };
}

function readEnding(parameters: URLSearchParams): Outcome | null {
  const [winner, by] = [choice(parameters, "winner", SEATS), choice(parameters, "by", ENDINGS)];
  if (by && !winner) throw new YtrainError("by needs a winner");
  return winner && { winner: winner === "black" ? BLACK : WHITE, by };
}

function readPlayer(parameters: URLSearchParams, seat: string, usual: string): Player {
  const text = parameters.get(`${seat}_skill`) ?? parameters.get("skill");
  const skill = Number(text ?? DEFAULT_SKILL);
  if (!Number.isInteger(skill) || skill < 1 || skill > MAX_SKILL) {
    throw new YtrainError(`skill must be a whole number from 1 to ${MAX_SKILL}`);
  }
  return { ai: (choice(parameters, seat, ["human", "ai"]) ?? usual) === "ai", skill };
}

function choice<Option extends string>(
  parameters: URLSearchParams,
  key: string,
  options: readonly Option[],
): Option | null {
  const value = parameters.get(key)?.trim().toLowerCase();
  if (value === undefined) return null;
  const option = options.find((each) => each === value);
  if (!option) throw new YtrainError(`${key} must be ${options.join(" or ")}`);
  return option;
}
