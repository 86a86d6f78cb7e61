/** Saving the game on the table as a record, and opening records and board files. */

import { triangle } from "../boards/grids";
import { messageOf, YtrainError } from "../errors";
import { current, gameOf, newGame } from "../game/game";
import { type GameRecord, MAX_RECORD_BYTES, readRecord, writeSgf } from "../records";
import { parseBoard } from "../records/board-file";
import { decode } from "../records/text";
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
    if (source instanceof File && source.size > MAX_RECORD_BYTES) {
      throw new YtrainError(`it is over the limit of ${MAX_RECORD_BYTES / 1e6} MB`);
    }
    const content = source instanceof File ? new Uint8Array(await source.arrayBuffer()) : source;
    const text = typeof content === "string" ? content : decode(content);
    if (text.trimStart().startsWith("{")) {
      openBoard(table, text);
      return;
    }
    const record = readRecord(content);
    showRecord(table, record);
    const asY = readAsY(content, record);
    if (asY) {
      const run = (): void => showRecord(table, asY);
      notify("HexGui marks its games of Y as Hex.", { label: "Open as Y", run });
    }
  } catch (error) {
    notify(`It could not be opened: ${messageOf(error)}`);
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
function readAsY(content: Uint8Array | string, { start, moves }: GameRecord): GameRecord | null {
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
