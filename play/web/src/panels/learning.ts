/** The learning aids: the hint, the heat map's switch and the win-rate graph. */

import type { Point } from "../boards/plane";
import { BLACK, COLOUR_NAMES, type Position, SWAP } from "../rules";
import type { Table } from "../table";
import { button, byId, input, setText } from "../view/dom";
import { linePath } from "../view/layout";

/** The graph's viewBox. */
const [WIDTH, HEIGHT] = [1000, 100];
/** A move that costs this much of its player's chance is marked as a mistake. */
const MISTAKE = 0.3;

export function mountLearning(table: Table): void {
  const aids = byId("aids", HTMLFieldSetElement);
  const hintText = byId("hint-text", HTMLElement);
  const hint = button("hint", () => table.hint());
  for (const name of ["heat", "graph"]) {
    input(name, ({ checked }) => table.setSwitch(name, checked)).checked = table.switches[name];
  }
  mountGraph(table);

  table.listen(() => {
    const { position } = table.scene;
    const move = table.coach.advice(position)?.move;
    const what = move === SWAP ? "take the stone" : `play ${position.board.cellNames[move ?? 0]}`;
    const answer = move === undefined ? "Ginny is looking…" : `Ginny would ${what}`;
    aids.disabled = table.remote !== null;
    hint.disabled = !table.engine || table.referee.ginnyToMove || position.winner !== null;
    hint.setAttribute("aria-pressed", String(table.hinting));
    setText(hintText, table.hinting ? answer : "");
  });
}

function mountGraph(table: Table): void {
  const figure = byId("graph-figure", HTMLElement);
  const caption = byId("graph-caption", HTMLElement);
  const [area, marker] = [byId("graph-area", SVGPathElement), byId("graph-marker", SVGPathElement)];
  const slips = byId("graph-slips", SVGPathElement);
  const slider = input("graph-move", ({ valueAsNumber }) => table.review(valueAsNumber));

  table.listen(() => {
    figure.hidden = !table.switches.graph || table.remote !== null;
    if (figure.hidden) return;
    const { positions } = table.game;
    const rates = positions.map((position) => table.coach.blackWinRate(position));
    const x = (index: number): number => (WIDTH * index) / Math.max(1, rates.length - 1);
    const line = rates.flatMap((rate, index): Point[] =>
      rate === undefined ? [] : [[x(index), HEIGHT * (1 - rate)]],
    );
    // Until the newest moves are judged, the last known rate runs on to the edge.
    const end: Point = [WIDTH, line.at(-1)?.[1] ?? HEIGHT / 2];
    const start: Point = [0, line.at(0)?.[1] ?? HEIGHT / 2];
    area.setAttribute("d", linePath([[0, HEIGHT], start, ...line, end, [WIDTH, HEIGHT]]));
    marker.setAttribute("d", `M${x(table.index)} 0V${HEIGHT}`);
    const mistakes = mistakesOf(positions, rates);
    const dots = mistakes.map((index) => `M${x(index)} ${HEIGHT * (1 - (rates[index] ?? 0))}h0`);
    slips.setAttribute("d", dots.join(""));
    slider.max = String(rates.length - 1);
    slider.valueAsNumber = table.index;
    const rate = rates[table.index];
    const chance = rate === undefined ? "…" : `${Math.round(100 * rate)}%`;
    const blame = mistakes.includes(table.index)
      ? ` · a mistake by ${COLOUR_NAMES[positions[table.index - 1].toMove]}`
      : "";
    setText(caption, `Move ${table.index}: Black’s chance is ${chance}${blame}`);
    slider.setAttribute("aria-valuetext", caption.textContent);
  });
}

/** The numbers of the moves after which their player's chance fell sharply. */
function mistakesOf(positions: readonly Position[], rates: (number | undefined)[]): number[] {
  return positions.slice(0, -1).flatMap(({ toMove }, index) => {
    const fall = (rates[index] ?? NaN) - (rates[index + 1] ?? NaN);
    return (toMove === BLACK ? fall : -fall) > MISTAKE ? [index + 1] : [];
  });
}
