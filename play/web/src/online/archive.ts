/**
 * This module converts online games to the form in which they are stored in My games, the page's
 * list of saved games.
 */

import { gameOf, HUMANS, positionsOf } from "../game/game";
import type { GameTree } from "../game/variations";
import { COLOURS } from "../rules";
import type { Library } from "../storage/library";
import { isWaiting, type Table } from "./table";

/**
 * Returns a game's id in My games. One browser can play both colours, so the id includes the
 * colour.
 */
function idOf(game: string, colour: number | null): string {
  return `online-${game}-${colour ?? "watched"}`;
}

export function treeOfTable(table: Table, token: string): GameTree {
  const { joined, state, start } = table;
  const [black, white] = HUMANS.map((player, colour) => ({
    ...player,
    name: state.names[colour] ?? "…",
  }));
  const line = gameOf(positionsOf(start, state.moves), [black, white], joined.control);
  const { outcome, clock } = state;
  const aborted = outcome?.by === "abort";
  const lasting = !outcome && joined.colour !== null;
  return {
    id: idOf(joined.game, joined.colour),
    origin: "online",
    lines: [{ ...line, left: clock?.left ?? line.left, ending: aborted ? null : outcome }],
    active: 0,
    seat: lasting ? { game: joined.game, token } : undefined,
    note: aborted ? "Aborted" : isWaiting(table) ? "Waiting for a friend" : undefined,
  };
}

/** Returns the copy in My games, which may have variations, or else the server's game. */
export function keptTree(library: Library, table: Table, token: string): GameTree {
  const tree = treeOfTable(table, token);
  try {
    return { ...library.open(tree.id), active: 0 };
  } catch {
    return tree;
  }
}

/** Marks Black's and White's saved copies of a game as no longer being on the server. */
export function unseat(library: Library, game: string): void {
  for (const colour of COLOURS) library.unseat(idOf(game, colour));
}
