/**
 * This module keeps a browser tab's game, lesson, terms (the settings for the next game) and
 * preferences across a reload. They go in sessionStorage for the tab itself, and all but the lesson
 * go in localStorage too, so that a new tab starts from the last state saved.
 */

import { YtrainError } from "../errors";
import { positionParameters, readStart } from "../game/address";
import { type Game, isBlank, newId } from "../game/game";
import { newGame, type Terms, termsOf } from "../game/terms";
import { startPosition } from "../rules";
import {
  type FirstVersion,
  fromFirstVersion,
  fromSecondVersion,
  type SecondVersion,
} from "./earlier-versions";
import type { Library } from "./library";
import { checkSeating, type Entry, restored, type SavedGame, savedOf, VERSION } from "./saved-game";
import { readJson, readText, type StorageArea, writeJson } from "./storage-areas";

const KEY = "ytrain.game";

export const DEFAULT_PREFERENCES = {
  sound: false,
  heat: false,
  graph: false,
  confirm: false,
  coordinates: false,
  flipped: false,
  /** The board's clockwise rotation, in degrees. */
  turn: 0,
};
export type Preferences = Readonly<typeof DEFAULT_PREFERENCES>;

export interface TableState {
  readonly game: Game;
  readonly terms: Terms;
  readonly preferences: Preferences;
  /** The open lesson, as its `saved` method gave it, and the index of the position shown. */
  readonly lesson?: { readonly state: object; readonly index: number };
}

interface Saved extends Pick<TableState, "lesson"> {
  readonly version: number;
  /** This copy of the game is used only if the library has none, as it has none of a blank game. */
  readonly game: SavedGame;
  readonly terms: Pick<Terms, "players" | "control"> & { readonly start: string };
  readonly switches: Partial<Preferences>;
}

export class TableStore {
  /** Whether storage holds a newer version's state, which must not be overwritten. */
  private readOnly = false;

  constructor(private readonly library: Library) {}

  /** Returns the saved state, or null if there is none. Throws if it is damaged or too new. */
  load(): TableState | null {
    const areas = (["sessionStorage", "localStorage"] as const).filter((area) =>
      readText(area, KEY),
    );
    const found = areas.map((area) => readJson(area, KEY) as Saved | null);
    this.readOnly = found.some((saved) => saved && saved.version > VERSION);
    // Both states are read, because one from an earlier version may hold the only copy of its game.
    // Reading it adds that game to the library.
    const states = found.map((saved) => this.stateOf(saved));
    if (!states.length) return null;
    if (states[0]) return states[0];
    throw new YtrainError(
      this.readOnly ? "the saved game is from a newer ytrain" : "the saved game is damaged",
    );
  }

  save(area: StorageArea, { game, terms, preferences, lesson }: TableState): void {
    if (this.readOnly) return;
    const { board, pie, players, control } = terms;
    const start = String(positionParameters(startPosition(board, pie)));
    const saved: Saved = {
      version: VERSION,
      game: savedOf(game),
      terms: { start, players, control },
      switches: preferences,
      lesson,
    };
    writeJson(area, KEY, saved);
  }

  private stateOf(saved: Saved | null): TableState | null {
    try {
      if (!saved || saved.version > VERSION) return null;
      const preferences = { ...DEFAULT_PREFERENCES, ...saved.switches };
      const copy = restored(saved.version === VERSION ? saved.game : this.converted(saved));
      const terms = saved.version === 1 ? termsOf(copy) : readTerms(saved.terms);
      return {
        game: this.latest(copy) ?? newGame(terms),
        terms,
        preferences,
        lesson: saved.lesson,
      };
    } catch {
      // The caller replaces the technical error with a message that a player can understand.
      return null;
    }
  }

  /** Adds the games of an earlier version's state to the library, and returns the one in play. */
  private converted(saved: Saved): Entry {
    const tree = saved.game as SavedGame & SecondVersion;
    const entries =
      saved.version === 1
        ? ([fromFirstVersion(saved as Saved & FirstVersion)] as const)
        : fromSecondVersion(tree);
    for (const entry of entries) {
      if (entry && (entry.variations.length || !isBlank(restored(entry)))) this.library.add(entry);
    }
    return (saved.version === 1 ? null : entries.at(tree.active)) ?? entries[0];
  }

  /** Returns the latest state of the game that `copy` shows, or null if it cannot be played. */
  private latest(copy: Game): Game | null {
    const entry = this.library.entry(copy.id);
    if (copy.origin === "analysis") return null;
    if (typeof entry !== "string") return restored(entry);
    if (entry !== "missing") return null;
    // Two tabs that start on the same blank board must not go on to play the same game.
    return isBlank(copy) ? { ...copy, id: newId() } : copy;
  }
}

function readTerms(saved: Saved["terms"]): Terms {
  const { board, pie } = readStart(saved.start);
  checkSeating(saved);
  return { board, pie, players: saved.players, control: saved.control };
}
