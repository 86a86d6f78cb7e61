/**
 * This module connects a tab's game to the library. Only one tab at a time runs a game, which means
 * that it keeps the clocks, asks for Ginny's moves and saves what happens. Any other tab that has
 * the same game open only shows it.
 */

import type { Library } from "../storage/library";
import { type Entry, entryOf, restored } from "../storage/saved-game";
import { type Game, isBlank, isPlayable, newId } from "./game";
import { Referee } from "./referee";
import type { Line } from "./variations";

/** A running clock is saved this often, so that a crash gives a player little time back. */
const SAVE_CLOCK_MS = 1000;

export interface MatchListener {
  changed(): void;
  /** Reports that the game was deleted, in this tab or another. The listener must open another. */
  deleted(): void;
  engineFailed(error: unknown): void;
}

export class Match {
  readonly referee: Referee;
  private paused = false;
  /** The stored state that was last copied from the library. */
  private followed: Entry | null = null;
  private clockSaver: ReturnType<typeof setInterval> | undefined;

  constructor(
    game: Game,
    private readonly library: Library,
    private readonly listener: MatchListener,
  ) {
    this.referee = new Referee(
      game,
      () => this.changed(),
      (error) => listener.engineFailed(error),
    );
    library.listen(() => this.follow());
  }

  get game(): Game {
    return this.referee.game;
  }

  /** Returns whether the game could go on, but is not this tab's to run. */
  get elsewhere(): boolean {
    return isPlayable(this.game) && !this.runs(this.game);
  }

  /**
   * Returns the id of the tab that runs the game, or null if none does or the game is not stored.
   */
  get runner(): string | null {
    const entry = this.library.entry(this.game.id);
    return typeof entry === "string" ? null : entry.runner;
  }

  /** Changes the game, provided that it is in progress and that this tab runs it. */
  amend(change: (game: Game) => Game): void {
    if (!this.elsewhere) this.referee.amend(change);
  }

  /**
   * Leaves the present game for another. If that game is in the library, it is opened as the
   * library has it, and this tab takes it over. Otherwise it is stored with these variations.
   */
  open(game: Game, variations: readonly Line[] = []): void {
    const before = this.game;
    if (before.id !== game.id) {
      this.set(game);
      this.release(before);
    }
    for (const line of variations) this.library.addVariation(game.id, line);
    this.takeOver();
  }

  /** Makes this the tab that runs the game. The tab that ran it until now stops. */
  takeOver(): void {
    this.followed = null;
    this.follow();
    if (!this.elsewhere) return;
    this.library.claim(this.game.id);
    this.set(this.game);
  }

  /** Stops or restarts the clocks and Ginny. */
  pause(paused: boolean): void {
    this.paused = paused;
    this.set(this.game);
  }

  /** Stops the game and saves it, so that any tab may take it over. */
  close(): void {
    this.pause(true);
    this.release(this.game);
  }

  private runs({ id }: Game): boolean {
    const entry = this.library.entry(id);
    return typeof entry === "string" ? entry === "missing" : entry.runner === this.library.tab;
  }

  private set(game: Game): void {
    this.referee.set(game, this.paused || !this.runs(game));
  }

  private changed(): void {
    clearInterval(this.clockSaver);
    if (typeof this.referee.clock?.running === "number") {
      this.clockSaver = setInterval(() => this.save(), SAVE_CLOCK_MS);
    }
    this.save();
    this.listener.changed();
  }

  private save(): void {
    const { game, library } = this;
    if (!this.runs(game)) return;
    const stored = library.entry(game.id) !== "missing";
    if (!isBlank(game) || library.variations(game.id).length) {
      library.play(entryOf(game), isPlayable(game));
    } else if (stored) {
      // Every move has been taken back. The id is not used again, as it now marks a deleted game.
      this.set({ ...game, id: newId() });
      library.discard(game.id);
    }
  }

  private release(game: Game): void {
    const stored = this.library.entry(game.id) !== "missing";
    if (stored && this.runs(game)) this.library.play(entryOf(game), false);
  }

  /** Shows the library's state of the game, unless this tab is the one that runs it. */
  private follow(): void {
    const { id, positions } = this.game;
    const entry = this.library.entry(id);
    if (entry === "deleted") this.listener.deleted();
    if (typeof entry === "string" || entry.runner === this.library.tab) return;
    if (entry === this.followed) return;
    this.followed = entry;
    this.set(restored(entry, positions[0]));
  }
}
