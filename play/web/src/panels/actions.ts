/** New game, Undo and Swap, and the buttons and keys that step through the game. */

import { newGame, outcomeOf, rewound, undone } from "../game/game";
import type { Table } from "../table";
import { button, byId, setText } from "../view/dom";

export function mountActions(table: Table): void {
  const actions = byId("actions", HTMLFieldSetElement);
  const counter = byId("counter", HTMLElement);
  const fresh = button("new-game", () => table.replace(newGame(table.game)));
  const undo = button("undo", () => table.change(undone(table.game) ?? table.game));
  button("swap", () => {
    const { game } = table;
    table.change({ ...game, players: [game.players[1], game.players[0]] });
  });
  const first = button("first", () => table.review(0));
  const previous = button("previous", () => table.review(table.index - 1));
  const next = button("next", () => table.review(table.index + 1));
  const last = button("last", () => table.review(Infinity));
  const branch = button("branch", () => table.replace(rewound(table.game, table.index)));

  const keys: Partial<Record<string, HTMLButtonElement>> = {
    ArrowLeft: previous,
    ArrowRight: next,
    PageUp: previous,
    PageDown: next,
  };
  addEventListener("keydown", (event) => {
    const { target, key, ctrlKey, metaKey, altKey, shiftKey } = event;
    const command = ctrlKey || metaKey;
    const typing = command
      ? target instanceof HTMLInputElement && target.type === "text"
      : target instanceof Element && target.matches("input:not([type=checkbox]), select");
    const pressed = command ? key.toLowerCase() === "z" && undo : keys[key];
    if (!pressed || typing || altKey || shiftKey || event.defaultPrevented || table.remote) return;
    event.preventDefault();
    pressed.click();
  });

  table.listen(() => {
    const { game, index, remote } = table;
    const reviewing = !remote && table.reviewing;
    const moves = remote?.position.moves.length ?? game.positions.length - 1;
    actions.disabled = remote !== null;
    undo.disabled = !undone(game);
    fresh.classList.toggle("primary", !remote && outcomeOf(game) !== null);
    first.disabled = previous.disabled = index === 0;
    next.disabled = last.disabled = branch.hidden = !reviewing;
    setText(
      counter,
      reviewing ? `Move ${index} of ${moves}` : moves ? `Move ${moves}` : "No moves yet",
    );
  });
}
