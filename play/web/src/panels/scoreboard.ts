/** This module shows the players' names and clocks, and the status line. */

import { formatTime, timeLeft } from "../game/clock";
import { isEmptyBoard, outcomeText, personOf } from "../game/game";
import { BLACK, canSwap, COLOUR_NAMES, COLOURS, type Position, SWAP } from "../rules";
import type { Scene } from "../scene";
import type { Table } from "../table";
import { byId, setText } from "../view/dom";

const LOW_SECONDS = 10;
const TICK_MS = 100;
const Y_GOAL = "Goal: join all three sides with your stones.";
const HEX_GOAL = "Goal: join your two edges with your stones.";
const OPENING = "Black to move: place a stone";

export function mountScoreboard(table: Table): void {
  const [status, goal] = [byId("status", HTMLElement), byId("goal", HTMLElement)];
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
    const opens = table.live && isEmptyBoard(latest) && personOf(table.game) === BLACK;
    setText(status, scene.status ?? (opens && scene.onMove ? OPENING : statusText(latest, scene)));
    setText(goal, latest.board.family === "hex" ? HEX_GOAL : Y_GOAL);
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
