/** This module sets up New game, Undo, Resign and Play on from here. */

import { canPlayOn, canResign, canUndo, playOn, resign, undo } from "../commands";
import { isPlayable, personOf } from "../game/game";
import type { Table } from "../table";
import { button } from "../view/dom";
import { ask } from "../view/question";
import { addShortcuts } from "../view/shortcuts";
import { askForNewGame } from "./confirmation";

export function mountActions(table: Table): void {
  const fresh = button("new-game", () => askForNewGame(table));
  const back = button("undo", () => undo(table));
  const branch = button("branch", () => playOn(table));
  const giveUp = button("resign", () =>
    ask("Resign this game?", "Yes, resign", () => resign(table)),
  );
  addShortcuts({ "Control+z": back });

  table.listen(() => {
    const { game, remote, lesson } = table;
    fresh.disabled = remote !== null;
    branch.hidden = !canPlayOn(table);
    back.disabled = !canUndo(table);
    back.hidden = !branch.hidden;
    giveUp.disabled = !canResign(table);
    const againstGinny = isPlayable(game) && personOf(game) !== null && !remote && !lesson;
    giveUp.hidden = !againstGinny || !branch.hidden;
  });
}
