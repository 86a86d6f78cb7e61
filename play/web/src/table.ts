/** The page's state: the local game, the aids, the move under review, and any online game. */

import type { Engine } from "./engine/client";
import { messageOf } from "./errors";
import { Coach } from "./game/coach";
import { current, type Game, outcomeOf, playerName } from "./game/game";
import { Referee } from "./game/referee";
import type { GameStore, Switches } from "./game/storage";
import { COLOUR_NAMES, type Position, startPosition } from "./rules";
import type { Scene } from "./scene";
import { notify } from "./view/notice";

export class Table {
  readonly referee: Referee;
  readonly coach: Coach;
  engine: Engine | null = null;
  /** Why Ginny cannot play. */
  failure: string | null = null;
  remote: Scene | null = null;
  private hinted: Position | null = null;
  private reviewed: Position | null = null;
  private readonly listeners: (() => void)[] = [];

  constructor(
    game: Game,
    readonly switches: Switches,
    private readonly store: GameStore,
  ) {
    const fail = (error: unknown): void => this.setEngine(null, messageOf(error));
    this.referee = new Referee(game, () => this.changed(), fail);
    this.coach = new Coach(() => this.refresh(), fail);
  }

  get game(): Game {
    return this.referee.game;
  }

  /** Which of the game's positions is on the board: the last, unless the player has stepped back. */
  get index(): number {
    const { positions } = this.game;
    const index = this.reviewed ? positions.indexOf(this.reviewed) : -1;
    return index < 0 ? positions.length - 1 : index;
  }

  /** Where the game on show began. */
  get start(): Position {
    const online = this.remote?.position;
    return online ? startPosition(online.board, online.pie) : this.game.positions[0];
  }

  get reviewing(): boolean {
    return this.index < this.game.positions.length - 1;
  }

  get hinting(): boolean {
    return this.hinted === this.scene.position;
  }

  get scene(): Scene {
    if (this.remote) return this.remote;
    const { game, referee } = this;
    const outcome = outcomeOf(game);
    const doing = this.engine ? "is thinking" : this.failure ? "cannot play" : "is loading";
    const mayMove = !outcome && !referee.ginnyToMove && !this.reviewing;
    return {
      position: game.positions[this.index],
      names: [playerName(game.players[0]), playerName(game.players[1])],
      clock: referee.clock,
      outcome,
      status: referee.ginnyToMove
        ? `${COLOUR_NAMES[current(game).toMove]} to move: Ginny ${doing}`
        : undefined,
      onMove: mayMove ? (move) => referee.move(move) : undefined,
    };
  }

  /** The listener is called after every change. */
  listen(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Puts another game on the table. Rather than ask first, it offers the old one back. */
  replace(game: Game): void {
    const old = this.game;
    this.change(game);
    if (old.positions.length > 2 && !outcomeOf(old)) {
      notify("Your game was put aside.", { label: "Bring it back", run: () => this.change(old) });
    }
  }

  change(game: Game): void {
    this.reviewed = null;
    this.referee.set(game);
  }

  review(index: number): void {
    const { positions } = this.game;
    this.reviewed = index < positions.length - 1 ? positions[Math.max(0, index)] : null;
    this.refresh();
  }

  hint(): void {
    this.hinted = this.hinting ? null : this.scene.position;
    this.refresh();
  }

  setSwitch(name: string, on: boolean): void {
    this.switches[name] = on;
    this.changed();
  }

  setEngine(engine: Engine | null, failure: string | null = null): void {
    [this.engine, this.failure] = [engine, failure];
    this.referee.setEngine(engine);
  }

  setRemote(scene: Scene | null): void {
    const switched = !scene !== !this.remote;
    this.remote = scene;
    if (switched) this.referee.setPaused(scene !== null);
    else this.refresh();
  }

  private changed(): void {
    this.store.save(this.game, this.switches);
    this.refresh();
  }

  private refresh(): void {
    const { heat, graph } = this.switches;
    const free = !this.remote && !this.referee.ginnyToMove;
    const advice = heat || this.hinting ? this.scene.position : null;
    this.coach.want(free ? this.engine : null, advice, graph ? this.game.positions : []);
    for (const listener of this.listeners) listener();
  }
}
