/** Changes of player and clock. They reach a game under way, but never one that has a result. */

import type { TimeControl } from "./game/clock";
import { gameOf, outcomeOf, type Players } from "./game/game";
import { nameless, type Terms } from "./game/terms";
import type { Table } from "./table";

/** Whether a change is for the next game alone. */
export function settled(table: Table): boolean {
  return outcomeOf(table.game) !== null || table.lesson !== null;
}

export function seatingOnShow(table: Table): Pick<Terms, "players" | "control"> {
  return settled(table) ? table.terms : table.game;
}

/** The seats of a game that was opened are its own, and do not carry over to the next. */
export function setPlayers(table: Table, players: Players): void {
  if (settled(table)) table.successors = nameless(players);
  else table.referee.set({ ...table.game, players });
  if (settled(table) || table.tree.origin === "local") {
    table.setTerms({ players: nameless(players) });
  }
}

export function setControl(table: Table, control: TimeControl | null): void {
  const { positions, players } = table.game;
  if (!settled(table)) table.referee.set(gameOf(positions, players, control));
  table.setTerms({ control });
}
