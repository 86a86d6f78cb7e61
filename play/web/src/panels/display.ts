/**
 * This module sets up the display options: coordinates, move confirmation, rotation and flipping.
 */

import type { Table } from "../table";
import { button, input } from "../view/dom";

export function mountDisplay(table: Table): void {
  for (const name of ["confirm", "coordinates"] as const) {
    const box = input(name, ({ checked }) => table.prefer({ [name]: checked }));
    box.checked = table.preferences[name];
  }
  button("rotate", () => table.prefer({ turn: (turnOf(table) + stepOf(table)) % 360 }));
  // The board is mirrored before it is rotated, so flipping what is on the screen must also reverse
  // the rotation.
  const flip = button("flip", () =>
    table.prefer({ flipped: !table.preferences.flipped, turn: (360 - turnOf(table)) % 360 }),
  );
  table.listen(() => flip.setAttribute("aria-pressed", String(table.preferences.flipped)));
}

/**
 * Returns the board's rotation in degrees: the player's choice, rounded down to a multiple of 30
 * for a Hex board, or of 60 for any other.
 */
export function turnOf(table: Table): number {
  const step = stepOf(table);
  return step * Math.floor(table.preferences.turn / step) || 0;
}

function stepOf(table: Table): number {
  return table.scene.position.board.family === "hex" ? 30 : 60;
}
