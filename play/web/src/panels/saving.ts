/** This module downloads files, such as a game's SGF record. */

import { recordOfGame, recordOfScene } from "../game/records";
import { type GameRecord, writeSgf } from "../records";
import type { Table } from "../table";
import { html } from "../view/dom";

const TYPES = { sgf: "application/x-go-sgf", json: "application/json" };

/** Downloads the whole of the present game, even if the board shows an earlier position. */
export function saveRecord(table: Table): void {
  const { apart, scene, subject, variations } = table;
  download(apart ? recordOfScene(scene) : recordOfGame(subject, variations), new Date());
}

export function download(record: GameRecord, date: Date): void {
  downloadFile(record.start.board.name.replace(/\W+/g, "-"), "sgf", writeSgf(record), date);
}

export function downloadFile(
  name: string,
  kind: keyof typeof TYPES,
  text: string,
  date: Date,
): void {
  const href = URL.createObjectURL(new Blob([text], { type: TYPES[kind] }));
  const day = date.toLocaleDateString("sv"); // The Swedish locale writes dates as 2025-01-31.
  html("a", { href, download: `${name}-${day}.${kind}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
