/** This module writes all of a browser's games as one JSON file, and reads such a file back. */

import { YtrainError } from "../errors";
import { positionsOf } from "../game/game";
import { thousands, withContext } from "../records/text";
import { type Entry, isEntry, restored, VERSION } from "./saved-game";

const FORMAT = "ytrain games";
export const MAX_BACKUP_BYTES = 100_000_000;

/** Returns the file's text. It leaves out the secret tokens that hold seats in online games. */
export function backupText(entries: readonly Entry[]): string {
  const games = entries.map((entry) => JSON.stringify({ ...entry, seat: undefined, runner: null }));
  return `{"format": "${FORMAT}", "version": ${VERSION}, "games": [\n${games.join(",\n")}\n]}\n`;
}

/** Returns whether a text, or the beginning of one, claims to be a file of all games. */
export function isBackup(text: string): boolean {
  return /^\s*\{/.test(text) && new RegExp(`"format"\\s*:\\s*"${FORMAT}"`).test(text);
}

export function checkBackupSize(bytes: number): void {
  if (bytes > MAX_BACKUP_BYTES) {
    throw new YtrainError(`the file is over the limit of ${thousands(MAX_BACKUP_BYTES)} bytes`);
  }
}

/** Returns each game of a file, or the error that prevents reading that game. */
export function readBackup(text: string): (Entry | YtrainError)[] {
  let file: { version: number; games?: unknown };
  try {
    file = JSON.parse(text.trim()) as typeof file;
  } catch {
    throw new YtrainError("the file of games is damaged or cut short");
  }
  if (file.version > VERSION) throw new YtrainError("a newer ytrain wrote this file of games");
  if (!Array.isArray(file.games)) throw new YtrainError("the file has no list of games");
  return file.games.map((game: unknown) => {
    try {
      return checked(game);
    } catch (error) {
      return error instanceof YtrainError ? error : new YtrainError("it is damaged");
    }
  });
}

function checked(game: unknown): Entry {
  if (!isEntry(game)) throw new YtrainError("it is damaged");
  const [start] = restored(game).positions;
  for (const line of game.variations) withContext("in a variation", () => positionsOf(start, line));
  return { ...game, seat: undefined, runner: null };
}
