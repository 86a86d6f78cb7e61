/** Saving the game on the table as a record, and opening records, links and board files. */

import { makeBoard } from "../boards";
import { triangle } from "../boards/grids";
import { messageOf, YtrainError } from "../errors";
import { isShared, parametersOf, readGame } from "../game/address";
import { recordOfScene, recordOfTree, treeOfRecord } from "../game/records";
import { treeOf } from "../game/variations";
import { type GameRecord, MAX_RECORD_BYTES, NeedsBoard, readRecord, writeSgf } from "../records";
import { parseBoard } from "../records/board-file";
import { withContext } from "../records/text";
import type { Table } from "../table";
import { button, html, input } from "../view/dom";
import { notify } from "../view/notice";
import type { OnlineTab } from "./online-tab";

export function mountRecords(table: Table, online: OnlineTab): void {
  async function openRecord(source: File | string): Promise<void> {
    try {
      const text = typeof source === "string" ? source : await firstPart(source);
      if (text.trimStart().startsWith("{")) openBoard(table, text);
      else if (!openOwnLink(table, online, text.trim())) openText(table, text);
    } catch (error) {
      notify(`It could not be opened: ${messageOf(error)}`);
    }
  }

  button("save", () => saveRecord(table));
  const file = input("file", ({ files }) => {
    if (files?.length) void openRecord(files[0]);
    file.value = ""; // so that choosing the same file again is a change
  });
  const open = button("open", () => file.click());
  const pasted = input("pasted", ({ value }) => {
    if (value.trim()) void openRecord(value);
    pasted.value = "";
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    if (!table.remote) void openRecord(event.dataTransfer.files[0]);
  });

  table.listen(() => {
    open.disabled = pasted.disabled = table.remote !== null;
  });
}

/** The whole of the game on the table, whichever move is on show. */
export function saveRecord(table: Table): void {
  const { tree } = table;
  download(table.apart ? recordOfScene(table.scene) : recordOfTree(tree, tree.active), new Date());
}

export function download(record: GameRecord, date: Date): void {
  const { board } = record.start;
  const href = URL.createObjectURL(new Blob([writeSgf(record)], { type: "application/x-go-sgf" }));
  const day = date.toLocaleDateString("sv"); // the locale that writes 2025-01-31
  html("a", { href, download: `${board.name.replace(/\W+/g, "-")}-${day}.sgf` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Of a collection, enough to hold its first game. */
async function firstPart(file: File): Promise<string> {
  const { decode } = await import("../records/decode");
  return decode(new Uint8Array(await file.slice(0, MAX_RECORD_BYTES + 1).arrayBuffer()));
}

/** A link from any copy of this page. It is only read, never fetched. */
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

function openText(table: Table, text: string): void {
  let record;
  try {
    record = readRecord(text);
  } catch (error) {
    if (!(error instanceof NeedsBoard)) throw error;
    const board = error.likely ? makeBoard(error.likely) : table.scene.start.board;
    const guessed = withContext(`${error.message}, and on ${board.name}`, () =>
      readRecord(text, board),
    );
    const run = (): void => table.open(treeOfRecord(guessed));
    if (error.likely) {
      notify("This record says that it is a game of Go.", { label: "Open as Hex", run });
    } else run();
    return;
  }
  const tree = treeOfRecord(record);
  table.open(tree);
  const asY = readAsY(text, record);
  if (!asY) return;
  const run = (): void => {
    const misread = table.tree.id === tree.id && table.game === tree.lines[0];
    table.open(treeOfRecord(asY));
    if (misread) table.library.remove(tree.id);
  };
  notify("HexGui marks its games of Y as Hex.", { label: "Open as Y", run });
}

function openBoard(table: Table, json: string): void {
  if (/"neighbours"/i.test(json) && !/"points"/i.test(json)) {
    throw new YtrainError(
      "this board has no coordinates; ytrain board board=FILE out=drawn.json adds them",
    );
  }
  table.newGame({ board: parseBoard(json) });
}

/** A Hex record from HexGui, with every stone in its triangle, may well be a game of Y. */
function readAsY(text: string, { start, moves }: GameRecord): GameRecord | null {
  const { family, shape } = start.board;
  if (family !== "hex" || !shape || !moves.length || !/AP\s*\[\s*hexgui/i.test(text)) return null;
  try {
    return readRecord(text, triangle(shape[0]));
  } catch {
    return null;
  }
}
