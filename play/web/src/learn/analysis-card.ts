/**
 * This module sets up the analysis board's controls: the win rate, the best moves, and the position
 * editor.
 */

import { BLACK, COLOUR_NAMES, EMPTY, opensUnderPieRule, startPosition, WHITE } from "../rules";
import { counted } from "../records/text";
import type { Table } from "../table";
import { action, button, byId, html, input, setText } from "../view/dom";
import { percent } from "../view/marks";
import { shownName } from "./aids";
import { analyse, Analysis, LETTERS } from "./analysis";
import { mountCard } from "./card";
import { Attempt } from "./puzzle";

export function mountAnalysis(table: Table): void {
  const analysis = (): Analysis | null => (table.lesson instanceof Analysis ? table.lesson : null);
  const close = (): void => {
    const saved = analysis()?.puzzle;
    table.setLesson(saved ? new Attempt(table, saved.puzzle, saved) : null);
  };
  mountCard(table, "analysis", analysis, () => analyse(table, table.subject), close);
  mountEditor(table, analysis);
  const [bar, outlook] = [byId("chance", HTMLProgressElement), byId("outlook", HTMLElement)];
  const rows = LETTERS.map((letter, rank) => {
    const rate = html("b");
    const [line, effort] = [html("span", { class: "muted" }), html("span", { class: "muted" })];
    const row = action("", () => {
      const move = analysis()?.candidates.at(rank)?.line[0];
      if (move !== undefined) analysis()?.play(move);
    });
    row.append(html("span", {}, letter), rate, line, effort);
    byId("candidates", HTMLElement).append(row);
    return { row, rate, line, effort };
  });

  table.listen(() => {
    const open = analysis();
    if (!open || open.draft) return;
    const { position, candidates } = open;
    bar.value = table.coach.blackWinRate(position, "live") ?? 0.5;
    setText(outlook, outlookOf(table, open));
    rows.forEach(({ row, rate, line, effort }, rank) => {
      const candidate = candidates.at(rank);
      const names = candidate?.line.map((move) => shownName(table, move)) ?? [];
      row.disabled = !candidate;
      setText(rate, candidate ? percent(candidate.winRate) : "");
      setText(line, names.includes(null) ? "" : names.join(" "));
      setText(effort, candidate ? counted(candidate.visits, "position") : "");
    });
  });
}

function outlookOf({ coach }: Table, { position }: Analysis): string {
  const [thought, rate] = [coach.thought(position, "live"), coach.blackWinRate(position, "live")];
  if (position.winner !== null) return `${COLOUR_NAMES[position.winner]} has won.`;
  if (!thought || rate === undefined) return "Ginny is looking…";
  if (thought.proven) return `${COLOUR_NAMES[rate > 0.5 ? BLACK : WHITE]} wins with best play.`;
  const mover = COLOUR_NAMES[position.toMove];
  const listed = opensUnderPieRule(position)
    ? "The fairest openings, with Black’s chance if White leaves the stone:"
    : `${mover}’s best moves, with ${mover}’s chance:`;
  return `Black’s chance is ${percent(rate)}, after ${counted(thought.visits, "position")}. ${listed}`;
}

function mountEditor(table: Table, analysis: () => Analysis | null): void {
  const [findings, editor] = [byId("findings", HTMLElement), byId("editor", HTMLElement)];
  const edit = (change: (open: Analysis) => Analysis["draft"]): void => {
    const open = analysis();
    open?.edit(change(open));
  };
  const start = button("set-up", () => {
    edit(({ position }) => position);
    brushes.find(({ radio }) => radio.checked)?.radio.focus();
  });
  button("clear-board", () => edit(({ position }) => startPosition(position.board)));
  button("cancel-set-up", () => {
    edit(() => null);
    start.focus();
  });
  const done = button("finish-set-up", () => {
    analysis()?.finishSetUp();
    start.focus();
  });
  const brushes = ([BLACK, WHITE, EMPTY] as const).map((brush) => {
    const radio = input(`brush-${brush}`, () => analysis()?.setBrush(brush));
    return { radio, brush };
  });
  const movers = ([BLACK, WHITE] as const).map((toMove) =>
    input(`mover-${toMove}`, () => edit(({ position }) => ({ ...position, toMove }))),
  );

  table.listen(() => {
    const open = analysis();
    if (!open) return;
    [findings.hidden, editor.hidden] = [open.apart, !open.apart];
    start.hidden = open.apart;
    done.disabled = open.position.winner !== null;
    for (const { radio, brush } of brushes) radio.checked = brush === open.brush;
    movers.forEach((radio, colour) => (radio.checked = colour === open.position.toMove));
  });
}
