/** This module runs a local game in real time. */

import type { Engine } from "../engine/client";
import { legalCells, opponent } from "../rules";
import { type Clock, now, thinkingTime, timeLeft } from "./clock";
import { added, current, type Game, isPlayable, onTheClock, withMove } from "./game";

/** Without a clock, Ginny's move takes at least this long, so that a person can follow the game. */
const PACE_MS = 220;

/** The referee runs the clocks, declares a loss on time, and asks Ginny for its moves. */
export class Referee {
  private engine: Engine | null = null;
  private paused = false;
  private held = false;
  private release: ReturnType<typeof setTimeout> | undefined;
  private running: Clock["running"] = null;
  private since = now();
  /**
   * This controller is aborted at every change of state, so that a search or a timer that began in
   * an earlier state cannot affect the present one.
   */
  private turn = new AbortController();

  constructor(
    private state: Game,
    private readonly onChange: () => void,
    private readonly onEngineFailure: (error: unknown) => void,
  ) {}

  /** Returns the game at this instant, with the elapsed time taken off the running clock. */
  get game(): Game {
    const { state, running, since } = this;
    return running === null ? state : { ...state, left: added(state.left, running, since - now()) };
  }

  get clock(): Clock | null {
    const { state, running, since } = this;
    return state.control && { left: state.left, running, since };
  }

  get ginnyToMove(): boolean {
    return isPlayable(this.state) && this.state.players[current(this.state).toMove].ai;
  }

  /** Replaces the game, restarts the clock, and starts Ginny's search if it is Ginny's turn. */
  set(game: Game, paused = this.paused): void {
    this.paused = paused;
    this.turn.abort();
    this.turn = new AbortController();
    this.state = game;
    const waiting =
      this.paused || !isPlayable(game) || (this.ginnyToMove && (!this.engine || this.held));
    [this.running, this.since] = [waiting ? null : onTheClock(game), now()];
    if (!waiting && this.engine && this.ginnyToMove) {
      void this.askGinny(this.engine, this.turn.signal);
    } else {
      this.watchFlag(this.turn.signal);
    }
    this.onChange();
  }

  /** Changes the game, unless it has ended or the running clock has just run out. */
  amend(change: (game: Game) => Game): void {
    if (isPlayable(this.state) && !this.callFlag()) this.set(change(this.game));
  }

  setEngine(engine: Engine | null): void {
    this.engine = engine;
    this.set(this.game);
  }

  /**
   * Makes Ginny and its clock wait while `held` is true, and for `linger` milliseconds afterwards.
   */
  hold(held: boolean, linger: number): void {
    if (held) {
      clearTimeout(this.release);
      this.release = undefined;
      if (!this.held) this.setHeld(true);
    } else if (this.held) {
      this.release ??= setTimeout(() => this.setHeld(false), linger);
    }
  }

  private setHeld(held: boolean): void {
    [this.held, this.release] = [held, undefined];
    this.set(this.game);
  }

  private async askGinny(engine: Engine, signal: AbortSignal): Promise<void> {
    const { control, left, players } = this.state;
    const position = current(this.state);
    const { toMove } = position;
    const seconds = control
      ? thinkingTime(left[toMove], control.increment, legalCells(position).length)
      : undefined;
    const pace = control ? null : new Promise((resolve) => setTimeout(resolve, PACE_MS));
    try {
      const { move } = await engine.think(position, players[toMove].skill, seconds, signal);
      await pace;
      if (!signal.aborted) this.set(withMove(this.game, move));
    } catch (error) {
      if (!signal.aborted) this.onEngineFailure(error);
    }
  }

  /** Sets a timer that ends the game when the running clock reaches zero. */
  private watchFlag(signal: AbortSignal): void {
    const { clock, running } = this;
    if (!clock || running === null) return;
    const timer = setTimeout(
      () => {
        if (!this.callFlag()) this.watchFlag(signal);
      },
      Math.ceil(1000 * timeLeft(clock, running)),
    );
    signal.addEventListener("abort", () => clearTimeout(timer));
  }

  /** Ends the game if the running clock has reached zero, and returns whether it had. */
  private callFlag(): boolean {
    const { game, running } = this;
    if (running === null || game.left[running] > 0) return false;
    this.set({ ...game, ending: { winner: opponent(running), by: "time" } });
    return true;
  }
}
