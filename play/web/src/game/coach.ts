/** Ginny's opinions for the learning aids, worked out while it has no move to make. */

import type { Engine, Thought } from "../engine/client";
import { BLACK, type Position } from "../rules";

interface Effort {
  readonly simulations: number;
  readonly seconds: number;
}
const GLANCE: Effort = { simulations: 0, seconds: 0 };
const GRAPH: Effort = { simulations: 48, seconds: 0.3 };
const ADVICE: Effort = { simulations: 256, seconds: 1.5 };

export class Coach {
  private readonly known = new WeakMap<Position, { effort: Effort; thought: Thought }>();
  private job: { position: Position; effort: Effort; control: AbortController } | null = null;

  constructor(
    private readonly onChange: () => void,
    private readonly onEngineFailure: (error: unknown) => void,
  ) {}

  /** Replaces the list of work. The graph is sketched from raw values first, then searched. */
  want(engine: Engine | null, advice: Position | null, graph: readonly Position[]): void {
    const each = (positions: readonly Position[], effort: Effort): [Position, Effort][] =>
      positions.filter(({ winner }) => winner === null).map((position) => [position, effort]);
    const wanted = [
      ...each(advice ? [advice] : [], ADVICE),
      ...each(graph, GLANCE),
      ...each(graph, GRAPH),
    ];
    const next = engine && wanted.find(([position, effort]) => !this.thought(position, effort));
    if (next && this.job?.position === next[0] && this.job.effort === next[1]) return;
    this.job?.control.abort();
    this.job = null;
    if (next) void this.study(engine, ...next);
  }

  advice(position: Position): Thought | undefined {
    return this.thought(position, ADVICE);
  }

  blackWinRate(position: Position): number | undefined {
    if (position.winner !== null) return position.winner === BLACK ? 1 : 0;
    const rate = this.thought(position, GLANCE)?.winRate;
    return rate === undefined || position.toMove === BLACK ? rate : 1 - rate;
  }

  private thought(position: Position, least: Effort): Thought | undefined {
    const entry = this.known.get(position);
    return entry && entry.effort.simulations >= least.simulations ? entry.thought : undefined;
  }

  private async study(engine: Engine, position: Position, effort: Effort): Promise<void> {
    const control = new AbortController();
    this.job = { position, effort, control };
    try {
      const thought = await engine.analyse(
        position,
        effort.simulations,
        effort.seconds,
        control.signal,
      );
      if (control.signal.aborted) return;
      this.known.set(position, { effort, thought });
      this.onChange();
    } catch (error) {
      if (!control.signal.aborted) this.onEngineFailure(error);
    }
  }
}
