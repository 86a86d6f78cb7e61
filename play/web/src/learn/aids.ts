/** This module makes the marks that the hint and the heat map put on the board. */

import { canSwap, type Position, SWAP } from "../rules";
import type { Table } from "../table";
import { heatMarks, type Mark, percent } from "../view/marks";
import { showsSwapMap } from "./aid-studies";

/** An opening counts as fair if its win rate is within this distance of one half. */
const FAIR = 0.05;

export function aidMarks(table: Table): Mark[] {
  const { position } = table.scene;
  const advice = table.apart ? undefined : table.coach.thought(position, table.adviceAim);
  if (!advice) return [];
  const hint = table.hinting ? [{ cell: cellOf(position, advice.move), kind: "hint" }] : [];
  if (!table.preferences.heat) return hint;
  if (!showsSwapMap(position)) return [...heatMarks(advice.shares), ...hint];
  // Under the pie rule, the heat map starts by showing Black's win rate for every first stone. If
  // the hint's search has rated one of those stones, use its rate, so that the map agrees with the
  // hint.
  const rates = new Map(table.coach.openingRates(position.board).entries());
  for (const { line, winRate } of advice.candidates) {
    if (line[0] === SWAP || !canSwap(position)) rates.set(cellOf(position, line[0]), winRate);
  }
  const marks = [...rates].map(([cell, rate]) => {
    const decided = canSwap(position) && cell === position.moves[0];
    const kind = Math.abs(rate - 0.5) < FAIR && !decided ? "fair" : rate > 0.5 ? "take" : "leave";
    const strength = decided ? 1 : 0.45 + Math.abs(rate - 0.5);
    return {
      cell,
      kind: `opening ${kind}${decided ? " judged" : ""}`,
      text: percent(rate),
      strength,
    };
  });
  return [...marks, ...hint];
}

/** Returns the cell that the user clicks to make a move. For the swap, that is Black's stone. */
export function cellOf({ moves }: Position, move: number): number {
  return move === SWAP ? moves[0] : move;
}

/** Returns a move's name, or null for a cell whose name the board does not show. */
export function shownName(table: Table, move: number): string | null {
  const { board } = table.scene.position;
  if (move === SWAP) return "swap";
  return board.shape || table.preferences.coordinates ? board.cellNames[move] : null;
}
