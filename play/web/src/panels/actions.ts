/**
 * This module sets up New game, Undo and Swap, and the buttons and keys that step through a game
 * and its variations.
 */

import { current, outcomeOf, outcomeText, rewound, undoIndex } from "../game/game";
import {
  branched,
  forkOf,
  type GameTree,
  isOnRecord,
  switched,
  withLine,
} from "../game/variations";
import { counted } from "../records/text";
import { seatingOnShow, setPlayers, settled } from "../seating";
import type { Table } from "../table";
import { button, byId, setOptions, setText } from "../view/dom";
import { notify } from "../view/notice";
import { ask } from "../view/question";

export function mountActions(table: Table): void {
  const moves = byId("moves", HTMLFieldSetElement);
  const counter = byId("counter", HTMLElement);
  const fresh = button("new-game", () => {
    const unfinished = !outcomeOf(table.game) && table.game.positions.length > 2;
    table.newGame();
    if (unfinished) notify("Your unfinished game is kept in My games.");
  });
  const undo = button("undo", () => takeBack(table));
  const swap = button("swap", () => {
    const [black, white] = seatingOnShow(table).players;
    setPlayers(table, [white, black]);
    if (settled(table)) notify("The players will change colours for the next game.");
  });
  const first = button("first", () => table.stepTo(0));
  const previous = button("previous", () => table.stepTo(table.index - 1));
  const next = button("next", () => table.stepTo(table.index + 1));
  const last = button("last", () => table.stepTo(Infinity));
  const branch = button("branch", () => playOn(table, table.index));
  mountVariations(table);
  mountKeys(table, { undo, previous, next });

  table.listen(() => {
    const { game, index, apart, lesson } = table;
    const steppedBack = !apart && table.steppedBack;
    const count = apart ? table.scene.position.moves.length : game.positions.length - 1;
    moves.disabled = swap.disabled = apart;
    fresh.disabled = table.remote !== null;
    undo.disabled = apart || lesson !== null || undoIndex(game) === null;
    fresh.classList.toggle("primary", !apart && !steppedBack && outcomeOf(game) !== null);
    first.disabled = previous.disabled = index === 0;
    next.disabled = last.disabled = branch.hidden = !steppedBack;
    undo.hidden = swap.hidden = steppedBack;
    setText(
      counter,
      steppedBack ? `Move ${index} of ${count}` : count ? `Move ${count}` : "No moves yet",
    );
  });
}

function takeBack(table: Table): void {
  const { tree, game } = table;
  const index = undoIndex(game);
  if (index === null) return;
  if (isOnRecord(tree)) playOn(table, index);
  else table.change(withLine(tree, rewound(game, index)));
}

/** Starts a variation at one of the game's positions. */
function playOn(table: Table, index: number): void {
  const { tree, game, successors } = table;
  table.open(branched(tree, { ...rewound(game, index), players: successors ?? game.players }));
}

function mountVariations(table: Table): void {
  const [row, select] = [byId("variations", HTMLElement), byId("variation", HTMLSelectElement)];
  select.addEventListener("change", () => table.change(switched(table.tree, select.selectedIndex)));
  const remove = button("drop-variation", () => {
    const { tree } = table;
    ask("Delete this variation?", "Delete", () => {
      const lines = table.tree.lines.toSpliced(tree.active, 1);
      table.change({ ...table.tree, lines, active: 0 });
    });
  });
  table.listen(() => {
    const { tree } = table;
    row.hidden = table.apart || tree.lines.length === 1;
    remove.disabled = tree.active === 0;
    if (row.hidden) return;
    const options = tree.lines.map((_, rank) => [String(rank), lineLabel(tree, rank)] as const);
    setOptions(select, options, String(tree.active));
  });
}

function lineLabel(tree: GameTree, rank: number): string {
  const line = tree.lines[rank];
  const [outcome, count] = [outcomeOf(line), current(line).moves.length];
  const name = rank ? `Variation ${rank}, at move ${forkOf(tree, rank)}` : "Main line";
  return `${name}: ${outcome ? outcomeText(outcome) : counted(count, "move")}`;
}

function mountKeys(table: Table, buttons: Record<string, HTMLButtonElement>): void {
  const { undo, previous, next } = buttons;
  const keys: Partial<Record<string, HTMLButtonElement>> = {
    ArrowLeft: previous,
    ArrowRight: next,
    PageUp: previous,
    PageDown: next,
  };
  addEventListener("keydown", (event) => {
    const { target, key, ctrlKey, metaKey, altKey, shiftKey } = event;
    const command = ctrlKey || metaKey;
    const fields = command
      ? "input[type=text], input:not([type]), textarea"
      : "input:not([type=checkbox]), select, textarea";
    const typing = target instanceof Element && target.matches(fields);
    const pressed = command ? key.toLowerCase() === "z" && undo : keys[key];
    const barred = table.apart || document.querySelector("dialog");
    if (!pressed || typing || altKey || shiftKey || event.defaultPrevented || barred) return;
    event.preventDefault();
    pressed.click();
  });
}
