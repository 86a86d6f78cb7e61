/**
 * This module stores the games of the My games list in localStorage. Each game has a key of its
 * own, so that browser tabs cannot overwrite each other's games, and a damaged entry harms no other
 * entry.
 */

import { YtrainError } from "../errors";
import { type GameTree, isBlank, newId } from "../game/variations";
import { restored, type SavedGame, savedOf, VERSION } from "./saved-game";
import { keysOf, readJson, writeJson } from "./storage-areas";

const PREFIX = "ytrain.games.";

export interface Entry extends SavedGame {
  /** The time at which the game's moves or results last changed, as `Date.now()`. */
  readonly played: number;
}

/** The library lists, saves and opens the games that this browser keeps. */
export class Library {
  /** Whether the last attempt to write a game failed. */
  failing = false;
  /** Each game's moves and results as this tab last saved or opened them, by id. */
  private readonly known = new Map<string, string>();
  private readonly listeners: (() => void)[] = [];

  constructor(private readonly onFull: () => void) {
    addEventListener("storage", ({ key }) => {
      if (key === null || key.startsWith(PREFIX)) this.changed();
    });
  }

  listen(listener: () => void): void {
    this.listeners.push(listener);
  }

  ids(): string[] {
    return keysOf("localStorage")
      .filter((key) => key.startsWith(PREFIX))
      .map((key) => key.slice(PREFIX.length));
  }

  /** Returns a game's stored entry, or the reason why it cannot be shown. */
  entry(id: string): Entry | "missing" | "damaged" | "newer" {
    const entry = readJson("localStorage", PREFIX + id) as Entry | null;
    if (!entry) return this.ids().includes(id) ? "damaged" : "missing";
    if (entry.version > VERSION) return "newer";
    try {
      const whole = entry.lines.every(({ moves, players }) => moves.length >= 0 && players[1]);
      return whole && entry.lines.length && Number.isFinite(entry.played) ? entry : "damaged";
    } catch {
      return "damaged";
    }
  }

  open(id: string): GameTree {
    const entry = this.entry(id);
    if (typeof entry === "string") throw new YtrainError(`the saved game is ${entry}`);
    return restored(entry);
  }

  /**
   * Notes the state of a game that this tab starts from, so that `save` can tell whether another
   * tab has changed the stored copy.
   */
  adopt(tree: GameTree): void {
    if (this.entry(tree.id) !== "missing") this.known.set(tree.id, playOf(savedOf(tree)));
  }

  /**
   * Saves a game, and returns its id. If this tab and another have both changed the same game, this
   * tab's copy is saved under a new id, so that neither is lost. A blank game is not kept.
   */
  save(tree: GameTree): string {
    const [saved, stored, known] = [savedOf(tree), this.entry(tree.id), this.known.get(tree.id)];
    const [now, before] = [playOf(saved), typeof stored === "string" ? null : playOf(stored)];
    if (known !== undefined && before !== known && before !== now) {
      return now === known ? tree.id : this.save({ ...tree, id: newId() });
    }
    if (isBlank(tree)) {
      if (this.known.delete(tree.id)) this.remove(tree.id);
    } else if (this.write(saved, typeof stored !== "string" && before === now ? stored : null)) {
      this.known.set(tree.id, now);
    }
    return tree.id;
  }

  /**
   * Saves the server's latest state of an online game. If the stored copy is already over, it is
   * not overwritten, because the player may since have added variations to it.
   */
  follow(tree: GameTree): void {
    const [saved, stored] = [savedOf(tree), this.entry(tree.id)];
    if (typeof stored === "string") this.write(saved, null);
    else if (stored.seat) this.write(saved, playOf(stored) === playOf(saved) ? stored : null);
  }

  /**
   * Marks an online game as gone from the server. Its moves are kept, and a game with no moves is
   * removed.
   */
  unseat(id: string): void {
    const stored = this.entry(id);
    if (typeof stored === "string" || !stored.seat) return;
    if (!stored.lines[0].moves.length) this.remove(id);
    else this.write({ ...stored, seat: undefined, note: "No longer on the server" }, stored);
  }

  remove(id: string): void {
    writeJson("localStorage", PREFIX + id, null);
    this.changed();
  }

  /**
   * Writes an entry, and returns whether that worked. If the game is already stored with the same
   * moves and results, `unchanged` is that entry, and the new entry keeps its `played` time.
   */
  private write(saved: SavedGame, unchanged: Entry | null): boolean {
    const entry: Entry = { ...saved, played: unchanged?.played ?? Date.now() };
    const written = writeJson("localStorage", PREFIX + saved.id, entry);
    if (!written && !this.failing) this.onFull();
    this.failing = !written;
    this.changed();
    return written;
  }

  private changed(): void {
    for (const listener of this.listeners) listener();
  }
}

/** Returns a game's moves and results as text, for comparing two copies of the game. */
function playOf({ lines }: SavedGame): string {
  return JSON.stringify(lines.map(({ moves, outcome }) => [moves, outcome]));
}
