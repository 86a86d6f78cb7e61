/**
 * This module drives the page's model through random steps in two tabs, and reports what the tabs
 * showed and what the database held after each step. test_page_model.py judges the reports.
 */

import { makeBoard } from "@/boards";
import * as commands from "@/commands";
import { Analysis, analyse, studyOf } from "@/learn/analysis";
import { Attempt } from "@/learn/puzzle";
import { Review } from "@/learn/review";
import { canSwap, legalCells, type Position, SWAP } from "@/rules";
import { startTable } from "@/start";
import { backupText, readBackup } from "@/storage/backup";
import { savedOf } from "@/storage/saved-game";
import type { Table } from "@/table";
import { advance, browser, inTab, openTab, reset, settle, storedRows } from "./simulated_browser";

const PUZZLE = {
  board: "triangle:4",
  black: ["a1"],
  white: ["b1"],
  to_move: "black",
  solution: "a3",
};
const CLOCK = { minutes: 0.1, increment: 1 };

let state = 0;

/** Returns a whole number below `limit`, from a seeded linear congruential generator. */
function below(limit: number): number {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}

function pick<Item>(items: readonly Item[]): Item {
  return items[below(items.length)];
}

function randomMove(position: Position): number {
  return canSwap(position) && below(2) ? SWAP : pick(legalCells(position));
}

async function randomThought(position: Position): Promise<object> {
  const found = { winRate: 0.5, proven: true, visits: 1, second: null, candidates: [] };
  return { ...found, move: randomMove(position) };
}

const ENGINE = { think: randomThought, analyse: randomThought, deepen: randomThought };

function move(table: Table): void {
  const { onMove, position } = table.scene;
  onMove?.(randomMove(position));
}

/** Calls `use` with a random game of My games, if there is one, and returns that game's id. */
function withListedGame(
  { library }: Table,
  use: (game: Table["game"]) => void,
): string | undefined {
  const entry = pick(library.entries());
  if (entry) use(library.open(entry.id));
  return entry?.id;
}

/**
 * Each step does what one of the page's controls does. It may return the id of the game concerned.
 */
const STEPS: Record<string, (table: Table, other: Table) => unknown> = {
  move,
  undo: commands.undo,
  "swap players": commands.swapPlayers,
  "play on": commands.playOn,
  "play here": (table) => table.match.takeOver(),
  "step back": (table) => table.stepTo(below(6)),
  "go back to the game": (table) => table.setLesson(null),
  "change the clock": (table) => commands.setControl(table, pick([CLOCK, null])),
  rematch: (table) => commands.rematch(table, 0),
  resign: (table) => (commands.resign(table), table.game.id),
  "new game": (table) => {
    const players = [false, below(2) === 0].map((ai) => ({ ai, skill: 1 + below(10) }));
    table.newGame({ board: makeBoard("triangle:3"), players, control: pick([CLOCK, CLOCK, null]) });
  },
  resume: (table) =>
    withListedGame(table, (game) =>
      game.origin === "analysis" ? analyse(table, game) : table.open(game),
    ),
  "resume the other tab's game": (table, { game: { id } }) => {
    if (typeof table.library.entry(id) !== "string") table.open(table.library.open(id));
  },
  review: (table) => withListedGame(table, (game) => table.setLesson(new Review(table, game))),
  retry: (table) => {
    if (table.shown.positions.length < 2) return;
    const review = new Review(table, table.shown);
    table.setLesson(review);
    table.stepTo(1 + below(table.shown.positions.length - 1));
    review.toggle("retry");
    move(table);
  },
  analyse: (table) => {
    analyse(table, table.subject);
    table.stepTo(below(6));
    move(table);
  },
  puzzle: (table) => {
    const attempt = new Attempt(table, PUZZLE);
    table.setLesson(attempt);
    move(table);
    if (below(2)) return;
    table.setLesson(new Analysis(table, studyOf(attempt.start), { puzzle: attempt.saved() }));
    move(table);
  },
  delete: (table) => withListedGame(table, ({ id }) => table.library.remove(id)),
};
const EVENTS = ["wait", "reload", "reopen", "crash", "freeze", "fill storage"];
const COMMON = {
  move: 14,
  wait: 5,
  "go back to the game": 4,
  "play here": 2,
  "resume the other tab's game": 3,
};
const CHOICES = [
  ...Object.keys(STEPS),
  ...EVENTS,
  ...Object.entries(COMMON).flatMap(([name, extra]) => Array<string>(extra).fill(name)),
];

async function load(session: Record<string, string>) {
  const tab = openTab(session);
  const table = await inTab(tab, async () => {
    const { table } = await startTable((message) => {
      throw new Error(message);
    });
    table.setEngine(ENGINE);
    table.reveal();
    return table;
  });
  return { tab, table };
}

function describe(table: Table): object {
  const { game, lesson, scene } = table;
  const running = typeof scene.clock?.running === "number";
  return {
    game: savedOf(game),
    lesson: lesson?.saved().kind,
    board: scene.position.moves,
    running,
  };
}

async function run(seed: number, length: number): Promise<object> {
  state = Math.imul(seed + 1, 2654435761);
  reset(seed % 4 > 0);
  const pages = [await load({})];
  inTab(pages[0].tab, () => STEPS["new game"](pages[0].table, pages[0].table));
  pages.push(await load({}));
  const reports = [];
  let index = 0;
  for (let count = 0; count <= length; count++) {
    if (!below(4)) index = 1 - index;
    const { tab, table } = pages[index];
    const step = count < length ? pick(CHOICES) : "end";
    tab.frozen = false;
    let id;
    if (step in STEPS) id = inTab(tab, () => STEPS[step](table, pages[1 - index].table));
    else if (step === "wait") advance(pick([300, 300, 2000, 7000]));
    else if (step === "freeze") pages[1 - index].tab.frozen = true;
    else if (step === "fill storage") browser.full = !browser.full && below(2) === 0;
    else if (step !== "end" && !(step === "crash" && browser.full)) {
      // A crash may lose what the tab had yet to store, so it comes when nothing is left.
      if (step === "crash") await inTab(tab, () => table.library.load());
      else inTab(tab, () => table.close());
      tab.closed = true;
      pages[index] = await load(step === "reopen" ? {} : tab.session);
    }
    const shown = describe(pages[index].table);
    if (step === "end") {
      browser.full = pages[1 - index].tab.frozen = false;
      for (const page of pages) inTab(page.tab, () => page.table.library.recover());
    }
    // Sometimes the next step comes before the database and the other tab have caught up.
    const settled = step === "end" || below(4) > 0;
    if (settled) await settle();
    const troubled = pages.some((page) => page.tab.frozen || page.table.library.failing);
    reports.push({
      ...{ step, index, id, shown, seconds: browser.milliseconds / 1000 },
      tabs: pages.map((page) => describe(page.table)),
      calm: settled && !troubled,
      rows: settled ? await storedRows() : null,
    });
  }
  const { tab, table } = pages[0];
  const backup = readBackup(backupText(table.library.entries()));
  const duplicates = await inTab(tab, () => table.library.addAll(backup));
  reset(true);
  const other = await load({});
  await inTab(other.tab, () => other.table.library.addAll(backup));
  return { reports, duplicates, copied: await storedRows() };
}

export default async function runAll([seeds, length]: [number[], number]): Promise<object[]> {
  const runs = [];
  for (const seed of seeds) runs.push(await run(seed, length));
  return runs;
}
