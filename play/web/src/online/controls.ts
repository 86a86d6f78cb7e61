/** Wording that the lobby and the game's panel share. */

import { titleOf } from "../boards/titles";
import { formatControl } from "../game/clock";
import type { Offer } from "./protocol";

export function sentence(message: string): string {
  return message && `${message[0].toUpperCase()}${message.slice(1)}.`;
}

/** As in "Bent, 93 points · 3 | 2". */
export function termsText({
  board,
  cells,
  control,
  pie,
}: Omit<Offer, "game" | "name" | "colour">): string {
  const title = titleOf(board, cells);
  return `${title} · ${formatControl(control) || "no clock"}${pie ? "" : " · no pie rule"}`;
}
