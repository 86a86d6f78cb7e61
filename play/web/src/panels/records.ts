/** The controls that save the game on the table as a record, and open one. */

import { messageOf } from "../errors";
import { recordOfScene, recordOfTree } from "../game/records";
import { type GameRecord, MAX_RECORD_BYTES, writeSgf } from "../records";
import type { Table } from "../table";
import { button, byId, html, input } from "../view/dom";
import { notify } from "../view/notice";
import type { OnlineTab } from "./online-tab";
import { openText } from "./opening";

export function mountRecords(table: Table, online: OnlineTab): void {
  async function openRecord(source: File | string): Promise<void> {
    try {
      openText(table, online, typeof source === "string" ? source : await firstPart(source));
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
  // A one-line field would run a collection's lines, or a list's moves and numbers, together.
  const pasted = byId("pasted", HTMLTextAreaElement);
  const openPasted = (): void => {
    if (pasted.value.trim()) void openRecord(pasted.value);
    pasted.value = "";
  };
  pasted.addEventListener("change", openPasted);
  pasted.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    openPasted();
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

/** Of a collection, enough to hold its first games. */
async function firstPart(file: File): Promise<string> {
  const { decode } = await import("../records/decode");
  return decode(new Uint8Array(await file.slice(0, MAX_RECORD_BYTES + 1).arrayBuffer()));
}
