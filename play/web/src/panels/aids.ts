/** This module sets up the learning aids: the hint, the heat map and the win-rate graph. */

import type { Point } from "../boards/plane";
import { showsSwapMap } from "../learn/aid-studies";
import { shownName } from "../learn/aids";
import { BLUNDER } from "../learn/grades";
import { BLACK, COLOUR_NAMES, opensUnderPieRule, type Position, SWAP } from "../rules";
import type { Table } from "../table";
import { button, byId, input, setText } from "../view/dom";
import { linePath } from "../view/layout";
import { percent } from "../view/marks";

/** The size of the graph's viewBox. */
const [WIDTH, HEIGHT] = [1000, 100];

export function mountAids(table: Table): void {
  const aids = byId("aids", HTMLFieldSetElement);
  const hintText = byId("hint-text", HTMLElement);
  const [shares, swaps] = [byId("heat-legend", HTMLElement), byId("swap-legend", HTMLElement)];
  const hint = button("hint", () => table.hint());
  for (const name of ["heat", "graph"] as const) {
    const box = input(name, ({ checked }) => table.prefer({ [name]: checked }));
    box.checked = table.preferences[name];
  }
  mountGraph(table);

  table.listen(() => {
    const { position } = table.scene;
    const heat = table.preferences.heat && !table.apart;
    aids.disabled = table.apart;
    hint.disabled = table.apart || !table.engine || !table.coaching || position.winner !== null;
    hint.setAttribute("aria-pressed", String(table.hinting));
    setText(hintText, table.hinting ? hintOf(table, position) : "");
    swaps.hidden = !heat || !showsSwapMap(position);
    shares.hidden = !heat || !swaps.hidden;
  });
}

function hintOf(table: Table, position: Position): string {
  const move = table.coach.thought(position, table.adviceAim)?.move;
  if (position.winner !== null) return "";
  if (move === undefined) return "Ginny is looking…";
  if (move === SWAP) return "Ginny would take the stone";
  const verb = opensUnderPieRule(position) ? "open on" : "play";
  return `Ginny would ${verb} ${shownName(table, move) ?? "the ringed cell"}`;
}

function mountGraph(table: Table): void {
  const figure = byId("graph-figure", HTMLElement);
  const caption = byId("graph-caption", HTMLElement);
  const [area, marker] = [byId("graph-area", SVGPathElement), byId("graph-marker", SVGPathElement)];
  const mistakeDots = byId("graph-slips", SVGPathElement);
  const slider = input("graph-move", ({ valueAsNumber }) => table.stepTo(valueAsNumber));

  table.listen(() => {
    figure.hidden = !table.preferences.graph || table.apart;
    if (figure.hidden) return;
    const { positions } = table.shown;
    const rates = positions.map((position) => table.coach.blackWinRate(position, table.adviceAim));
    const x = (index: number): number => (WIDTH * index) / Math.max(1, rates.length - 1);
    const line = rates.flatMap((rate, index): Point[] =>
      rate === undefined ? [] : [[x(index), HEIGHT * (1 - rate)]],
    );
    // Until the newest moves are evaluated, the last known win rate is drawn out to the edge.
    const end: Point = [WIDTH, line.at(-1)?.[1] ?? HEIGHT];
    const start: Point = [0, line.at(0)?.[1] ?? HEIGHT];
    area.setAttribute("d", linePath([[0, HEIGHT], start, ...line, end, [WIDTH, HEIGHT]]));
    figure.classList.toggle("unknown", !line.length);
    marker.setAttribute("d", `M${x(table.index)} 0V${HEIGHT}`);
    const mistakes = mistakesOf(positions, rates);
    const dots = mistakes.map((index) => `M${x(index)} ${HEIGHT * (1 - (rates[index] ?? 0))}h0`);
    mistakeDots.setAttribute("d", dots.join(""));
    slider.max = String(rates.length - 1);
    slider.valueAsNumber = table.index;
    // The caption waits for the search that the other aids use, and so never contradicts them.
    const [rate, position] = [rates[table.index], positions[table.index]];
    const known = position.winner !== null || table.coach.thought(position, table.adviceAim);
    const chance = rate !== undefined && known ? percent(rate) : "…";
    const blame = mistakes.includes(table.index)
      ? ` · a sharp fall for ${COLOUR_NAMES[positions[table.index - 1].toMove]}`
      : "";
    setText(caption, `Move ${table.index}: Black’s chance is ${chance}${blame}`);
    slider.setAttribute("aria-valuetext", caption.textContent);
  });
}

/** Returns the numbers of the moves after which their player's win rate fell sharply. */
function mistakesOf(positions: readonly Position[], rates: (number | undefined)[]): number[] {
  return positions.slice(0, -1).flatMap(({ toMove }, index) => {
    const fall = (rates[index] ?? NaN) - (rates[index + 1] ?? NaN);
    return (toMove === BLACK ? fall : -fall) >= BLUNDER ? [index + 1] : [];
  });
}
