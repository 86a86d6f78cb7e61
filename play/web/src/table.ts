/** This module holds the page's state, which the panels read, change and listen to. */

import type { Engine } from "./engine/client";
import { messageOf } from "./errors";
import { current, type Game, outcomeOf, playerName, type Players } from "./game/game";
import { Referee } from "./game/referee";
import { newGame, type Terms } from "./game/terms";
import { type GameTree, treeOf, withLine } from "./game/variations";
import { Coach } from "./learn/coach";
import { aidStudies } from "./learn/aid-studies";
import { COLOUR_NAMES, type Position } from "./rules";
import type { Lesson, Scene } from "./scene";
import type { Library } from "./storage/library";
import type { Preferences, TableState, TableStore } from "./storage/table-store";

/** When Ginny plays itself, its advice stays on the board for this long before it moves. */
const LINGER_MS = 700;

/**
 * The table is the state of the page: the local game, the settings for the next game, and any
 * lesson or online game that has taken over the board.
 */
export class Table {
  readonly referee: Referee;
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
  /**
   * The players that the user chose after the game ended or during a lesson, if any. They replace
   * the game's own players if the user starts a variation.
   */
  successors: Players | null = null;
  /** The game and its variations. The referee has the up-to-date copy of the active line. */
  private kept: GameTree;
  /** The position for which a hint was asked. */
  private hinted: Position | null = null;
  /** The position that the player has stepped back to, or null for the latest one. */
  private visited: Position | null = null;
  private away = false;
  private readonly listeners: (() => void)[] = [];

  constructor(
    { tree, terms, preferences }: TableState,
    readonly library: Library,
    private readonly store: TableStore,
  ) {
    [this.kept, this.terms, this.preferences] = [tree, terms, preferences];
    library.adopt(tree);
    const fail = (error: unknown): void => this.setEngine(null, messageOf(error));
    this.referee = new Referee(tree.lines[tree.active], () => this.changed(), fail);
    this.coach = new Coach(() => this.refresh(), fail);
  }

  /** Returns the line of play that is on the board. */
  get game(): Game {
    return this.referee.game;
  }

  /** Returns the local game with all its variations. */
  get tree(): GameTree {
    return withLine(this.kept, this.game);
  }

  /** Returns the index of the position shown: the last, unless the player has stepped back. */
  get index(): number {
    const { positions } = this.game;
    const index = this.visited ? positions.indexOf(this.visited) : -1;
    return index < 0 ? positions.length - 1 : index;
  }

  get steppedBack(): boolean {
    return this.index < this.game.positions.length - 1;
  }

  /** Returns whether the board shows something other than the local game. */
  get apart(): boolean {
    return this.remote !== null || this.lesson?.apart === true;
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

  /**
   * Returns whether a hint is on. A hint lasts for one position, except that it stays on through a
   * game in which Ginny plays itself.
   */
  get hinting(): boolean {
    if (!this.hinted || this.apart) return false;
    const { position } = this.scene;
    return this.watching ? this.game.positions.includes(this.hinted) : this.hinted === position;
  }

  /** Returns the scene to show: the online game's, else the lesson's, else the local game's. */
  get scene(): Scene {
    return this.remote ?? this.lesson?.scene() ?? this.gameScene;
  }

  get gameScene(): Scene {
    const { game, referee, ginnyPlays } = this;
    const [outcome, latest] = [outcomeOf(game), current(game)];
    const doing = this.engine ? "is thinking" : this.failure ? "cannot play" : "is loading";
    const mayMove = !outcome && !referee.ginnyToMove && !this.steppedBack && !this.lesson;
    return {
      start: game.positions[0],
      position: game.positions[this.index],
      latest,
      names: [playerName(game.players[0]), playerName(game.players[1])],
      clock: referee.clock,
      outcome,
      status: ginnyPlays ? `${COLOUR_NAMES[latest.toMove]} to move: Ginny ${doing}` : undefined,
      onMove: mayMove ? (move) => referee.move(move) : undefined,
    };
  }

  private get ginnyPlays(): boolean {
    return this.referee.ginnyToMove && !this.lesson && !this.remote;
  }

  /** Registers a listener, which is called after every change. */
  listen(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Switches to another game. The game that it replaces stays in My games. */
  open(tree: GameTree, lesson: Lesson | null = null): void {
    this.library.save(this.tree);
    // `adopt` tells the library that this tree matches the stored copy. That is untrue of the
    // present game with a new variation, and the library would blame the difference on another tab.
    if (tree.id !== this.kept.id) this.library.adopt(tree);
    [this.lesson, this.successors, this.hinted] = [lesson, null, null];
    this.change(tree);
  }

  newGame(change: Partial<Terms> = {}): void {
    this.terms = { ...this.terms, ...change };
    this.open(treeOf("local", newGame(this.terms)));
  }

  /**
   * Replaces the present game with another state of the same game, and shows its last position
   * unless `visited` is given.
   */
  change(tree: GameTree, visited: Position | null = null): void {
    [this.kept, this.visited] = [tree, visited];
    this.referee.set(tree.lines[tree.active], this.paused);
  }

  /** Shows the game's position with this index, or the nearest one that exists. */
  stepTo(index: number): void {
    const { positions } = this.game;
    this.visited = index < positions.length - 1 ? positions[Math.max(0, index)] : null;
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
    this.referee.setEngine(engine);
  }

  setRemote(scene: Scene | null): void {
    const switched = !scene !== !this.remote;
    this.remote = scene;
    if (switched) this.setLesson(null);
    else this.refresh();
  }

  setLesson(lesson: Lesson | null): void {
    const tree = this.lesson?.close?.() ?? this.tree;
    this.lesson = lesson;
    this.change(tree, tree.active === this.kept.active ? this.visited : null);
  }

  /** Pauses the game while the user is away from the page, so that no clock runs. */
  setAway(away: boolean): void {
    this.away = away;
    this.referee.set(this.game, this.paused);
  }

  /** Tells the coach which searches are needed, and then calls the listeners. */
  refresh(): void {
    const studies = [...(this.lesson?.studies() ?? []), ...aidStudies(this)];
    this.coach.want(this.coaching ? this.engine : null, studies);
    const advising = this.preferences.heat || this.hinting;
    this.referee.hold(this.watching && this.coach.busy, advising ? LINGER_MS : 0);
    for (const listener of this.listeners) listener();
  }

  private get paused(): boolean {
    return this.away || this.remote !== null || this.lesson !== null;
  }

  private changed(): void {
    this.kept = { ...this.kept, id: this.library.save(this.tree) };
    this.store.save(this);
    this.refresh();
  }
}
