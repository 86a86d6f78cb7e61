/** This module downloads a game as an SGF record. */

import { recordOfScene, recordOfTree } from "../game/records";
import { type GameRecord, writeSgf } from "../records";
import type { Table } from "../table";
import { html } from "../view/dom";

/** Downloads the whole of the present game, even if the board shows an earlier position. */
export function saveRecord(table: Table): void {
  const { tree } = table;
  download(table.apart ? recordOfScene(table.scene) : recordOfTree(tree, tree.active), new Date());
}

export function download(record: GameRecord, date: Date): void {
  const { board } = record.start;
  const href = URL.createObjectURL(new Blob([writeSgf(record)], { type: "application/x-go-sgf" }));
  const day = date.toLocaleDateString("sv"); // The Swedish locale writes dates as 2025-01-31.
  html("a", { href, download: `${board.name.replace(/\W+/g, "-")}-${day}.sgf` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
