/** Saving the game on the table as a record, and opening records and board files. */

import { makeBoard } from "../boards";
import { triangle } from "../boards/grids";
import { messageOf, YtrainError } from "../errors";
import { current, gameOf, newGame } from "../game/game";
import { type GameRecord, MAX_RECORD_BYTES, NeedsBoard, readRecord, writeSgf } from "../records";
import { parseBoard } from "../records/board-file";
import { withContext } from "../records/text";
import { replay } from "../rules";
import type { Table } from "../table";
import { button, html, input } from "../view/dom";
import { notify } from "../view/notice";

export function mountRecords(table: Table): void {
  button("save", () => saveRecord(table));

  const file = input("file", ({ files }) => {
    if (files?.length) void openRecord(table, files[0]);
    file.value = ""; // so that choosing the same file again is a change
  });
  const open = button("open", () => file.click());
  const pasted = input("pasted", ({ value }) => {
    if (value.trim()) void openRecord(table, value);
    pasted.value = "";
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    if (!table.remote) void openRecord(table, event.dataTransfer.files[0]);
  });

  table.listen(() => {
    open.disabled = pasted.disabled = table.remote !== null;
  });
}

/** The whole of the game on the table, whichever move is under review. */
export function recordOf(table: Table): GameRecord {
  const { names, outcome } = table.scene;
  const { moves } = table.remote?.position ?? current(table.game);
  return { start: table.start, moves, names, result: outcome };
}

export function saveRecord(table: Table): void {
  const record = recordOf(table);
  const { board } = record.start;
  const href = URL.createObjectURL(new Blob([writeSgf(record)], { type: "application/x-go-sgf" }));
  const day = new Date().toLocaleDateString("sv"); // the locale that writes 2025-01-31
  html("a", { href, download: `${board.name.replace(/\W+/g, "-")}-${day}.sgf` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function openRecord(table: Table, source: File | string): Promise<void> {
  try {
    const text = typeof source === "string" ? source : await firstPart(source);
    if (text.trimStart().startsWith("{")) openBoard(table, text);
    else openText(table, text);
  } catch (error) {
    notify(`It could not be opened: ${messageOf(error)}`);
  }
}

/** Of a collection, enough to hold its first game. */
async function firstPart(file: File): Promise<string> {
  const { decode } = await import("../records/decode");
  return decode(new Uint8Array(await file.slice(0, MAX_RECORD_BYTES + 1).arrayBuffer()));
}

function openText(table: Table, text: string): void {
  let record;
  try {
    record = readRecord(text);
  } catch (error) {
    if (!(error instanceof NeedsBoard)) throw error;
    const board = error.likely ? makeBoard(error.likely) : table.start.board;
    const run = (): void => showRecord(table, guessed);
    const guessed = withContext(`${error.message}, and on ${board.name}`, () =>
      readRecord(text, board),
    );
    if (error.likely)
      notify("This record says that it is a game of Go.", { label: "Open as Hex", run });
    else run();
    return;
  }
  showRecord(table, record);
  const asY = readAsY(text, record);
  if (asY) {
    const run = (): void => showRecord(table, asY);
    notify("HexGui marks its games of Y as Hex.", { label: "Open as Y", run });
  }
}

function openBoard(table: Table, json: string): void {
  if (/"neighbours"/i.test(json) && !/"points"/i.test(json)) {
    throw new YtrainError(
      "this board has no coordinates; ytrain board board=FILE out=drawn.json adds them",
    );
  }
  table.replace(newGame(table.game, parseBoard(json)));
}

/** A Hex record whose every stone lies in HexGui's triangle may well be a game of Y. */
function readAsY(content: string, { start, moves }: GameRecord): GameRecord | null {
  const { family, shape } = start.board;
  try {
    return family === "hex" && shape && moves.length
      ? readRecord(content, triangle(shape[0]))
      : null;
  } catch {
    return null;
  }
}

/** Both seats go to humans, so that Ginny does not play on in someone else's game. */
export function showRecord(table: Table, { start, moves, names, result }: GameRecord): void {
  const [black, white] = table.game.players.map(({ skill }, colour) => ({
    ai: false,
    skill,
    name: names[colour],
  }));
  table.replace({ ...gameOf(replay(start, moves), [black, white], null), ending: result });
}
