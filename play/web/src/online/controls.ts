/** Small parts that the lobby and the game's panel share. */

import { formatControl } from "../game/clock";
import { html } from "../view/dom";
import type { Offer } from "./protocol";

export function button(label: string, action: () => void, style = ""): HTMLButtonElement {
  const element = html("button", { type: "button", class: style }, label);
  element.addEventListener("click", action);
  return element;
}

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
  const [family, size = ""] = board.split(":");
  const titles: Partial<Record<string, string>> = {
    bent: `Bent, ${cells} points`,
    triangle: `Triangle, side ${size}`,
    hex: `Hex ${size.includes("x") ? size.replace("x", "×") : `${size}×${size}`}`,
    mudcrack: `Mudcrack, ${cells} cells`,
  };
  const title = titles[family] ?? `Custom board, ${cells} cells`;
  return `${title} · ${formatControl(control) || "no clock"}${pie ? "" : " · no pie rule"}`;
}
