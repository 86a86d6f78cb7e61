/**
 * This module changes the players and the time control. A change applies to a game in progress, but
 * never to one that has a result.
 */

import type { TimeControl } from "./game/clock";
import { gameOf, outcomeOf, type Players } from "./game/game";
import { nameless, type Terms } from "./game/terms";
import type { Table } from "./table";

/**
 * Returns whether a change would apply only to the next game, because the present game is over or a
 * lesson (a review, the analysis board or a puzzle) is open.
 */
export function settled(table: Table): boolean {
  return outcomeOf(table.game) !== null || table.lesson !== null;
}

/** Returns the players and the time control that the settings should show. */
export function seatingOnShow(table: Table): Pick<Terms, "players" | "control"> {
  return settled(table) ? table.terms : table.game;
}

/**
 * Changes the players. If the game in progress did not start as a local game (it was opened from a
 * record, for example), the change applies to that game alone and not to the next.
 */
export function setPlayers(table: Table, players: Players): void {
  if (settled(table)) table.successors = nameless(players);
  else table.referee.set({ ...table.game, players });
  if (settled(table) || table.tree.origin === "local") {
    table.setTerms({ players: nameless(players) });
  }
}

/** Changes the time control, and restarts the clocks of a game in progress. */
export function setControl(table: Table, control: TimeControl | null): void {
  const { positions, players } = table.game;
  if (!settled(table)) table.referee.set(gameOf(positions, players, control));
  table.setTerms({ control });
}
