/** This module restores a tab's state from the browser's storage, as the page starts. */

import { messageOf } from "./errors";
import { readGame } from "./game/address";
import { termsOf } from "./game/terms";
import { Analysis, type SavedAnalysis } from "./learn/analysis";
import { Attempt, type SavedAttempt } from "./learn/puzzle";
import { Review, type SavedReview } from "./learn/review";
import type { Lesson } from "./scene";
import { Library } from "./storage/library";
import { announceTab, isTabOpen } from "./storage/open-tabs";
import { restored } from "./storage/saved-game";
import { DEFAULT_PREFERENCES, type TableState, TableStore } from "./storage/table-store";
import { Table } from "./table";

/**
 * Returns the tab's table, and whether this browser had nothing saved. `report` receives a message
 * about anything that could not be restored.
 */
export async function startTable(
  report: (message: string) => void,
): Promise<{ table: Table; firstVisit: boolean }> {
  const library = new Library();
  announceTab(library.tab);
  await library.load();
  const store = new TableStore(library);
  let saved: TableState | null = null;
  try {
    saved = store.load();
  } catch (error) {
    report(`Nothing was restored: ${messageOf(error)}`);
  }
  const table = new Table(saved ?? defaults(), library, store);
  try {
    const lesson = saved?.lesson && restoreLesson(table, saved.lesson.state as SavedLesson);
    if (lesson) table.setLesson(lesson, saved?.lesson?.index);
  } catch (error) {
    report(`The lesson was not restored: ${messageOf(error)}`);
  }
  const { runner } = table.match;
  if (runner === null || !(await isTabOpen(runner))) table.match.takeOver();
  return { table, firstVisit: !saved && !library.ids().length };
}

function defaults(): TableState {
  const game = readGame(new URLSearchParams());
  return { game, terms: termsOf(game), preferences: DEFAULT_PREFERENCES };
}

type SavedLesson = SavedReview | SavedAnalysis | SavedAttempt;

/** Returns null if the lesson's game has been deleted. */
function restoreLesson(table: Table, saved: SavedLesson): Lesson | null {
  if (saved.kind === "puzzle") return new Attempt(table, saved.puzzle, saved);
  const { game, library } = table;
  if (library.entry(saved.subject.id) === "deleted") return null;
  const subject = restored(
    saved.subject,
    saved.subject.id === game.id ? game.positions[0] : undefined,
  );
  return saved.kind === "review"
    ? new Review(table, subject, saved)
    : new Analysis(table, subject, saved);
}
