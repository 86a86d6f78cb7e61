/** This module asks before a step that would end or upset a game in progress. */

import { isUnderWay, settled } from "../commands";
import type { Terms } from "../game/terms";
import type { Table } from "../table";
import { ask } from "../view/question";

/** Starts a new game, but asks first if that would leave a game in progress. */
export function askForNewGame(table: Table, change: Partial<Terms> = {}): void {
  const fate = table.library.isUnsaved(table.game.id)
    ? "This browser could not store it, so save its record first."
    : "It stays in My games.";
  const question = `Leave this game for a new one? ${fate}`;
  askIf(table, isUnderWay(table), question, "Start a new game", () => table.newGame(change));
}

/** Changes a setting, but asks first if the change applies to a game in progress. */
export function askToChange(table: Table, question: string, label: string, step: () => void): void {
  askIf(table, isUnderWay(table) && !settled(table), question, label, step);
}

function askIf(
  table: Table,
  risky: boolean,
  question: string,
  label: string,
  step: () => void,
): void {
  if (!risky) {
    step();
    return;
  }
  table.refresh(); // This puts the control back as it was, until the user agrees.
  ask(question, label, step);
}
