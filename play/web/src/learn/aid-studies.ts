/** This module lists the searches that the hint, the heat map and the win-rate graph need. */

import { canSwap, opensUnderPieRule, type Position } from "../rules";
import type { Aim, Study } from "./coach";

/**
 * This is the part of `Table` that the aids read. Importing `Table` would make a cycle, since it
 * depends on this module.
 */
interface TableState {
  readonly apart: boolean;
  readonly hinting: boolean;
  readonly adviceAim: Aim;
  readonly preferences: { readonly heat: boolean; readonly graph: boolean };
  readonly scene: { readonly position: Position };
  readonly shown: { readonly positions: readonly Position[] };
}

/**
 * Returns whether the heat map should show the swap map, which rates every first stone. It does so
 * while Black chooses the first stone, and while White decides whether to swap.
 */
export function showsSwapMap(position: Position): boolean {
  return opensUnderPieRule(position) || canSwap(position);
}

/**
 * Returns the searches that the aids need, the most urgent first. The graph is first sketched from
 * the network's values alone, and then refined by searches. Every aid takes its figure for the
 * position shown from one search, so that they agree.
 */
export function aidStudies(table: TableState): Study[] {
  if (table.apart) return [];
  const [{ heat, graph }, { position }] = [table.preferences, table.scene];
  const advising = heat || graph || table.hinting;
  const studies: Study[] = advising ? [{ position, aim: table.adviceAim }] : [];
  if (heat && showsSwapMap(position)) studies.push({ position, aim: "openings" });
  for (const aim of graph ? (["glance", "graph"] as const) : []) {
    studies.push(...table.shown.positions.map((each) => ({ position: each, aim })));
  }
  return studies;
}
