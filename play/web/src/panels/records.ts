/** This module sets up the controls that save the present game as a record, and open a record. */

import { messageOf } from "../errors";
import { MAX_RECORD_BYTES } from "../records";
import type { Table } from "../table";
import { button, byId, input } from "../view/dom";
import { notify } from "../view/notice";
import type { OnlineTab } from "./online-tab";
import { openText } from "./opening";
import { saveRecord } from "./saving";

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
    file.value = ""; // Choosing the same file again must still count as a change.
  });
  const open = button("open", () => file.click());
  // This is a text area because a one-line field drops line breaks. They are needed to separate the
  // games of a collection, and to separate a move from the next move's number in a list of moves.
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

/** Returns a file's text up to the size limit, which is enough for a collection's first games. */
async function firstPart(file: File): Promise<string> {
  const { decode } = await import("../records/decode");
  return decode(new Uint8Array(await file.slice(0, MAX_RECORD_BYTES + 1).arrayBuffer()));
}
