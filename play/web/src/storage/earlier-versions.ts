/** This module converts the games that versions 1 and 2 of the saved format hold. */

import { YtrainError } from "../errors";
import { readGame } from "../game/address";
import { ABORTED, type Game, nameless } from "../game/game";
import type { Change } from "./changes";
import { type Entry, entryOf, isEntry, type SavedGame, VERSION } from "./saved-game";

/** Version 1 stored only the game on the board, with these fields. */
export interface FirstVersion extends Pick<Game, "times" | "left" | "ending"> {
  readonly parameters: string;
  readonly names: readonly (string | null)[];
}

type SecondVersionLine = Pick<SavedGame, "moves" | "players" | "control" | "outcome" | "times">;

/**
 * Version 2 stored a game as a main line and variations, each with its own players and result.
 * `active` is the index of the line that was on the board.
 */
export interface SecondVersion extends Omit<SavedGame, keyof SecondVersionLine> {
  readonly lines: readonly SecondVersionLine[];
  readonly active: number;
  readonly played?: number;
}

export function fromFirstVersion({ parameters, names, times, left, ending }: FirstVersion): Entry {
  const settings = new URLSearchParams(parameters);
  // Version 1 may hold a time control of less than 0.01 minutes, which `readGame` would refuse.
  // Such a game is restored without a clock.
  if (parseFloat(settings.get("clock") ?? "") < 0.01) settings.delete("clock");
  const game = readGame(settings);
  const [black, white] = game.players.map((each, at) => ({
    ...each,
    name: names[at] ?? undefined,
  }));
  const origin = names.some(Boolean) ? "opened" : "local";
  // The id is fixed, so that two tabs which both convert the game do not make two copies of it.
  return entryOf({ ...game, id: "first", origin, players: [black, white], times, left, ending });
}

/**
 * Returns the entry for each line of a game. The main line's entry has all the other lines as its
 * variations. A variation that was played also becomes a game of its own, and one that was only
 * analysed gives null.
 */
export function fromSecondVersion(saved: SecondVersion): [Entry, ...(Entry | null)[]] {
  const { id, origin, title, start, seat, note, played = Date.now() } = saved;
  const [main, ...others] = saved.lines;
  const shared = { version: VERSION, title, start, played, runner: null };
  // Version 2 let the clock of an aborted game run out, and then recorded that as a loss.
  const outcome = note === ABORTED ? null : main.outcome;
  const variations = others.map(({ moves }) => moves);
  const games = others.map((line, index): Entry | null => {
    if (!wasPlayed(line, saved)) return null;
    const [players, own] = [nameless(line.players), `${id}.${index + 1}`];
    return { ...shared, ...line, id: own, origin: "local", players, variations: [] };
  });
  const first = { ...shared, ...main, id, origin, seat, note, outcome, variations };
  if (![first, ...games].every((entry) => !entry || isEntry(entry))) {
    throw new YtrainError("the saved game is damaged");
  }
  return [first, ...games];
}

/** Returns the changes that move a game of version 2, given as its text, into the database. */
export function changesOfSecondVersion(id: string, text: string | null): Change[] {
  if (text === null) return []; // Another tab has just moved it.
  let version: number | undefined;
  try {
    const saved = JSON.parse(text) as SecondVersion;
    version = saved.version;
    if (version !== 2) throw new YtrainError("the saved game is from another version");
    const entries = fromSecondVersion(saved).filter((entry) => entry !== null);
    return entries.map((entry) => ({ type: "add", id: entry.id, entry, revive: false }));
  } catch {
    const row = { id, version, text };
    return [{ type: "keep", id, row }];
  }
}

/**
 * Returns whether a variation was played. Lines from the analysis board or from a record have two
 * humans and no clock, so such a line counts only if it finishes a local game between humans.
 */
function wasPlayed(line: SecondVersionLine, { origin, lines: [main] }: SecondVersion): boolean {
  const hasGinny = ({ players }: SecondVersionLine): boolean => players.some(({ ai }) => ai);
  if (line.control !== null || hasGinny(line)) return true;
  return origin === "local" && line.outcome !== null && !hasGinny(main);
}
