/** This module holds the page's state, which the panels read, change and listen to. */

import type { Engine } from "./engine/client";
import { messageOf } from "./errors";
import { now } from "./game/clock";
import {
  current,
  type Game,
  isPlayable,
  outcomeOf,
  personOf,
  playerName,
  withMove,
} from "./game/game";
import { Match } from "./game/match";
import { newGame, type Terms } from "./game/terms";
import type { Line } from "./game/variations";
import { aidStudies } from "./learn/aid-studies";
import { type Aim, Coach } from "./learn/coach";
import { COLOUR_NAMES, type Colour, type Position } from "./rules";
import type { Lesson, Scene } from "./scene";
import type { Library } from "./storage/library";
import type { Preferences, TableState, TableStore } from "./storage/table-store";

/** When Ginny plays itself, its advice stays on the board for this long before it moves. */
const LINGER_MS = 700;

/**
 * The table is the state of one tab: its game, the settings for the next game, and any lesson or
 * online game that has taken over the board. A lesson only refers to a game, and never changes it.
 */
export class Table {
  readonly match: Match;
  readonly coach: Coach;
  /** The settings for the next game. */
  terms: Terms;
  preferences: Preferences;
  engine: Engine | null = null;
  /** The reason why Ginny cannot play, if it failed to load or to search. */
  failure: string | null = null;
  /** The scene of the online game, while one is shown. */
  remote: Scene | null = null;
  lesson: Lesson | null = null;
  /** The position for which a hint was asked. */
  private hinted: Position | null = null;
  /** The position that the player has stepped back to, or null for the latest one. */
  private visited: Position | null = null;
  /** Whether the user has yet to see this tab. No clock runs until then. */
  private unseen = true;
  private closed = false;
  private readonly listeners: (() => void)[] = [];

  constructor(
    { game, terms, preferences }: TableState,
    readonly library: Library,
    private readonly store: TableStore,
  ) {
    [this.terms, this.preferences] = [terms, preferences];
    const fail = (error: unknown): void => this.setEngine(null, messageOf(error));
    this.coach = new Coach(() => this.refresh(), fail);
    this.match = new Match(game, library, {
      changed: () => this.changed(),
      deleted: () => this.match.open(newGame(this.terms)),
      engineFailed: fail,
    });
    library.listen(() => {
      const studied = this.lesson?.subject;
      if (studied && library.entry(studied.id) === "deleted") this.setLesson(null);
    });
    this.match.pause(true);
  }

  /** Returns this tab's own game, which waits while a lesson or an online game has the board. */
  get game(): Game {
    return this.match.game;
  }

  /** Returns the game that the open lesson studies, or else this tab's own game. */
  get subject(): Game {
    return this.lesson?.subject ?? this.game;
  }

  /** Returns the line that the arrow buttons step through: the subject, or a variation of it. */
  get shown(): Game {
    return this.lesson?.line ?? this.subject;
  }

  get variations(): readonly Line[] {
    return this.lesson?.variations ?? this.library.variations(this.subject.id);
  }

  /** Returns the index of the position shown: the last, unless the player has stepped back. */
  get index(): number {
    const { positions } = this.shown;
    const index = this.visited ? positions.indexOf(this.visited) : -1;
    return index < 0 ? positions.length - 1 : index;
  }

  get steppedBack(): boolean {
    return this.index < this.shown.positions.length - 1;
  }

  /** Returns whether the board shows something that cannot be stepped through. */
  get apart(): boolean {
    return this.remote !== null || this.lesson?.apart === true;
  }

  /** Returns whether the board shows the latest position of this tab's own game. */
  get live(): boolean {
    return !this.remote && !this.lesson && !this.steppedBack;
  }

  /** Returns whether Ginny is playing itself. */
  get watching(): boolean {
    return this.ginnyPlays && this.game.players.every(({ ai }) => ai);
  }

  /**
   * Returns whether Ginny is free to search for the learning aids. It is not free while it has a
   * move to make against a person.
   */
  get coaching(): boolean {
    return !this.ginnyPlays || this.watching;
  }

  /** Returns the kind of search that the aids report. In a lesson they agree with the lesson. */
  get adviceAim(): Aim {
    return this.lesson?.aim ?? "advice";
  }

  /**
   * Returns whether a hint is on. A hint lasts for one position, except that it stays on through a
   * game in which Ginny plays itself.
   */
  get hinting(): boolean {
    if (!this.hinted || this.apart) return false;
    const { position } = this.scene;
    return this.watching ? this.game.positions.includes(this.hinted) : this.hinted === position;
  }

  /** Returns what Ginny is doing when it is its turn, such as "is thinking". */
  get ginnysState(): string {
    return this.engine ? "is thinking" : this.failure ? "cannot play" : "is loading";
  }

