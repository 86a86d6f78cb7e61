/**
 * This module sets up the cards that lead a player through a match: the welcome on a first visit,
 * the offer of the first stone under the pie rule, and the result.
 */

import { rematch, setPlayers } from "../commands";
import { current, isBlank, LEVEL_NAMES, outcomeOf, personOf } from "../game/game";
import { Review } from "../learn/review";
import { counted } from "../records/text";
import { canSwap, opponent, SWAP, WHITE } from "../rules";
import type { Table } from "../table";
import { button, byId, setOptions, setText } from "../view/dom";

export function mountMatchCards(table: Table, welcoming: boolean): void {
  if (welcoming) mountWelcome(table);
  mountResult(table);
  const [offer, elsewhere] = [byId("pie-offer", HTMLElement), byId("elsewhere", HTMLElement)];
  button("take-stone", () => table.scene.onMove?.(SWAP));
  button("play-here", () => table.match.takeOver());
  table.listen(() => {
    const { onMove, position } = table.scene;
    offer.hidden = !onMove || !canSwap(position);
    elsewhere.hidden = !table.live || !table.match.elsewhere;
  });
}

/** Shows the welcome in place of the game's controls, until the visitor starts to do anything. */
function mountWelcome(table: Table): void {
  const [card, actions] = [byId("welcome", HTMLElement), byId("actions", HTMLElement)];
  const level = byId("welcome-level", HTMLSelectElement);
  const { id, players } = table.game;
  const levels = LEVEL_NAMES.map((name, index) => [String(index + 1), name] as const);
  setOptions(level, levels, String(players[WHITE].skill));
  level.addEventListener("change", () => {
    const [black, white] = table.game.players;
    setPlayers(table, [black, { ...white, skill: Number(level.value) }]);
  });
  let open = true;
  const close = (): void => {
    open = false;
    table.refresh();
  };
  button("start", close);
  for (const tab of document.querySelectorAll("[role=tab]")) tab.addEventListener("click", close);
  table.listen(() => {
    open &&= table.game.id === id && isBlank(table.game);
    [card.hidden, actions.hidden] = [!open, open];
  });
}

function mountResult(table: Table): void {
  const card = byId("result", HTMLElement);
  const [title, detail] = [byId("result-title", HTMLElement), byId("result-text", HTMLElement)];
  const review = button("review-result", () => table.setLesson(new Review(table, table.game)));
  button("rematch", () => rematch(table, 0));
  const levels = [-1, 1].map((step) => ({
    step,
    element: button(step < 0 ? "level-down" : "level-up", () => rematch(table, step)),
  }));

  table.listen(() => {
    const { game } = table;
    const [outcome, person] = [outcomeOf(game), personOf(game)];
    const wasPlayed = game.origin === "local" || person !== null;
    card.hidden = !outcome || !wasPlayed || table.remote !== null || table.lesson !== null;
    if (!outcome || card.hidden) return;
    const verdict = outcome.winner === person ? "You won" : "You lost";
    setText(title, person === null ? "Game over" : verdict);
    setText(detail, `after ${counted(current(game).moves.length, "move")}`);
    review.disabled = !current(game).moves.length;
    for (const { step, element } of levels) {
      const skill = person === null ? 0 : game.players[opponent(person)].skill + step;
      element.hidden = skill < 1 || skill > LEVEL_NAMES.length;
      if (!element.hidden)
        setText(element, `Level ${step < 0 ? "down" : "up"}: ${LEVEL_NAMES[skill - 1]}`);
    }
  });
}
