/** Keeps a tab's game, terms and preferences over a reload. A new tab starts with the last saved. */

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
  /** Degrees, clockwise. */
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
  /** Set on finding a newer version's state, which must not be written over. */
  private readOnly = false;

  constructor(private readonly library: Library) {}

  load(): TableState | null {
    const [own, latest] = STORAGE_AREAS.map((area) => readText(area, KEY));
    const found = STORAGE_AREAS.map((area) => readJson(area, KEY) as Saved | null);
    this.readOnly = found.some((saved) => saved && saved.version > VERSION);
    // Under version 1, the game that another tab played last has no other copy.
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
    return null; // the caller says so, in words that mean something to a player
  }
}
