/** This module gives boards the titles that players see, such as "Bent, 93 points". */

import type { Board } from "./board";

/**
 * Returns a board's title from its name. Any name that is not a built-in board's is taken to mean a
 * custom board from a file.
 */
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
