/** Games as address parameters: for settings, for shared links, and for keeping over a reload. */

import { makeBoard } from "../boards";
import { messageOf, YtrainError } from "../errors";
import { readRecord, writeSgf } from "../records";
import { BLACK, EMPTY, play, type Position, replay, startPosition, SWAP } from "../rules";
import { formatControl, parseControl } from "./clock";
import { current, type Game, gameOf, MAX_SKILL, type Player } from "./game";

export const PARAMETERS = ["board", "moves", "record", "pie", "clock", "black", "white", "skill", "black_skill", "white_skill"]; // prettier-ignore

const DEFAULT_BOARD = "bent:9";
const DEFAULT_SKILL = 3;

/** What the parameters leave out takes its default. A shared position waits for humans to move. */
export function readGame(parameters: URLSearchParams): Game {
  const shared = parameters.has("moves") || parameters.has("record");
  return gameOf(
    readPositions(parameters),
    [
      readPlayer(parameters, "black", "human"),
      readPlayer(parameters, "white", shared ? "human" : "ai"),
    ],
    parseControl(parameters.get("clock") ?? ""),
  );
}

export function gameParameters(game: Game): URLSearchParams {
  const parameters = positionParameters(game.positions[0], current(game));
  ["black", "white"].forEach((seat, colour) => {
    parameters.set(seat, game.players[colour].ai ? "ai" : "human");
    parameters.set(`${seat}_skill`, String(game.players[colour].skill));
  });
  parameters.set("clock", formatControl(game.control));
  return parameters;
}

/** A board's name and the moves; or a whole record, for a set-up or a board that has no name. */
export function positionParameters(
  start: Position,
  { board, moves, pie }: Position,
): URLSearchParams {
  if (board.family === "file" || start.toMove !== BLACK || start.stones.some((s) => s !== EMPTY)) {
    return new URLSearchParams({
      record: writeSgf({ start, moves, names: ["", ""], result: null }),
    });
  }
  const names = moves.map((move) => (move === SWAP ? "swap" : board.cellNames[move]));
  return new URLSearchParams({
    board: board.name,
    ...(!pie && { pie: "false" }),
    moves: names.join(),
  });
}

function readPositions(parameters: URLSearchParams): Position[] {
  const record = parameters.get("record");
  if (record !== null) {
    const { start, moves } = readRecord(record);
    return replay(start, moves);
  }
  const pie = choice(parameters, "pie", ["true", "false"], "true") === "true";
  const positions = [startPosition(makeBoard(parameters.get("board") ?? DEFAULT_BOARD), pie)];
  for (const name of parameters.get("moves")?.split(",").filter(Boolean) ?? []) {
    try {
      positions.push(play(positions[positions.length - 1], name));
    } catch (error) {
      throw new YtrainError(`move ${positions.length} is illegal: ${messageOf(error)}`);
    }
  }
  return positions;
}

function readPlayer(parameters: URLSearchParams, seat: string, usual: string): Player {
  const text = parameters.get(`${seat}_skill`) ?? parameters.get("skill");
  const skill = Number(text ?? DEFAULT_SKILL);
  if (!Number.isInteger(skill) || skill < 1 || skill > MAX_SKILL) {
    throw new YtrainError(`skill must be a whole number from 1 to ${MAX_SKILL}`);
  }
  return { ai: choice(parameters, seat, ["human", "ai"], usual) === "ai", skill };
}

function choice(
  parameters: URLSearchParams,
  key: string,
  options: string[],
  usual: string,
): string {
  const value = parameters.get(key)?.trim().toLowerCase() ?? usual;
  if (!options.includes(value)) throw new YtrainError(`${key} must be ${options.join(" or ")}`);
  return value;
}
