/** My games. Each has a key of its own, so tabs cannot write over each other's, nor damage spread. */

import { YtrainError } from "../errors";
import { type GameTree, isBlank, newId } from "../game/variations";
import { restored, type SavedGame, savedOf, VERSION } from "./saved-game";
import { keysOf, readJson, writeJson } from "./storage-areas";

const PREFIX = "ytrain.games.";

export interface Entry extends SavedGame {
  /** When its play last changed, as `Date.now()`. */
  readonly played: number;
}

export class Library {
  /** Whether the last game could not be written. */
  failing = false;
  /** Each game's play as this tab last had it. */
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

  /** The entry, or why it cannot be shown. */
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

  /** Notes that this tab starts from this state of the game, whatever another has done since. */
  adopt(tree: GameTree): void {
    if (this.entry(tree.id) !== "missing") this.known.set(tree.id, playOf(savedOf(tree)));
  }

  /** Returns the game's id, which is a new one if another tab has played on in the same game. */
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

  /** The server's word on an online game. Once it is over, the copy here may have variations. */
  follow(tree: GameTree): void {
    const [saved, stored] = [savedOf(tree), this.entry(tree.id)];
    if (typeof stored === "string") this.write(saved, null);
    else if (stored.seat) this.write(saved, playOf(stored) === playOf(saved) ? stored : null);
  }

  /** The server no longer has this online game, so it stays as far as it went. */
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

  /** `unchanged` is the entry that already holds the same play, whose date stands. */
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

/** What would be lost if it were written over. */
function playOf({ lines }: SavedGame): string {
  return JSON.stringify(lines.map(({ moves, outcome }) => [moves, outcome]));
}
