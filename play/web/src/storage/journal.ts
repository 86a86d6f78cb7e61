/**
 * This module finds the games in localStorage that have yet to reach the database. They are either
 * in the journal of changes that a closing tab wrote, or were stored by version 2 of the page.
 */

import type { Change } from "./changes";
import { changesOfSecondVersion } from "./earlier-versions";
import { VERSION } from "./saved-game";
import { keysOf, readJson, readText, writeJson } from "./storage-areas";

const JOURNAL = "ytrain.journal.";
const SECOND_VERSION = "ytrain.games.";

export function isLeftover(key: string): boolean {
  return key.startsWith(JOURNAL) || key.startsWith(SECOND_VERSION);
}

/** Writes a tab's journal. Its key starts with the time, so that journals sort from the oldest. */
export function writeJournal(tab: string, changes: readonly Change[]): void {
  writeJson("localStorage", `${JOURNAL}${Date.now()}.${tab}`, { version: VERSION, changes });
}

/** Returns the changes that each key holds, oldest first. */
export function leftovers(): Map<string, readonly Change[]> {
  const found = new Map<string, readonly Change[]>();
  for (const key of keysOf("localStorage").filter(isLeftover).sort()) {
    const changes = key.startsWith(JOURNAL)
      ? readJournal(key)
      : changesOfSecondVersion(key.slice(SECOND_VERSION.length), readText("localStorage", key));
    if (changes) found.set(key, changes);
  }
  return found;
}

/** Removes a key whose changes the database now has. */
export function removeLeftover(key: string): void {
  writeJson("localStorage", key, null);
}

/** Returns null for a journal that is damaged or from another version, which is left alone. */
function readJournal(key: string): readonly Change[] | null {
  const journal = readJson("localStorage", key) as { version: number; changes: Change[] } | null;
  return journal?.version === VERSION && Array.isArray(journal.changes) ? journal.changes : null;
}
