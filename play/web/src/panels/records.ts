/** This module sets up the controls that save the present game as a record, and open a file. */

import { messageOf } from "../errors";
import { MAX_RECORD_BYTES } from "../records";
import { checkBackupSize, isBackup } from "../storage/backup";
import type { Table } from "../table";
import { button, byId, input } from "../view/dom";
import { notify } from "../view/notice";
import type { OnlineTab } from "./online-tab";
import { openText } from "./opening";
import { saveRecord } from "./saving";

export function mountRecords(table: Table, online: OnlineTab): void {
  /** Opens a file or pasted text, and returns whether that worked. */
  async function openRecord(source: File | string): Promise<boolean> {
    try {
      openText(table, online, typeof source === "string" ? source : await textOf(source));
      return true;
    } catch (error) {
      notify(`It could not be opened: ${messageOf(error)}`);
      return false;
    }
  }

  button("save", () => saveRecord(table));
  const file = input("file", ({ files }) => {
    if (files?.length) void openRecord(files[0]);
    file.value = ""; // Choosing the same file again must still count as a change.
  });
  const openers = ["open", "read-all"].map((id) => button(id, () => file.click()));
  // This is a text area because a one-line field drops line breaks. They are needed to separate the
  // games of a collection, and to separate a move from the next move's number in a list of moves.
  const pasted = byId("pasted", HTMLTextAreaElement);
  let tried = "";
  const openPasted = async (): Promise<void> => {
    tried = pasted.value;
    // Text that is refused stays in the box, so that the user can correct it.
    if (tried.trim() && (await openRecord(tried))) pasted.value = tried = "";
  };
  pasted.addEventListener("change", () => {
    if (pasted.value !== tried) void openPasted();
  });
  pasted.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    void openPasted();
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    if (!table.remote) void openRecord(event.dataTransfer.files[0]);
  });

  table.listen(() => {
    for (const control of [...openers, pasted]) control.disabled = table.remote !== null;
  });
}

/**
 * Returns the whole text of a file of all games. Of any other file it returns the text up to the
 * size limit, which is enough for a collection's first games.
 */
async function textOf(file: File): Promise<string> {
  if (isBackup(await file.slice(0, 1000).text())) {
    checkBackupSize(file.size);
    return file.text();
  }
  const { decode } = await import("../records/decode");
  return decode(new Uint8Array(await file.slice(0, MAX_RECORD_BYTES + 1).arrayBuffer()));
}
