/** How the board is shown and played on: coordinates, confirmation, rotation and flipping. */

import type { Table } from "../table";
import { button, input } from "../view/dom";

export function mountDisplay(table: Table): void {
  for (const name of ["confirm", "coordinates"] as const) {
    const box = input(name, ({ checked }) => table.prefer({ [name]: checked }));
    box.checked = table.preferences[name];
  }
  button("rotate", () => table.prefer({ turn: (turnOf(table) + stepOf(table)) % 360 }));
  // The mirror comes before the turn, so the turn is reversed to flip what is on the screen.
  const flip = button("flip", () =>
    table.prefer({ flipped: !table.preferences.flipped, turn: (360 - turnOf(table)) % 360 }),
  );
  table.listen(() => flip.setAttribute("aria-pressed", String(table.preferences.flipped)));
}

/** In degrees: the nearest below the player's choice that suits the board on show. */
export function turnOf(table: Table): number {
  const step = stepOf(table);
  return step * Math.floor(table.preferences.turn / step) || 0;
}

function stepOf(table: Table): number {
  return table.scene.position.board.family === "hex" ? 30 : 60;
}
