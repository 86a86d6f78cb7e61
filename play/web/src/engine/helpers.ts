/**
 * This module spreads each batch of positions over the computer's cores. WebAssembly's own threads
 * need HTTP headers that a static host does not send, so each extra core gets a worker with its own
 * copy of the network.
 */

import type { Board } from "../boards/board";
import { type Evaluation, Evaluator, type Network, now } from "./evaluator";
import type { Setting } from "./features";
import { openNetwork } from "./network";
import type { HelperOrder, HelperReport } from "./protocol";

/**
 * Most searches evaluate only a few positions at a time, so more workers would cost memory and save
 * little time.
 */
const MAX_CORES = 4;
/**
 * A worker that is this far behind the search's own thread is given up. The browser reports nothing
 * if it kills a worker, and Ginny would otherwise wait for it for ever.
 */
const PATIENCE_MS = 5000;

/** This class controls one extra worker, which takes one request at a time. */
export class Helper {
  private readonly worker = new Worker(new URL("./helper-worker.ts", import.meta.url), {
    type: "module",
  });
  private board: Board | null = null;
  private answer?: (evaluations: null) => void;

  /** Whether the worker has failed or been given up. */
  lost = false;

  open(model: Uint8Array, runtime: Uint8Array): Promise<Evaluation[] | null> {
    return this.ask({ type: "open", model, runtime });
  }

  /** Returns the evaluations, or null if the worker is lost. */
  evaluate(board: Board, settings: readonly Setting[]): Promise<Evaluation[] | null> {
    const changed = board === this.board ? null : board;
    this.board = board;
    // A setting may be a leaf of the search, which refers to its node. Posting it as it is would
    // copy the whole tree to the worker.
    const bare = settings.map(({ stones, toMove }) => ({ stones, toMove }));
    return this.ask({ type: "evaluate", board: changed, settings: bare });
  }

  /** Waits for an answer from this worker, and gives the worker up if none comes in time. */
  waitFor<Answer>(answer: Promise<Answer>): Promise<Answer> {
    const timer = setTimeout(() => this.giveUp(), PATIENCE_MS);
    return answer.finally(() => clearTimeout(timer));
  }

  private ask(order: HelperOrder): Promise<Evaluation[] | null> {
    return new Promise((resolve) => {
      this.answer = resolve;
      this.worker.onmessage = ({ data }: MessageEvent<HelperReport>) => {
        if ("failure" in data) this.giveUp();
        else resolve(data.evaluations);
      };
      this.worker.onerror = (event) => {
        event.preventDefault();
        this.giveUp();
      };
      this.worker.postMessage(order);
    });
  }

  private giveUp(): void {
    this.lost = true;
    this.worker.terminate();
    this.answer?.(null);
  }
}

/**
 * Opens the network on this thread, and starts a worker for each other core, using at most
 * MAX_CORES cores in all. A worker that is lost, now or later, only makes the search slower.
 */
export async function openWithHelpers(
  cores: number,
  model: Uint8Array,
  runtime: Uint8Array,
): Promise<{ network: Network; helpers: Helper[] }> {
  // Some older browsers do not let a worker start other workers.
  const length = typeof Worker === "undefined" ? 0 : Math.min(cores, MAX_CORES) - 1;
  const helpers = Array.from({ length }, () => new Helper());
  const openings = helpers.map((helper) => helper.open(model, runtime));
  const network = await openNetwork(model, runtime);
  await Promise.all(helpers.map((helper, index) => helper.waitFor(openings[index])));
  return { network, helpers };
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
    const working = this.helpers.filter(({ lost }) => !lost);
    const cores = Math.min(working.length + 1, settings.length);
    if (cores < 2) return super.evaluate(settings);
    const edge = (core: number): number => Math.ceil((core * settings.length) / cores);
    const share = (core: number): Setting[] => settings.slice(edge(core), edge(core + 1));
    const start = now();
    const helpers = working.slice(0, cores - 1);
    const asked = helpers.map((helper, index) => helper.evaluate(this.board, share(index + 1)));
    const evaluations = await super.evaluate(share(0));
    for (const [index, helper] of helpers.entries()) {
      const theirs = await helper.waitFor(asked[index]);
      evaluations.push(...(theirs ?? (await super.evaluate(share(index + 1)))));
    }
    const runs = evaluations.filter(({ proof }) => !proof).length;
    if (runs) this.secondsPerPosition = (now() - start) / runs;
    return evaluations;
  }
}
