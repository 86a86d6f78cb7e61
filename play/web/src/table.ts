/** The page's state: the local game, the next one's terms, and any lesson or online game. */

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

/** When Ginny plays itself, its advice stays on the board this long before it moves. */
const LINGER_MS = 700;

export class Table {
  readonly referee: Referee;
  readonly coach: Coach;
  terms: Terms;
  preferences: Preferences;
  engine: Engine | null = null;
  /** Why Ginny cannot play. */
  failure: string | null = null;
  remote: Scene | null = null;
  lesson: Lesson | null = null;
  /** Players who were chosen after the end, for whom playing on is meant. */
  successors: Players | null = null;
  private kept: GameTree;
  private hinted: Position | null = null;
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

  /** The line on the board. */
  get game(): Game {
    return this.referee.game;
  }

  get tree(): GameTree {
    return withLine(this.kept, this.game);
  }

  /** Which of the game's positions is on the board: the last, unless the player has stepped back. */
  get index(): number {
    const { positions } = this.game;
    const index = this.visited ? positions.indexOf(this.visited) : -1;
    return index < 0 ? positions.length - 1 : index;
  }

  get steppedBack(): boolean {
    return this.index < this.game.positions.length - 1;
  }

  /** Whether the board shows something other than the local game. */
  get apart(): boolean {
    return this.remote !== null || this.lesson?.apart === true;
  }

  /** Whether Ginny is playing itself. */
  get watching(): boolean {
    return this.ginnyPlays && this.game.players.every(({ ai }) => ai);
  }

  /** Whether Ginny has time for the aids. Against a person, its own move comes first. */
  get coaching(): boolean {
    return !this.ginnyPlays || this.watching;
  }

  /** A hint is for one position, but follows a game that Ginny plays alone. */
  get hinting(): boolean {
    if (!this.hinted || this.apart) return false;
    const { position } = this.scene;
    return this.watching ? this.game.positions.includes(this.hinted) : this.hinted === position;
  }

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

  /** The listener is called after every change. */
  listen(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Puts another game on the table. The one that was there stays in My games. */
  open(tree: GameTree, lesson: Lesson | null = null): void {
    this.library.save(this.tree);
    // A variation of the game on the table is this tab's own change, and no other tab's.
    if (tree.id !== this.kept.id) this.library.adopt(tree);
    [this.lesson, this.successors, this.hinted] = [lesson, null, null];
    this.change(tree);
  }

  newGame(change: Partial<Terms> = {}): void {
    this.terms = { ...this.terms, ...change };
    this.open(treeOf("local", newGame(this.terms)));
  }

  /** The same game in another state, at its last position unless another is given. */
  change(tree: GameTree, visited: Position | null = null): void {
    [this.kept, this.visited] = [tree, visited];
    this.referee.set(tree.lines[tree.active], this.paused);
  }

  stepTo(index: number): void {
    const { positions } = this.game;
    this.visited = index < positions.length - 1 ? positions[Math.max(0, index)] : null;
    this.refresh();
  }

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

  /** Time spent away from the page is charged to nobody. */
  setAway(away: boolean): void {
    this.away = away;
    this.referee.set(this.game, this.paused);
  }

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
