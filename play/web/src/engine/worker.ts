/**
 * This is the web worker that runs Ginny, the computer player. It loads the model, and then runs
 * one job at a time.
 */

import runtimeUrl from "onnxruntime-web/ort-wasm-simd-threaded.wasm?url";
import { range } from "../boards/board";
import { triangle } from "../boards/grids";
import { messageOf } from "../errors";
import { startPosition } from "../rules";
import { download } from "./download";
import { type Evaluator, type Network, now } from "./evaluator";
import { type Helper, openWithHelpers, SharedEvaluator } from "./helpers";
import { rateOpenings } from "./opening";
import { Ginny } from "./player";
import type { Job, Order, Report } from "./protocol";
import { remoteNetwork } from "./remote";

/**
 * The most search trees that are kept. There is room for one for each player, and two for the
 * win-rate graph or a lesson.
 */
const MAX_SEATS = 4;

const warmUp = new AbortController();
const aborts = new Map<number, AbortController>();
const seats = new Map<string, Ginny>();
let board = triangle(9);
let queue: Promise<Network>;
let helpers: Helper[] = [];
let evaluator: Evaluator | undefined;

function report(message: Report): void {
  postMessage(message);
}

function unlessAborted(error: unknown): void {
  if (!(error instanceof DOMException && error.name === "AbortError")) throw error;
}

async function downloadNetwork(modelUrl: string, cores: number): Promise<Network> {
  const [model, runtime] = await download(
    [
      { url: modelUrl, what: "the model", usualSize: 1e6, cache: "no-cache" },
      { url: runtimeUrl, what: "onnxruntime", usualSize: 15e6, cache: "default" },
    ],
    (loaded, total) => report({ type: "progress", loaded, total }),
  );
  const opened = await openWithHelpers(cores, model, runtime);
  helpers = opened.helpers;
  return interruptible(opened.network);
}

async function load(url: string, remote: boolean, cores: number): Promise<Network> {
  const network = remote ? remoteNetwork(url) : await downloadNetwork(url, cores);
  // The browser compiles code as it is used, so the first run is the slowest. That run is made
  // before "ready" is reported, so that it uses none of Ginny's time in a game. The first job
  // aborts the rest of the warm-up.
  const [first, start] = [evaluatorFor(network), startPosition(board)];
  await rateOpenings(first, start, range(helpers.length + 1));
  report({ type: "ready" });
  const budget = { simulations: 300, deadline: Infinity, signal: warmUp.signal };
  await new Ginny(first).analyse(start, budget, 0).catch(unlessAborted);
  return network;
}

/**
 * Wraps a network so that it yields to the event loop after each run, which lets an abort message
 * arrive. It uses a message channel because a timer waits at least 4 ms.
 */
function interruptible(network: Network): Network {
  const { port1, port2 } = new MessageChannel();
  return {
    sets: network.sets,
    async run(inputs) {
      const outputs = await network.run(inputs);
      await new Promise((resolve) => {
        port1.onmessage = resolve;
        port2.postMessage(null);
      });
      return outputs;
    },
  };
}

function evaluatorFor(network: Network): Evaluator {
  if (evaluator?.board !== board) {
    evaluator = new SharedEvaluator(network, board, helpers);
    seats.clear();
  }
  return evaluator;
}

/** Returns the player that holds the search tree named `seat`, and creates one if there is none. */
function seated(seat: string | null, evaluator: Evaluator): Ginny {
  if (seat === null) return new Ginny(evaluator);
  const ginny = seats.get(seat) ?? new Ginny(evaluator);
  seats.delete(seat);
  if (seats.size === MAX_SEATS) seats.delete([...seats.keys()][0]); // the least recently used
  seats.set(seat, ginny);
  return ginny;
}

async function search(network: Network, job: Job, signal: AbortSignal): Promise<Network> {
  board = job.board ?? board;
  const { id, simulations, seconds, temperature } = job;
  const position = { ...job.position, board };
  const deadline = now() + seconds - Math.max(0, Date.now() - job.sent) / 1000;
  if (!job.openings) {
    await seated(job.seat, evaluatorFor(network))
      .analyse(position, { simulations, deadline, signal }, temperature)
      .then((thought) => report({ type: "thought", id, thought }), unlessAborted);
  } else if (!signal.aborted) {
    const rates = await rateOpenings(evaluatorFor(network), position, job.openings);
    report({ type: "rates", id, rates });
  }
  aborts.delete(id);
  return network;
}

onmessage = ({ data: order }: MessageEvent<Order>) => {
  if (order.type === "abort") {
    aborts.get(order.id)?.abort();
    return;
  }
  if (order.type === "load") {
    queue = load(order.url, order.remote, order.cores);
  } else {
    warmUp.abort();
    const control = new AbortController();
    aborts.set(order.job.id, control);
    queue = queue.then((network) => search(network, order.job, control.signal));
  }
  queue.catch((error: unknown) => report({ type: "failure", reason: messageOf(error) }));
};
