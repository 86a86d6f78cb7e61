/**
 * This module runs the searches for the aids (the hint, the heat map and the win-rate graph) and
 * the lessons (the review, the analysis board and the puzzles). They run while Ginny, the computer
 * player, is not searching for a move of its own.
 */

import { type Board, range } from "../boards/board";
import type { Engine, Thought } from "../engine/client";
import { BLACK, opensUnderPieRule, type Position, startPosition } from "../rules";

/**
 * These are the search budgets for each purpose. `review` has the budget of `ytrain analyse` and no
 * time limit, so that no grade depends on the computer's speed.
 */
const EFFORTS = {
  glance: { simulations: 0, seconds: 0 },
  graph: { simulations: 48, seconds: 0.3 },
  advice: { simulations: 256, seconds: 1.5 },
  review: { simulations: 256, seconds: Infinity },
  defence: { simulations: 1024, seconds: 1.5 },
};
/**
 * Live analysis searches one position more and more deeply, in steps. These limits apply to the
 * number of simulations multiplied by the number of cells. The first limits one step. The second
 * limits all the steps together, and so bounds the search tree's memory.
 */
const [LIVE_STEP, LIVE_LIMIT] = [12_000, 10_000_000];
const MAX_LIVE_VISITS = 50_000;
/**
 * The search for a fair first move under the pie rule keeps no tree, and so cannot be continued.
 * Instead, each step of live analysis repeats it with twice as many simulations, until their number
 * reaches this limit.
 */
const MAX_OPENING_VISITS = 4096;
const OPENINGS_TOGETHER = 32;

/** An aim is the purpose of a search: `live`, which keeps deepening, or a budget in EFFORTS. */
export type Aim = keyof typeof EFFORTS | "live";

/** A study is a request to search one position for one purpose. */
export interface Study {
  readonly position: Position;
  /** The purpose. `openings` rates every first move on the position's board. */
  readonly aim: Aim | "openings";
}

/** The coach runs the studies that are wanted, one at a time, and caches their results. */
export class Coach {
  private readonly known = new WeakMap<Position, Partial<Record<Aim, Thought>>>();
  private readonly openings = new WeakMap<Board, number[]>();
  /** The number of simulations that each position's last step of live analysis asked for. */
  private readonly asked = new WeakMap<Position, number>();
  private job: { study: Study; control: AbortController } | null = null;

  constructor(
    private readonly onChange: () => void,
    private readonly onEngineFailure: (error: unknown) => void,
  ) {}

  get busy(): boolean {
    return this.job !== null;
  }

  /**
   * Replaces the list of studies, and starts the first that is not done. Any other study that is
   * running is aborted.
   */
  want(engine: Engine | null, studies: readonly Study[]): void {
    const next = engine && studies.find((study) => !this.isDone(study));
    const doing = this.job?.study;
    if (next && doing?.position === next.position && doing.aim === next.aim) return;
    this.job?.control.abort();
    this.job = null;
    if (next) void this.work(engine, next);
  }

  thought(position: Position, aim: Aim): Thought | undefined {
    return this.known.get(position)?.[aim];
  }

  /** Returns Black's chance by the search of this aim, or by a quicker one until that is done. */
  blackWinRate(position: Position, aim: Aim): number | undefined {
    if (position.winner !== null) return position.winner === BLACK ? 1 : 0;
    const known = this.known.get(position) ?? {};
    const rate = (known[aim] ?? known.advice ?? known.graph ?? known.glance)?.winRate;
    return rate === undefined || position.toMove === BLACK ? rate : 1 - rate;
  }

  /** Returns Black's win rate after each first move rated so far, if White does not swap. */
  openingRates(board: Board): readonly number[] {
    return this.openings.get(board) ?? [];
  }

  isDone({ position, aim }: Study): boolean {
    const cells = position.stones.length;
    if (position.winner !== null) return true;
    if (aim === "openings") return this.openingRates(position.board).length === cells;
    const thought = this.thought(position, aim);
    if (aim === "glance" || aim === "graph") return !!(thought ?? this.thought(position, "advice"));
    if (aim !== "live" || !thought) return !!thought;
    if (opensUnderPieRule(position)) return (this.asked.get(position) ?? 0) >= MAX_OPENING_VISITS;
    return thought.proven || thought.visits >= Math.min(MAX_LIVE_VISITS, LIVE_LIMIT / cells);
  }

  private async work(engine: Engine, study: Study): Promise<void> {
    const control = new AbortController();
    this.job = { study, control };
    try {
      await this.step(engine, study, control.signal);
      if (control.signal.aborted) return;
      this.job = null;
      this.onChange();
    } catch (error) {
      if (!control.signal.aborted) this.onEngineFailure(error);
    }
  }

  private async step(engine: Engine, { position, aim }: Study, signal: AbortSignal): Promise<void> {
    const { board, stones } = position;
    if (aim === "openings") {
      const rated = this.openingRates(board);
      const cells = range(stones.length).slice(rated.length, rated.length + OPENINGS_TOGETHER);
      const rates = await engine.rateOpenings(startPosition(board), cells, signal);
      this.openings.set(board, [...rated, ...rates]);
    } else if (aim === "live") {
      const visits = this.thought(position, aim)?.visits ?? 0;
      const step = Math.min(256, Math.ceil(LIVE_STEP / stones.length));
      const doubled = Math.max(step, 2 * (this.asked.get(position) ?? 0));
      const simulations = opensUnderPieRule(position) ? doubled : step;
      const thought = await engine.deepen(position, simulations, signal);
      this.asked.set(position, simulations);
      // On returning to a position whose tree was discarded, keep the old result until the new
      // search has as many visits.
      if (thought.visits >= visits || thought.proven) this.note(position, aim, thought);
    } else {
      const { simulations, seconds } = EFFORTS[aim];
      // Advice starts from no tree, and the other aims have a tree each, so that no result depends
      // on which other aids are on.
      const tree = aim === "advice" ? null : aim;
      this.note(position, aim, await engine.analyse(position, simulations, seconds, signal, tree));
    }
  }

  private note(position: Position, aim: Aim, thought: Thought): void {
    this.known.set(position, { ...this.known.get(position), [aim]: thought });
  }
}
