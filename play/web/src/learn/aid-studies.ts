/** The positions that Ginny must look at for the hint, the heat map and the graph. */

import { canSwap, opensUnderPieRule, type Position } from "../rules";
import type { Study } from "./coach";

/** What the aids read from the table, which itself depends on this module. */
interface TableState {
  readonly apart: boolean;
  readonly hinting: boolean;
  readonly preferences: { readonly heat: boolean; readonly graph: boolean };
  readonly scene: { readonly position: Position };
  readonly game: { readonly positions: readonly Position[] };
}

/** Where the question is which stone is worth taking, the heat map answers that. */
export function showsSwapMap(position: Position): boolean {
  return opensUnderPieRule(position) || canSwap(position);
}

/** The graph is sketched from raw values first, then searched. */
export function aidStudies(table: TableState): Study[] {
  if (table.apart) return [];
  const [{ heat, graph }, { position }] = [table.preferences, table.scene];
  const studies: Study[] = heat || table.hinting ? [{ position, aim: "advice" }] : [];
  if (heat && showsSwapMap(position)) studies.push({ position, aim: "openings" });
  for (const aim of graph ? (["glance", "graph"] as const) : []) {
    studies.push(...table.game.positions.map((each) => ({ position: each, aim })));
  }
  return studies;
}
