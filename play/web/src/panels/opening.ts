/**
 * This module opens text from a file or the paste box: a record, a collection of records, a link or
 * a board file.
 */

import { makeBoard } from "../boards";
import type { Board } from "../boards/board";
import { triangle } from "../boards/grids";
import { YtrainError } from "../errors";
import { isShared, parametersOf, readGame } from "../game/address";
import { treeOfRecord } from "../game/records";
import { type GameTree, treeOf } from "../game/variations";
import { type GameRecord, NeedsBoard, readRecord, type StoredGame, storedGames } from "../records";
import { parseBoard } from "../records/board-file";
import { withContext } from "../records/text";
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
  if (text.trimStart().startsWith("{")) openBoard(table, text);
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
    table.open(treeOf("opened", readGame(parameters)));
  } else if (game !== null) online.join(game);
  else return false;
  return true;
}

/** Opens the first game that can be read. */
function openGames(table: Table, text: string): void {
  const readings: (Reading | YtrainError)[] = [];
  for (const game of storedGames(text)) {
    if (readings.push(read(game, table.scene.start.board)) > MAX_GAMES) break;
  }
  const index = readings.findIndex((reading) => !(reading instanceof YtrainError));
  const first = readings[Math.max(0, index)];
  if (first instanceof YtrainError) throw first;
  const run = (): void => {
    const tree = treeOfRecord(first.record);
    table.open(tree);
    if (readings.length > 1) offerTheRest(table, readings, index);
    else offerAsY(table, text, tree);
  };
  if (!first.saysGo) run();
  else notify("This record says that it is a game of Go.", { label: "Open as Hex", run });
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

function offerTheRest(table: Table, readings: (Reading | YtrainError)[], opened: number): void {
  const more = readings.length > MAX_GAMES;
  const run = (): void => {
    const faults: string[] = [];
    readings.slice(0, MAX_GAMES).forEach((reading, index) => {
      if (reading instanceof YtrainError) faults.push(`game ${index + 1}: ${reading.message}`);
      else if (index !== opened) table.library.save(treeOfRecord(reading.record));
    });
    const left = faults.length ? ` Left out: ${faults.length}, the first being ${faults[0]}` : "";
    const kept = table.library.failing
      ? "This browser’s storage is full."
      : "They are in My games.";
    notify(kept + left);
  };
  notify(`This is game ${opened + 1} of ${more ? `over ${MAX_GAMES}` : readings.length}.`, {
    label: more ? `Keep the first ${MAX_GAMES}` : "Keep them all",
    run,
  });
}

/**
 * Offers to reopen a Hex record as Y, if it comes from HexGui and all its stones fit the triangle.
 * The program HexGui labels its records as Hex even when the game was Y.
 */
function offerAsY(table: Table, text: string, tree: GameTree): void {
  const { positions } = tree.lines[0];
  const { family, shape } = positions[0].board;
  if (family !== "hex" || !shape || positions.length < 2 || !/AP\s*\[\s*hexgui/i.test(text)) return;
  let asY: GameRecord;
  try {
    asY = readRecord(text, triangle(shape[0]));
  } catch {
    return;
  }
  const run = (): void => {
    const untouched = table.tree.id === tree.id && table.game === tree.lines[0];
    table.open(treeOfRecord(asY));
    if (untouched) table.library.remove(tree.id);
  };
  notify("HexGui marks its games of Y as Hex.", { label: "Open as Y", run });
}
