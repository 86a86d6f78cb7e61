/** The hint, the heat map and the graph: what they put on the board. */

import { canSwap, type Position, SWAP } from "../rules";
import type { Table } from "../table";
import { heatMarks, type Mark, percent } from "../view/marks";
import { showsSwapMap } from "./aid-studies";

/** An opening this near to an even game counts as fair. */
const FAIR = 0.05;

export function aidMarks(table: Table): Mark[] {
  const { position } = table.scene;
  const advice = table.apart ? undefined : table.coach.advice(position);
  if (!advice) return [];
  const hint = table.hinting ? [{ cell: cellOf(position, advice.move), kind: "hint" }] : [];
  if (!table.preferences.heat) return hint;
  if (!showsSwapMap(position)) return [...heatMarks(advice.shares), ...hint];
  // Where the hint's own search has rated a stone, its figure stands, so that the two agree.
  const rates = new Map(table.coach.openingRates(position.board).entries());
  for (const { line, winRate } of advice.candidates) {
    if (line[0] === SWAP || !canSwap(position)) rates.set(cellOf(position, line[0]), winRate);
  }
  const marks = [...rates].map(([cell, rate]) => {
    const decided = canSwap(position) && cell === position.moves[0];
    const kind = Math.abs(rate - 0.5) < FAIR && !decided ? "fair" : rate > 0.5 ? "take" : "leave";
    const strength = decided ? 1 : 0.45 + Math.abs(rate - 0.5);
    return { cell, kind: `opening ${kind}`, text: percent(rate), strength };
  });
  return [...marks, ...hint];
}

/** The cell that is clicked to make a move. */
export function cellOf({ moves }: Position, move: number): number {
  return move === SWAP ? moves[0] : move;
}

/** A move's name, or null for a cell whose name the board does not show. */
export function shownName(table: Table, move: number): string | null {
  const { board } = table.scene.position;
  if (move === SWAP) return "swap";
  return board.shape || table.preferences.coordinates ? board.cellNames[move] : null;
}
