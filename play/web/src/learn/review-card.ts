/**
 * This module sets up the review's controls: each player's accuracy, the verdict on the move shown,
 * the buttons that jump between mistakes, and the list of moves.
 */

import { current, type Game, gameOf, HUMANS } from "../game/game";
import { COLOUR_NAMES, COLOURS, placesStone, SWAP } from "../rules";
import type { Table } from "../table";
import { button, byId, setText } from "../view/dom";
import { percent } from "../view/marks";
import { showMoveButtons } from "../view/move-buttons";
import { shownName } from "./aids";
import { mountCard } from "./card";
import { Review, SIGNS } from "./review";
import type { Verdict } from "./verdict";

const GRADES = {
  best: "Ginny’s choice",
  good: "a good move",
  inaccuracy: "an inaccuracy",
  mistake: "a mistake",
  blunder: "a blunder",
};
const FAULTS = ["inaccuracy", "mistake", "blunder"] as const;

export function mountReview(table: Table): void {
  const review = (): Review | null => (table.lesson instanceof Review ? table.lesson : null);
  const opener = mountCard(table, "review", review, () =>
    table.setLesson(new Review(table, reviewed(table))),
  );
  const [text, progress] = [byId("verdict", HTMLElement), byId("review-progress", HTMLElement)];
  const list = byId("review-moves", HTMLElement);
  const earlier = (): number | undefined => review()?.mistakes.findLast((n) => n < table.index);
  // A review opens at the end of the game, and from there the next mistake is the first one.
  const later = (): number | undefined =>
    review()?.mistakes.find((n) => (table.steppedBack ? n > table.index : n !== table.index));
  const back = button("previous-mistake", () => table.stepTo(earlier() ?? table.index));
  const forth = button("next-mistake", () => table.stepTo(later() ?? table.index));
  const line = button("show-line", () => review()?.toggle("line"));
  const retry = button("retry-move", () => review()?.toggle("retry"));

  table.listen(() => {
    opener.disabled = table.remote !== null || table.shown.positions.length === 1;
    const open = review();
    if (!open) return;
    const { verdicts, verdict, detour } = open;
    const done = verdicts.filter(Boolean).length;
    setText(progress, done < verdicts.length ? `${done} of ${verdicts.length} moves graded` : "");
    showAccuracy(open, done === verdicts.length);
    setText(text, verdictText(table, open));
    [back.disabled, forth.disabled] = [earlier() === undefined, later() === undefined];
    line.disabled = retry.disabled = !verdict;
    line.setAttribute("aria-pressed", String(detour?.purpose === "line"));
    retry.setAttribute("aria-pressed", String(detour?.purpose === "retry" && !open.trial));
    showMoves(table, list, verdicts);
  });
}

/** Returns the line on the board. If it is a variation, nobody played it, so it has no players. */
function reviewed({ subject, shown }: Table): Game {
  const isVariation = current(shown) !== current(subject);
  return isVariation ? gameOf("analysis", shown.positions, HUMANS, null) : subject;
}

function showAccuracy(review: Review, complete: boolean): void {
  const { verdicts } = review;
  for (const colour of COLOURS) {
    const row = byId(`review-${COLOUR_NAMES[colour].toLowerCase()}`, HTMLTableRowElement);
    const share = review.accuracy(colour);
    setText(row.cells[1], complete ? (share === null ? "–" : percent(share)) : "…");
    FAULTS.forEach((fault, index) => {
      const made = verdicts.filter((each) => each?.colour === colour && each.grade === fault);
      setText(row.cells[index + 2], String(made.length));
    });
  }
}

function verdictText(table: Table, { verdict, detour, trial }: Review): string {
  if (!table.index) return "Step through the game, or jump to a mistake.";
  if (!verdict || (trial && !trial.verdict)) return "Ginny is looking…";
  if (trial?.verdict) return `Your try is ${gradeText(trial.verdict)}`;
  if (detour?.purpose === "retry")
    return `Choose another move for ${COLOUR_NAMES[verdict.colour]}.`;
  if (!detour) {
    const graded = placesStone(table.scene.position.moves[table.index - 1]);
    return `Move ${table.index} ${graded ? `is ${gradeText(verdict)}` : "places no stone."}`;
  }
  const [best] = verdict.line;
  const name = shownName(table, best) ?? "the cell marked 1";
  return `Ginny would ${best === SWAP ? "take the stone" : `play ${name}`}, and expects the numbered moves.`;
}

function gradeText({ grade, colour, cost, winRate }: Verdict): string {
  const chance = `${COLOUR_NAMES[colour]}’s chance is ${percent(winRate)}`;
  const missed = SIGNS[grade] ? `, and could have been ${percent(winRate + cost)}` : "";
  return `${GRADES[grade]}. ${chance}${missed}.`;
}

function showMoves(table: Table, list: HTMLElement, verdicts: (Verdict | undefined)[]): void {
  const chips = showMoveButtons(list, verdicts.length, table.index, (n) => table.stepTo(n));
  chips.forEach((chip, index) => {
    const [number, verdict] = [index + 1, verdicts[index]];
    setText(chip, `${number}${verdict ? SIGNS[verdict.grade] : ""}`);
    chip.className = verdict?.grade ?? "";
    chip.setAttribute("aria-label", `Move ${number}: ${verdict?.grade ?? "not yet graded"}`);
  });
}
