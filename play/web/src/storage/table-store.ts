/**
 * This module keeps a browser tab's game, terms (the settings for the next game) and preferences
 * across a reload. They go in sessionStorage for the tab itself, and in localStorage so that a new
 * tab starts from the last state saved.
 */

import { YtrainError } from "../errors";
import { positionParameters, readStart } from "../game/address";
import { type Terms, termsOf } from "../game/terms";
import type { GameTree } from "../game/variations";
import { startPosition } from "../rules";
import type { Library } from "./library";
import {
  checkSeating,
  type FirstVersion,
  fromFirstVersion,
  restored,
  type SavedGame,
  savedOf,
  VERSION,
} from "./saved-game";
import { readJson, readText, writeJson } from "./storage-areas";

const KEY = "ytrain.game";
const STORAGE_AREAS = ["sessionStorage", "localStorage"] as const;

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
  readonly tree: GameTree;
  readonly terms: Terms;
  readonly preferences: Preferences;
}

interface Saved {
  readonly version: number;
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
    const [own, latest] = STORAGE_AREAS.map((area) => readText(area, KEY));
    const found = STORAGE_AREAS.map((area) => readJson(area, KEY) as Saved | null);
    this.readOnly = found.some((saved) => saved && saved.version > VERSION);
    // Version 1 of the page did not save games to the library. If another tab left a version 1 game
    // in localStorage, that may be its only copy, so it is added to the library before this tab
    // overwrites it.
    const other = own && latest !== own && found[1]?.version === 1 && stateOf(found[1]);
    if (other) this.library.save(other.tree);
    if (!own && !latest) return null;
    const state = stateOf(found[own ? 0 : 1]);
    if (state) return state;
    throw new YtrainError(
      this.readOnly ? "the saved game is from a newer ytrain" : "the saved game is damaged",
    );
  }

  save({ tree, terms, preferences }: TableState): void {
    if (this.readOnly) return;
    const { board, pie, players, control } = terms;
    const start = String(positionParameters(startPosition(board, pie)));
    const saved: Saved = {
      version: VERSION,
      game: savedOf(tree),
      terms: { start, players, control },
      switches: preferences,
    };
    for (const area of STORAGE_AREAS) writeJson(area, KEY, saved);
  }
}

function stateOf(saved: Saved | null): TableState | null {
  try {
    const preferences = { ...DEFAULT_PREFERENCES, ...saved?.switches };
    if (saved?.version === 1) {
      const tree = fromFirstVersion(saved as Saved & FirstVersion);
      return { tree, terms: termsOf(tree.lines[0]), preferences };
    }
    if (saved?.version !== VERSION) return null;
    const { start, players, control } = saved.terms;
    const { board, pie } = readStart(start);
    checkSeating(saved.terms);
    return { tree: restored(saved.game), terms: { board, pie, players, control }, preferences };
  } catch {
    // The caller replaces the technical error with a message that a player can understand.
    return null;
  }
}
