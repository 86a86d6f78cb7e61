/** This module sets up the puzzles' controls: the list, the instructions and the answer. */

import { makeBoard } from "../boards";
import { boardTitle } from "../boards/titles";
import { messageOf } from "../errors";
import { COLOUR_NAMES, opponent } from "../rules";
import type { Table } from "../table";
import { button, byId, setOptions, setText } from "../view/dom";
import { notify } from "../view/notice";
import { Analysis, studyOf } from "./analysis";
import { mountCard } from "./card";
import { Attempt } from "./puzzle";
import { keyOf, loadPuzzles, Progress, type Puzzle } from "./puzzle-set";

const LEVELS = ["Very easy", "Easy", "Medium", "Hard", "Very hard"];

export function mountPuzzles(table: Table): void {
  const attempt = (): Attempt | null => (table.lesson instanceof Attempt ? table.lesson : null);
  const progress = new Progress();
  const [text, count] = [byId("puzzle-text", HTMLElement), byId("puzzle-count", HTMLElement)];
  const choice = byId("puzzle-choice", HTMLSelectElement);
  let puzzles: readonly Puzzle[] = [];
  let titles: string[] = [];

  /** Loads the puzzles, and opens the one whose index `pick` gives, if any. */
  async function show(pick?: () => number): Promise<void> {
    try {
      if (!puzzles.length) {
        const loaded = await loadPuzzles();
        [puzzles, titles] = [loaded, loaded.map(({ board }) => boardTitle(makeBoard(board)))];
      }
      if (!pick || table.remote) table.refresh();
      else table.setLesson(new Attempt(table, puzzles[pick() % puzzles.length]));
    } catch (error) {
      notify(`The puzzles could not be opened: ${messageOf(error)}`);
    }
  }
  const firstUnsolved = (): number =>
    Math.max(
      0,
      puzzles.findIndex((each) => !progress.has(each)),
    );

  mountCard(table, "puzzles", attempt, () => void show(firstUnsolved));
  choice.addEventListener("change", () => void show(() => choice.selectedIndex));
  const next = button("next-puzzle", () => void show(() => choice.selectedIndex + 1));
  const back = button("take-back", () => attempt()?.takeBack());
  const restart = button("restart-puzzle", () => attempt()?.restart());
  button("show-answer", () => attempt()?.reveal());
  button("analyse-puzzle", () => {
    const open = attempt();
    if (open) table.setLesson(new Analysis(table, studyOf(open.start), { puzzle: open.saved() }));
  });

  table.listen(() => {
    const open = attempt();
    if (!open) return;
    const { stage, puzzle } = open;
    open.defend();
    if (stage === "solved" && !open.helped && !progress.has(puzzle)) progress.add(puzzle);
    const options = puzzles.map((each, index) => {
      const label = `${index + 1}. ${LEVELS.at(each.level - 1) ?? ""} · ${titles[index]}`;
      return [String(index), progress.has(each) ? `${label} ✓` : label] as const;
    });
    setOptions(choice, options, String(puzzles.map(keyOf).indexOf(keyOf(puzzle))));
    const solved = puzzles.filter((each) => progress.has(each)).length;
    setText(count, `${solved} of ${puzzles.length} solved`);
    setText(text, adviceOf(open));
    text.className = stage;
    back.disabled = restart.disabled = stage === "unsolved";
    back.classList.toggle("primary", ["wrong", "doubtful", "slipped"].includes(stage));
    next.classList.toggle("primary", stage === "solved");
  });
  // A reload may have restored a puzzle, or the analysis of one, without the list of puzzles.
  const { lesson } = table;
  if (attempt() || (lesson instanceof Analysis && lesson.puzzle)) void show();
}

function adviceOf({ stage, colour, helped }: Attempt): string {
  const [us, them] = [COLOUR_NAMES[colour], COLOUR_NAMES[opponent(colour)]];
  return {
    unsolved: helped
      ? "The ringed cell wins. Play it, and finish the game."
      : `${us} to play and win. Only one move does it.`,
    wrong: `After that move ${them} can force a win. Take it back, and try another.`,
    found: "That is the winning move. Now connect, against Ginny’s defence.",
    playing: "Play on, and connect against Ginny’s defence.",
    doubtful: `Ginny now expects ${them} to win. You can take the move back.`,
    slipped: `The first move was right, but the win has slipped to ${them}.`,
    solved: helped ? "You won. Solve it without the answer for its tick." : "Solved.",
  }[stage];
}
