/**
 * This module keeps the games of the My games list, which all of a browser's tabs share.
 *
 * The library holds a copy of the database in memory. A change shows in that copy at once, and
 * waits in a queue until a transaction has stored it. The transaction's result then replaces the
 * copy, so if another tab changed the game first, this tab learns of it.
 */

import { YtrainError } from "../errors";
import { type Game, newId } from "../game/game";
import type { Line } from "../game/variations";
import { applied, type Change, type Fault, readRow, type Row } from "./changes";
import { Database } from "./database";
import { leftovers, removeLeftover, writeJournal } from "./journal";
import { type Entry, restored } from "./saved-game";

export class Library {
  /** This tab's id, which marks the games that it runs. */
  readonly tab = newId();
  /** Whether the last attempt to store changes failed. They stay queued, and are tried again. */
  failing = false;
  private readonly database = new Database();
  /** The tabs use this channel to tell each other the ids of the games that they have changed. */
  private readonly channel = new BroadcastChannel("ytrain.games");
  private readonly stored = new Map<string, Row>();
  private queue: Change[] = [];
  /** The changes that closed tabs left in localStorage, by key. They come before the queue. */
  private recovered = new Map<string, readonly Change[]>();
  /** The rows as they will be once every change is stored, where they differ from `stored`. */
  private unstored = new Map<string, Row>();
  private work = Promise.resolve();
  private readonly listeners: (() => void)[] = [];

  constructor() {
    this.channel.onmessage = ({ data }: MessageEvent<string[]>) => this.read(data);
  }

  /** Reads every game, including those that a closed tab or an earlier version left unstored. */
  load(): Promise<void> {
    this.recover();
    this.read();
    return this.work;
  }

  /** Stores the changes that closed tabs have left in localStorage. */
  recover(): void {
    this.recovered = leftovers();
    this.submit();
  }

  /**
   * Puts the unstored changes in localStorage, since a closing tab cannot wait for the database.
   */
  close(): void {
    if (this.queue.length) writeJournal(this.tab, this.queue);
  }

  listen(listener: () => void): void {
    this.listeners.push(listener);
  }

  ids(): string[] {
    const ids = new Set([...this.stored.keys(), ...this.unstored.keys()]);
    return [...ids].filter((id) => !this.row(id)?.deleted);
  }

  /** Returns the games that can be read. */
  entries(): Entry[] {
    return this.ids()
      .map((id) => this.entry(id))
      .filter((entry) => typeof entry !== "string");
  }

  /** Returns a game's entry, or the reason why there is none. */
  entry(id: string): Entry | Fault {
    return readRow(this.row(id));
  }

  open(id: string): Game {
    const entry = this.entry(id);
    if (typeof entry === "string") throw new YtrainError(`the saved game is ${entry}`);
    return restored(entry);
  }

  variations(id: string): readonly Line[] {
    const entry = this.entry(id);
    return typeof entry === "string" ? [] : entry.variations;
  }

  /** Returns whether the browser has refused to store a game's latest state. */
  isUnsaved(id: string): boolean {
    return this.failing && this.unstored.has(id);
  }

  /** Saves a game that this tab runs, and says whether the tab goes on running it. */
  play(entry: Entry, running: boolean): void {
    const [{ tab }, { id }, last] = [this, entry, this.queue.at(-1)];
    if (last?.type === "play" && last.id === id) this.queue.pop(); // This change supersedes it.
    this.submit({ type: "play", id, tab, entry: { ...entry, runner: running ? tab : null } });
  }

  discard(id: string): void {
    this.submit({ type: "discard", id, tab: this.tab });
  }

  /** Makes this the tab that runs a game. */
  claim(id: string): void {
    const entry = this.entry(id);
    if (typeof entry === "string") return;
    const seen = { runner: entry.runner, moves: entry.moves };
    this.submit({ type: "claim", id, tab: this.tab, seen });
  }

  /** Adds a game. `revive` says whether to bring it back if it was deleted. */
  add(entry: Entry, revive = false): void {
    this.submit({ type: "add", id: entry.id, entry, revive });
  }

  /**
   * Adds games from a file, and returns how many of them were new. If they do not fit in the
   * browser's storage, it adds none and throws.
   */
  async addAll(entries: readonly Entry[]): Promise<number> {
    const changes = entries.map((entry): Change => ({
      type: "add",
      id: entry.id,
      entry,
      revive: true,
    }));
    await this.work;
    const before = new Set(this.ids());
    // These changes are not queued, since a file that never fits would keep later games out.
    await this.inTurn(() => this.write(changes)).catch(() => {
      throw new YtrainError("this browser’s storage is full or off");
    });
    this.changed();
    return this.ids().filter((id) => !before.has(id)).length;
  }

  /** Saves the server's latest state of an online game. */
  follow(entry: Entry, revive: boolean): void {
    this.submit({ type: "follow", id: entry.id, entry, revive });
  }

  /** Marks an online game as gone from the server. A game with no moves is removed. */
  unseat(id: string): void {
    this.submit({ type: "unseat", id });
  }

  addVariation(id: string, line: Line): void {
    this.submit({ type: "add variation", id, line });
  }

  removeVariation(id: string, line: Line): void {
    this.submit({ type: "remove variation", id, line });
  }

  remove(id: string): void {
    this.submit({ type: "delete", id });
  }

  private row(id: string): Row | undefined {
    return this.unstored.get(id) ?? this.stored.get(id);
  }

  private get waiting(): Change[] {
    return [...[...this.recovered.values()].flat(), ...this.queue];
  }

  private submit(...changes: Change[]): void {
    this.queue.push(...changes);
    void this.inTurn(() => this.flush());
    this.changed();
  }

  private async flush(): Promise<void> {
    const [changes, keys] = [new Set(this.waiting), [...this.recovered.keys()]];
    if (!changes.size && !keys.length) return;
    try {
      await this.write([...changes]);
      this.queue = this.queue.filter((change) => !changes.has(change));
      for (const key of keys) if (this.recovered.delete(key)) removeLeftover(key);
      this.failing = false;
    } catch {
      this.failing = true;
    }
    this.changed();
  }

  private async write(changes: readonly Change[]): Promise<void> {
    const rows = await this.database.write(changes);
    for (const row of rows) this.stored.set(row.id, row);
    this.channel.postMessage(rows.map(({ id }) => id));
  }

  private read(ids?: readonly string[]): void {
    void this.inTurn(async () => {
      try {
        for (const row of await this.database.read(ids)) this.stored.set(row.id, row);
      } catch {
        this.failing = true;
      }
      this.changed();
    });
  }

  /** Runs a task after all earlier ones, so that an old result never replaces a newer one. */
  private inTurn(task: () => Promise<void>): Promise<void> {
    const result = this.work.then(task);
    this.work = result.catch(() => undefined);
    return result;
  }

  private changed(): void {
    this.unstored = applied(this.waiting, (id) => this.stored.get(id));
    for (const listener of this.listeners) listener();
  }
}