  /** Returns the scene to show: the online game's, else the lesson's, else the local game's. */
  get scene(): Scene {
    return this.remote ?? this.lesson?.scene() ?? this.gameScene;
  }

  /** Returns the scene of the position that has been stepped to, in which nobody can move. */
  get stillScene(): Scene {
    const { shown, index, steppedBack } = this;
    const { positions, players, control, left } = shown;
    const nameOf = (colour: Colour): string =>
      colour === personOf(shown) ? "You" : playerName(players[colour]);
    const lookingBack = index ? `Looking back at move ${index}` : "Looking back at the start";
    return {
      start: positions[0],
      position: positions[index],
      latest: current(shown),
      names: [nameOf(0), nameOf(1)],
      clock: control && { left, running: null, since: now() },
      outcome: outcomeOf(shown),
      status: steppedBack ? lookingBack : shown.note,
    };
  }

  private get gameScene(): Scene {
    const { game, match, stillScene } = this;
    const scene = { ...stillScene, clock: match.referee.clock };
    if (this.steppedBack || !isPlayable(game)) return scene;
    if (match.elsewhere) {
      const status = match.runner ? "Another tab is running this game" : "This game is paused";
      return { ...scene, status };
    }
    if (match.referee.ginnyToMove) {
      const mover = COLOUR_NAMES[scene.position.toMove];
      return { ...scene, status: `${mover} to move: Ginny ${this.ginnysState}` };
    }
    return { ...scene, onMove: (move) => match.amend((latest) => withMove(latest, move)) };
  }

  private get ginnyPlays(): boolean {
    const { match } = this;
    return match.referee.ginnyToMove && !match.elsewhere && !this.lesson && !this.remote;
  }

  /** Registers a listener, which is called after every change. */
  listen(listener: () => void): void {
    this.listeners.push(listener);
  }

  /**
   * Closes any lesson, and switches to another game. The game that it replaces stays in My games.
   */
  open(game: Game, variations: readonly Line[] = []): void {
    [this.lesson, this.hinted, this.visited] = [null, null, null];
    this.match.open(game, variations);
    this.pauseAsNeeded();
  }

  newGame(change: Partial<Terms> = {}): void {
    this.terms = { ...this.terms, ...change };
    this.open(newGame(this.terms));
  }

  /** Shows the position with this index, or the nearest one that exists. */
  stepTo(index: number): void {
    this.visit(index);
    this.refresh();
  }

  /** Turns the hint on or off. */
  hint(): void {
    this.hinted = this.hinting ? null : this.scene.position;
    this.refresh();
  }

  setTerms(change: Partial<Terms>): void {
    this.terms = { ...this.terms, ...change };
    this.changed();
  }

  prefer(change: Partial<Preferences>): void {
    this.preferences = { ...this.preferences, ...change };
    this.changed();
  }

  setEngine(engine: Engine | null, failure: string | null = null): void {
    [this.engine, this.failure] = [engine, failure];
    this.match.referee.setEngine(engine);
  }

  setRemote(scene: Scene | null): void {
    const switched = !scene !== !this.remote;
    this.remote = scene;
    if (switched) this.setLesson(null);
    else this.refresh();
  }

  /**
   * Opens a lesson, at the position with this index if one is given. Null goes back to the latest
   * position of this tab's game.
   */
  setLesson(lesson: Lesson | null, index?: number): void {
    this.lesson = lesson;
    if (!lesson) this.visited = null;
    if (index !== undefined) this.visit(index);
    this.pauseAsNeeded();
  }

  /** Lets the game run, now that the user can see it. */
  reveal(): void {
    this.unseen = false;
    this.pauseAsNeeded();
  }

  /** Stops the game and saves everything, as the tab closes or reloads. */
  close(): void {
    this.closed = true;
    this.match.close();
    this.library.close();
  }

  /** Tells the coach which searches are needed, saves the tab's state, and calls the listeners. */
  refresh(): void {
    const { lesson, game, terms, preferences, index } = this;
    const studies = lesson?.studies() ?? aidStudies(this);
    this.coach.want(this.coaching ? this.engine : null, studies);
    const advising = preferences.heat || this.hinting;
    this.match.referee.hold(this.watching && this.coach.busy, advising ? LINGER_MS : 0);
    const open = lesson ? { state: lesson.saved(), index } : undefined;
    this.store.save("sessionStorage", { game, terms, preferences, lesson: open });
    for (const listener of this.listeners) listener();
  }

  private visit(index: number): void {
    const { positions } = this.shown;
    this.visited = index < positions.length - 1 ? positions[Math.max(0, index)] : null;
  }

  private pauseAsNeeded(): void {
    this.match.pause(this.unseen || this.closed || this.remote !== null || this.lesson !== null);
  }

  private changed(): void {
    const { game, terms, preferences } = this;
    this.store.save("localStorage", { game, terms, preferences });
    this.refresh();
  }
}
