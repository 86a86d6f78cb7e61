/** Boards in a player's words, as in "Bent, 93 points". */

import type { Board } from "./board";

/** `name` is a built-in board's, or anything else for a board file. */
export function titleOf(name: string, cells: number): string {
  const [family, size = ""] = name.split(":");
  const titles: Partial<Record<string, string>> = {
    bent: `Bent, ${cells} points`,
    triangle: `Triangle, side ${size}`,
    hex: `Hex ${size.includes("x") ? size.replace("x", "×") : `${size}×${size}`}`,
    mudcrack: `Mudcrack, ${cells} cells`,
  };
  return titles[family] ?? `Custom board, ${cells} cells`;
}

export function boardTitle({ family, name, points }: Board): string {
  return titleOf(family === "file" ? "file" : name, points.length);
}
