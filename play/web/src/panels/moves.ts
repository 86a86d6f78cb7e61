/**
 * This module sets up the list of moves, and the controls that step through moves and variations.
 */

import { current, outcomeOf, outcomeText } from "../game/game";
import { isSameLine, type Line, sharedLength } from "../game/variations";
import { Analysis } from "../learn/analysis";
import { counted } from "../records/text";
import { COLOUR_NAMES, type Position, shortMoveName, SWAP_SIDES } from "../rules";
import type { Table } from "../table";
import { button, byId, html, setOptions, setText } from "../view/dom";
import { showMoveButtons } from "../view/move-buttons";
import { ask } from "../view/question";
import { addShortcuts } from "../view/shortcuts";

export function mountMoves(table: Table): void {
  const [steps, list] = [
    byId("moves", HTMLFieldSetElement),
    byId("move-list", HTMLFieldSetElement),
  ];
  const counter = byId("counter", HTMLElement);
  const first = button("first", () => table.stepTo(0));
  const previous = button("previous", () => table.stepTo(table.index - 1));
  const next = button("next", () => table.stepTo(table.index + 1));
  const last = button("last", () => table.stepTo(Infinity));
  addShortcuts({ ArrowLeft: previous, ArrowRight: next, PageUp: previous, PageDown: next });
  mountVariations(table);

  table.listen(() => {
    const { apart, scene } = table;
    const end = apart ? scene.position : current(table.shown);
    const count = end.moves.length;
    const index = apart ? count : table.index;
    steps.disabled = list.disabled = apart;
    first.disabled = previous.disabled = index === 0;
    next.disabled = last.disabled = index === count;
    setText(
      counter,
      index < count ? `Move ${index} of ${count}` : count ? `Move ${count}` : "No moves yet",
    );
    listMoves(table, list, scene.start, end.moves, index);
  });
}

function listMoves(
  table: Table,
  list: HTMLElement,
  start: Position,
  moves: Line,
  shown: number,
): void {
  const buttons = showMoveButtons(list, moves.length, shown, (number) => table.stepTo(number));
  let colour: number = start.toMove;
  buttons.forEach((element, index) => {
    const [mover, name] = [COLOUR_NAMES[colour], shortMoveName(start.board, moves[index])];
    if (moves[index] !== SWAP_SIDES) colour = 1 - colour;
    const label = `Move ${index + 1}: ${mover} ${name}`;
    if (element.getAttribute("aria-label") === label) return;
    element.setAttribute("aria-label", label);
    const number = html("span", { class: `disc ${mover.toLowerCase()}` }, String(index + 1));
    element.replaceChildren(number, name);
  });
}

/** Sets up the list of variations. Choosing one shows it on the analysis board. */
function mountVariations(table: Table): void {
  const [row, select] = [byId("variations", HTMLElement), byId("variation", HTMLSelectElement)];
  const analysis = (): Analysis | null => (table.lesson instanceof Analysis ? table.lesson : null);
  const lines = (): Line[] => [current(table.subject).moves, ...table.variations];
  select.addEventListener("change", () => {
    const line = lines()[select.selectedIndex];
    if (!analysis()) table.setLesson(new Analysis(table, table.subject));
    analysis()?.follow(line);
  });
  const remove = button("drop-variation", () =>
    ask("Delete this variation?", "Delete", () => analysis()?.removeVariation()),
  );

  table.listen(() => {
    const [all, outcome] = [lines(), outcomeOf(table.subject)];
    row.hidden = table.apart || all.length === 1;
    if (row.hidden) return;
    const labels = all.map((line, rank) => {
      const fork = Math.max(...all.slice(0, rank).map((other) => sharedLength(line, other))) + 1;
      const name = rank ? `Variation ${rank}, at move ${fork}` : "Main line";
      const state = outcome && !rank ? outcomeText(outcome) : counted(line.length, "move");
      return [String(rank), `${name}: ${state}`] as const;
    });
    const shown = all.findIndex((line) => isSameLine(line, current(table.shown).moves));
    remove.disabled = shown <= 0;
    setOptions(select, labels, String(Math.max(0, shown)));
  });
}
