/**
 * This module opens text from a file or the paste box: a record, a collection of records, a link, a
 * board file or a file of all games.
 */

import { makeBoard } from "../boards";
import type { Board } from "../boards/board";
import { triangle } from "../boards/grids";
import { messageOf, YtrainError } from "../errors";
import { isShared, parametersOf, readGame } from "../game/address";
import { current, type Game } from "../game/game";
import { gameOfRecord } from "../game/records";
import { type GameRecord, NeedsBoard, readRecord, type StoredGame, storedGames } from "../records";
import { parseBoard } from "../records/board-file";
import { counted, withContext } from "../records/text";
import { isBackup, readBackup } from "../storage/backup";
import { type Entry, entryOf } from "../storage/saved-game";
import type { Table } from "../table";
import { notify } from "../view/notice";
import type { OnlineTab } from "./online-tab";

/**
 * The most games that are kept from one collection. Many more would fill the storage that the
 * player's own games need.
 */
const MAX_GAMES = 200;

interface Reading {
  readonly record: GameRecord;
  /**
   * Whether the record claims to be a game of Go. Versions of the Go program KataGo that were
   * adapted to Hex write such records.
   */
  readonly saysGo: boolean;
}

export function openText(table: Table, online: OnlineTab, text: string): void {
  if (isBackup(text)) void keepAll(table, readBackup(text));
  else if (text.trimStart().startsWith("{")) openBoard(table, text);
  else if (!openOwnLink(table, online, text.trim())) openGames(table, text);
}

function openBoard(table: Table, json: string): void {
  if (/"neighbours"/i.test(json) && !/"points"/i.test(json)) {
    throw new YtrainError(
      "this board has no coordinates; ytrain board board=FILE out=drawn.json adds them",
    );
  }
  table.newGame({ board: parseBoard(json) });
}

/**
 * Opens a link from any copy of this page, and returns whether the text was one. The link is only
 * parsed, never fetched.
 */
function openOwnLink(table: Table, online: OnlineTab, text: string): boolean {
  if (!/^(https?:\/\/|[#?])\S+$/i.test(text) || !URL.canParse(text, location.href)) return false;
  const parameters = parametersOf(new URL(text, location.href));
  const game = parameters.get("game");
  if (isShared(parameters) || parameters.has("board")) {
    table.open({ ...readGame(parameters), origin: "opened" });
  } else if (game !== null) online.join(game);
  else return false;
  return true;
}

/** Opens the first game that can be read. */
function openGames(table: Table, text: string): void {
  const readings: (Reading | YtrainError)[] = [];
  const { board } = table.scene.start;
  for (const game of storedGames(text, board)) {
    if (readings.push(read(game, board)) > MAX_GAMES) break;
  }
  const index = readings.findIndex((reading) => !(reading instanceof YtrainError));
  const first = readings[Math.max(0, index)];
  if (first instanceof YtrainError) throw first;
  const run = (): void => {
    const game = openRecord(table, first.record);
    if (readings.length > 1) offerTheRest(table, readings, index, game);
    else offerAsY(table, text, game);
  };
  if (!first.saysGo) run();
  else notify("This record says that it is a game of Go.", { label: "Open as Hex", run });
}

function openRecord(table: Table, record: GameRecord): Game {
  const game = gameOfRecord(record);
  table.open(game, record.variations);
  if (record.merged) notify(mergedText(record));
  return game;
}

/** Returns a sentence about the moves that cannot be stepped through, or "" if there are none. */
function mergedText({ merged }: GameRecord): string {
  if (!merged) return "";
  const cause = "The record sets up stones or plays on after a win";
  return `${cause}, so the game starts from the position after ${counted(merged, "move")}.`;
}

/**
 * Returns a game's record, or the error that prevents reading it. A bare list of moves is played on
 * the `present` board.
 */
function read(game: StoredGame, present: Board): Reading | YtrainError {
  try {
    try {
      return { record: game(), saysGo: false };
    } catch (error) {
      if (!(error instanceof NeedsBoard)) throw error;
      const board = error.likely ? makeBoard(error.likely) : present;
      const record = withContext(`${error.message}, and on ${board.name}`, () => game(board));
      return { record, saysGo: error.likely !== null };
    }
  } catch (error) {
    if (error instanceof YtrainError) return error;
    throw error;
  }
}

/** Offers to keep a whole collection, of which the reading at index `opened` is open as `game`. */
function offerTheRest(
  table: Table,
  readings: (Reading | YtrainError)[],
  opened: number,
  game: Game,
): void {
  const more = readings.length > MAX_GAMES;
  const run = (): void => {
    const entries = readings.slice(0, MAX_GAMES).map((reading, index) => {
      if (reading instanceof YtrainError) return reading;
      const { record } = reading;
      return entryOf(index === opened ? game : gameOfRecord(record), record.variations);
    });
    void keepAll(table, entries);
  };
  const reading = readings[opened];
  const merged = reading instanceof YtrainError ? "" : mergedText(reading.record);
  const count = more ? `over ${MAX_GAMES}` : readings.length;
  notify(`This is game ${opened + 1} of ${count}. ${merged}`.trim(), {
    label: more ? `Keep the first ${MAX_GAMES}` : "Keep them all",
    run,
  });
}

/** Adds games to My games, and reports how many were new and how many could not be read. */
async function keepAll(table: Table, games: readonly (Entry | YtrainError)[]): Promise<void> {
  const entries = games.filter((game): game is Entry => !(game instanceof YtrainError));
  const faults = games.flatMap((game, index) =>
    game instanceof YtrainError ? [`game ${index + 1}: ${game.message}`] : [],
  );
  const left = faults.length ? ` Left out: ${faults.length}, the first being ${faults[0]}` : "";
  try {
    const added = await table.library.addAll(entries);
    const known = added < entries.length ? ` It already had ${entries.length - added}.` : "";
    notify(`My games has gained ${counted(added, "game")}.${known}${left}`);
  } catch (error) {
    notify(`The games were not kept: ${messageOf(error)}`);
  }
}

/**
 * Offers to reopen a Hex record as Y, if it comes from HexGui and all its stones fit the triangle.
 * The program HexGui labels its records as Hex even when the game was Y.
 */
function offerAsY(table: Table, text: string, game: Game): void {
  const { positions } = game;
  const { family, shape } = positions[0].board;
  if (family !== "hex" || !shape || positions.length < 2 || !/AP\s*\[\s*hexgui/i.test(text)) return;
  let asY: GameRecord;
  try {
    asY = readRecord(text, triangle(shape[0]));
  } catch {
    return;
  }
  const run = (): void => {
    const untouched = table.game.id === game.id && current(table.game) === current(game);
    openRecord(table, asY);
    if (untouched) table.library.remove(game.id);
  };
  notify("HexGui marks its games of Y as Hex.", { label: "Open as Y", run });
}
