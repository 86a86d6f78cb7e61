/** This module shows the players' names and clocks, and the status line. */

import { formatTime, timeLeft } from "../game/clock";
import { outcomeText } from "../game/game";
import { canSwap, COLOUR_NAMES, COLOURS, type Position, SWAP } from "../rules";
import type { Scene } from "../scene";
import type { Table } from "../table";
import { byId, setText } from "../view/dom";

const LOW_SECONDS = 10;
const TICK_MS = 100;

export function mountScoreboard(table: Table): void {
  const status = byId("status", HTMLElement);
  const seats = ["black", "white"].map((seat) => ({
    row: byId(`seat-${seat}`, HTMLElement),
    name: byId(`name-${seat}`, HTMLElement),
    dial: byId(`clock-${seat}`, HTMLElement),
  }));
  let ticker: number | undefined;

  function showClocks({ clock }: Scene): void {
    for (const colour of COLOURS) {
      const { dial } = seats[colour];
      dial.hidden = !clock;
      if (!clock) continue;
      const seconds = timeLeft(clock, colour);
      setText(dial, formatTime(seconds));
      dial.classList.toggle("running", clock.running === colour);
      dial.classList.toggle("unsure", clock.unsure === true);
      dial.classList.toggle("low", seconds < LOW_SECONDS);
    }
  }

  table.listen(() => {
    const { scene } = table;
    const latest = scene.latest ?? scene.position;
    setText(status, scene.status ?? statusText(latest, scene));
    status.classList.toggle("over", scene.outcome !== null);
    for (const colour of COLOURS) {
      const { row, name } = seats[colour];
      setText(name, scene.names[colour] + (colour === scene.you ? " (you)" : ""));
      row.classList.toggle("to-move", !scene.outcome && latest.toMove === colour);
      row.classList.toggle("winner", scene.outcome?.winner === colour);
    }
    showClocks(scene);
    clearInterval(ticker);
    if (scene.clock && scene.clock.running !== null) {
      ticker = window.setInterval(() => showClocks(scene), TICK_MS);
    }
  });
}

function statusText(position: Position, { outcome }: Scene): string {
  if (outcome) return outcomeText(outcome);
  if (canSwap(position)) return "White to move, or take Black’s stone";
  if (position.moves.at(-1) === SWAP) return "Black to move: White took the stone";
  return `${COLOUR_NAMES[position.toMove]} to move`;
}
