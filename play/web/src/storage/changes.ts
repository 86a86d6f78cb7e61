/**
 * This module defines every way in which a stored game can change. A change is plain data, and is
 * applied to whatever is stored at that moment, so a tab never writes back a copy that may be
 * stale.
 *
 * No change alters the players, moves or result of a game that has ended. Applying a change a
 * second time does no harm.
 */

import {
  isSameLine,
  type Line,
  startsWith,
  withoutVariation,
  withVariation,
} from "../game/variations";
import { type Entry, hasEnded, isEntry, VERSION } from "./saved-game";

/**
 * A row is what the database holds under an id. It is usually an `Entry`. A deleted game leaves a
 * row marked `deleted`, so that a tab which still has the game cannot bring it back.
 */
export interface Row {
  readonly id: string;
  readonly version?: number;
  readonly deleted?: boolean;
  /** Whether the game was deleted because its moves were all taken back, and not by the user. */
  readonly discarded?: boolean;
}

export type Fault = "missing" | "deleted" | "damaged" | "newer";

type Action =
  // Save a game's progress, if `tab` runs it. The entry's `runner` is the next to run it.
  | { type: "play"; tab: string; entry: Entry }
  // Delete a game whose moves were all taken back, if `tab` runs it.
  | { type: "discard"; tab: string }
  // Make `tab` the runner, if the game still has the runner and the moves that it saw.
  | { type: "claim"; tab: string; seen: Pick<Entry, "runner" | "moves"> }
  // Add a game, or save the server's state of an online one. `revive` undoes a deletion.
  | { type: "add" | "follow"; entry: Entry; revive: boolean }
  // Keep data that this version cannot read.
  | { type: "keep"; row: Row }
  | { type: "add variation" | "remove variation"; line: Line }
  // Note that an online game is no longer on its server.
  | { type: "unseat" }
  | { type: "delete" };

/** A change is an action on the game with this id. */
export type Change = Readonly<{ id: string } & Action>;

/** When two different games claim one id, the later one has this mark added to its id. */
export const COPY_MARK = "+";

type Lookup = (id: string) => Row | undefined;

export function readRow(row: Row | undefined): Entry | Fault {
  if (!row) return "missing";
  if (row.deleted) return "deleted";
  if ((row.version ?? 0) > VERSION) return "newer";
  return isEntry(row) ? row : "damaged";
}

/** Returns the rows that these changes write, by id. `lookup` gives the rows before the changes. */
export function applied(changes: readonly Change[], lookup: Lookup): Map<string, Row> {
  const written = new Map<string, Row>();
  for (const change of changes) {
    const row = rowAfter(change, (id) => written.get(id) ?? lookup(id));
    if (row) written.set(row.id, row);
  }
  return written;
}

function rowAfter(change: Change, lookup: Lookup): Row | Entry | null {
  const { id } = change;
  const [stored, deleted] = [readRow(lookup(id)), { id, deleted: true }];
  if (change.type === "delete") return deleted;
  if (change.type === "add") return added(change.entry, change.revive, lookup);
  if (typeof stored === "string") {
    if (change.type === "play" && lookup(id)?.discarded) {
      return rescued({ ...change.entry, id: id + COPY_MARK }, lookup);
    }
    if (change.type === "follow" && change.revive && stored === "deleted") return change.entry;
    if (stored !== "missing") return null;
    return "entry" in change ? change.entry : "row" in change ? change.row : null;
  }
  switch (change.type) {
    case "play": {
      const { entry, tab } = change;
      if (stored.runner === tab && !hasEnded(stored)) return updated(stored, entry);
      return rescued(entry, lookup);
    }
    case "discard":
      return stored.runner === change.tab ? { ...deleted, discarded: true } : null;
    case "claim": {
      const { runner, moves } = change.seen;
      const free = stored.runner === null || stored.runner === runner;
      const claimed = free && isSameLine(stored.moves, moves) && !hasEnded(stored);
      return claimed ? { ...stored, runner: change.tab } : null;
    }
    case "follow":
      if (hasEnded(stored)) return { ...stored, seat: change.entry.seat };
      return updated(stored, change.entry);
    case "add variation":
      return { ...stored, variations: withVariation(stored.variations, change.line) };
    case "remove variation":
      return { ...stored, variations: withoutVariation(stored.variations, change.line) };
    case "unseat":
      if (!stored.seat || hasEnded(stored)) return { ...stored, seat: undefined };
      if (!stored.moves.length) return deleted;
      return { ...stored, seat: undefined, note: "No longer on the server" };
    case "keep":
      return null;
  }
}

/**
 * Returns the row for a game that ended in one tab after another tab had taken it over, so that it
 * is kept as a game of its own. A loss on time is not kept, as the clock was not that tab's to run.
 */
function rescued(entry: Entry, lookup: Lookup): Entry | null {
  return entry.outcome && entry.outcome.by !== "time" ? added(entry, false, lookup) : null;
}

/** Returns a later state of a stored game. It keeps its variations. */
function updated(stored: Entry, entry: Entry): Entry {
  const same = isSameLine(stored.moves, entry.moves) && !hasEnded(entry);
  return { ...entry, variations: stored.variations, played: same ? stored.played : entry.played };
}

/**
 * Returns the row that adds a game. If the game is already stored, the further advanced of the two
 * states is kept. If the two disagree, both are kept.
 */
function added(entry: Entry, revive: boolean, lookup: Lookup): Entry | null {
  const stored = readRow(lookup(entry.id));
  if (stored === "missing") return entry;
  if (stored === "deleted") return revive ? entry : null;
  if (typeof stored !== "string") {
    const variations = entry.variations.reduce(withVariation, stored.variations);
    if (leadsTo(entry, stored)) return { ...stored, variations };
    if (leadsTo(stored, entry)) return { ...entry, variations, seat: entry.seat ?? stored.seat };
  }
  return added({ ...entry, id: entry.id + COPY_MARK }, revive, lookup);
}

/** Returns whether `later` is the same game as `earlier`, in the same state or a later one. */
function leadsTo(earlier: Entry, later: Entry): boolean {
  if (earlier.start !== later.start || !startsWith(later.moves, earlier.moves)) return false;
  const record = (entry: Entry): string => {
    const players = entry.players.map(({ ai, skill, name = "" }) => [ai, skill, name]);
    const { moves, outcome } = entry;
    return JSON.stringify([players, moves, outcome?.winner, outcome?.by, hasEnded(entry)]);
  };
  return !hasEnded(earlier) || record(earlier) === record(later);
}
