/** Ginny's opinions for the aids and the lessons, worked out while it has no move to make. */

import { type Board, range } from "../boards/board";
import type { Engine, Thought } from "../engine/client";
import { BLACK, opensUnderPieRule, type Position, startPosition } from "../rules";

/** `review` is the search of `ytrain analyse`, so that no grade depends on the computer's speed. */
const EFFORTS = {
  glance: { simulations: 0, seconds: 0 },
  graph: { simulations: 48, seconds: 0.3 },
  advice: { simulations: 256, seconds: 1.5 },
  review: { simulations: 256, seconds: Infinity },
  defence: { simulations: 1024, seconds: 1.5 },
};
/** Positions times cells: in one step of live analysis, and in all of them, which bounds memory. */
const [LIVE_STEP, LIVE_LIMIT] = [12_000, 10_000_000];
const MAX_LIVE_VISITS = 50_000;
/** The search for a fair opening keeps no tree, so each step starts again with twice as many. */
const MAX_OPENING_VISITS = 4096;
const OPENINGS_TOGETHER = 32;

type Effort = keyof typeof EFFORTS;

export interface Study {
  readonly position: Position;
  /** `live` goes on deepening; `openings` rates every first move on the position's board. */
  readonly aim: Effort | "live" | "openings";
}

export class Coach {
  private readonly known = new WeakMap<Position, Partial<Record<Effort | "live", Thought>>>();
  private readonly openings = new WeakMap<Board, number[]>();
  /** The simulations of the last live step. */
  private readonly asked = new WeakMap<Position, number>();
  private job: { study: Study; control: AbortController } | null = null;

  constructor(
    private readonly onChange: () => void,
    private readonly onEngineFailure: (error: unknown) => void,
  ) {}

  get busy(): boolean {
    return this.job !== null;
  }

  /** Replaces the list of work, which is done in order. */
  want(engine: Engine | null, studies: readonly Study[]): void {
    const next = engine && studies.find((study) => !this.isDone(study));
    const doing = this.job?.study;
    if (next && doing?.position === next.position && doing.aim === next.aim) return;
    this.job?.control.abort();
    this.job = null;
    if (next) void this.work(engine, next);
  }

  thought(position: Position, aim: Effort | "live"): Thought | undefined {
    return this.known.get(position)?.[aim];
  }

  /** The deepest opinion, if there is one deep enough for a hint. */
  advice(position: Position): Thought | undefined {
    const { live, review, advice } = this.known.get(position) ?? {};
    const usual = review ?? advice;
    return live && (!usual || live.visits >= usual.visits) ? live : usual;
  }

  blackWinRate(position: Position): number | undefined {
    if (position.winner !== null) return position.winner === BLACK ? 1 : 0;
    const { graph, glance } = this.known.get(position) ?? {};
    const rate = (this.advice(position) ?? graph ?? glance)?.winRate;
    return rate === undefined || position.toMove === BLACK ? rate : 1 - rate;
  }

  /** Black's win rate after each first move that White leaves, for the cells rated so far. */
  openingRates(board: Board): readonly number[] {
    return this.openings.get(board) ?? [];
  }

  isDone({ position, aim }: Study): boolean {
    const cells = position.stones.length;
    if (position.winner !== null) return true;
    if (aim === "openings") return this.openingRates(position.board).length === cells;
    const thought = this.thought(position, aim);
    if (aim === "glance" || aim === "graph") return !!(thought ?? this.advice(position));
    if (aim === "advice") return !!(thought ?? this.thought(position, "review"));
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
      // Back at a position whose tree has gone, the old opinion stands until the new overtakes it.
      if (thought.visits >= visits || thought.proven) this.note(position, aim, thought);
    } else {
      const { simulations, seconds } = EFFORTS[aim];
      this.note(position, aim, await engine.analyse(position, simulations, seconds, signal));
    }
  }

  private note(position: Position, aim: Effort | "live", thought: Thought): void {
    this.known.set(position, { ...this.known.get(position), [aim]: thought });
  }
}
