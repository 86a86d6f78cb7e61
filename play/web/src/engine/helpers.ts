/**
 * This module spreads each batch of positions over the computer's cores. WebAssembly's own threads
 * need HTTP headers that a static host does not send, so each extra core gets a worker with its own
 * copy of the network.
 */

import type { Board } from "../boards/board";
import { type Evaluation, Evaluator, type Network, now } from "./evaluator";
import type { Setting } from "./features";
import type { HelperOrder, HelperReport } from "./protocol";

/**
 * Most searches evaluate only a few positions at a time, so more workers would cost memory and save
 * little time.
 */
const MAX_CORES = 4;

/** This class controls one extra worker, which takes one request at a time. */
export class Helper {
  private readonly worker = new Worker(new URL("./helper-worker.ts", import.meta.url), {
    type: "module",
  });
  private board: Board | null = null;

  async open(model: Uint8Array, runtime: Uint8Array): Promise<this> {
    try {
      await this.ask({ type: "open", model, runtime });
      return this;
    } catch (error) {
      this.worker.terminate();
      throw error;
    }
  }

  evaluate(board: Board, settings: readonly Setting[]): Promise<Evaluation[]> {
    const changed = board === this.board ? null : board;
    this.board = board;
    // A setting may be a leaf of the search, which refers to its node. Posting it as it is would
    // copy the whole tree to the worker.
    const bare = settings.map(({ stones, toMove }) => ({ stones, toMove }));
    return this.ask({ type: "evaluate", board: changed, settings: bare });
  }

  private ask(order: HelperOrder): Promise<Evaluation[]> {
    return new Promise((resolve, reject) => {
      this.worker.onmessage = ({ data }: MessageEvent<HelperReport>) => {
        if ("failure" in data) reject(new Error(data.failure));
        else resolve(data.evaluations);
      };
      this.worker.onerror = (event) => {
        event.preventDefault();
        reject(new Error(event.message));
      };
      this.worker.postMessage(order);
    });
  }
}

/**
 * Starts a worker for each core but the caller's, using at most MAX_CORES cores in all. A worker
 * that cannot start is left out, which only makes the search slower.
 */
export async function startHelpers(
  cores: number,
  model: Uint8Array,
  runtime: Uint8Array,
): Promise<Helper[]> {
  const length = Math.min(cores, MAX_CORES) - 1;
  const starts = Array.from({ length }, async () => new Helper().open(model, runtime));
  const outcomes = await Promise.allSettled(starts);
  return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
}

/**
 * This evaluator splits each batch between its own thread and the extra workers. The batches are
 * the same as on a single core, so the search and its answer are the same too.
 */
export class SharedEvaluator extends Evaluator {
  constructor(
    network: Network,
    board: Board,
    private readonly helpers: readonly Helper[],
  ) {
    super(network, board);
  }

  override async evaluate(settings: readonly Setting[]): Promise<Evaluation[]> {
    const cores = Math.min(this.helpers.length + 1, settings.length);
    if (cores < 2) return super.evaluate(settings);
    const edge = (core: number): number => Math.ceil((core * settings.length) / cores);
    const share = (core: number): Setting[] => settings.slice(edge(core), edge(core + 1));
    const start = now();
    const theirs = this.helpers
      .slice(0, cores - 1)
      .map((helper, index) => helper.evaluate(this.board, share(index + 1)));
    const evaluations = (await Promise.all([super.evaluate(share(0)), ...theirs])).flat();
    const runs = evaluations.filter(({ proof }) => !proof).length;
    if (runs) this.secondsPerPosition = (now() - start) / runs;
    return evaluations;
  }
}
