/** This module formats text for the online panels. */

import { titleOf } from "../boards/titles";
import { formatControl } from "../game/clock";
import type { Offer } from "./protocol";

/** Returns a message with a capital letter and a full stop, or "" if it is empty. */
export function sentence(message: string): string {
  return message && `${message[0].toUpperCase()}${message.slice(1)}.`;
}

/** Returns a summary of a game's settings, such as "Bent, 93 points · 3 | 2". */
export function termsText({
  board,
  cells,
  control,
  pie,
}: Omit<Offer, "game" | "name" | "colour">): string {
  const title = titleOf(board, cells);
  return `${title} · ${formatControl(control) || "no clock"}${pie ? "" : " · no pie rule"}`;
}
