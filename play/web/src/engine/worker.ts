/** Ginny's thread: loads the model, then searches one job at a time. */

import runtimeUrl from "onnxruntime-web/ort-wasm-simd-threaded.wasm?url";
import { triangle } from "../boards/grids";
import { messageOf } from "../errors";
import { type Position, startPosition } from "../rules";
import { download } from "./download";
import { Evaluator, type Network, now } from "./evaluator";
import { openNetwork } from "./network";
import { Ginny } from "./player";
import type { Job, Order, Report } from "./protocol";
import { remoteNetwork } from "./remote";

const MAX_SEATS = 3; // two players and the analysis

const warmUp = new AbortController();
const aborts = new Map<number, AbortController>();
const seats = new Map<string, Ginny>();
let board = triangle(9);
let queue: Promise<Network>;
let evaluator: Evaluator | undefined;

function report(message: Report): void {
  postMessage(message);
}

function unlessAborted(error: unknown): void {
  if (!(error instanceof DOMException && error.name === "AbortError")) throw error;
}

async function downloadNetwork(modelUrl: string): Promise<Network> {
  const [model, runtime] = await download(
    [
      { url: modelUrl, what: "the model", usualSize: 1e6, cache: "no-cache" },
      { url: runtimeUrl, what: "onnxruntime", usualSize: 15e6, cache: "default" },
    ],
    (loaded, total) => report({ type: "progress", loaded, total }),
  );
  return interruptible(await openNetwork(model, runtime));
}

async function load(url: string, remote: boolean): Promise<Network> {
  const network = remote ? remoteNetwork(url) : await downloadNetwork(url);
  // The browser compiles code as it is used. The first run is the slowest, so no clock pays for
  // it; the rest of the warm-up gives way to the first job.
  const [ginny, start] = [new Ginny(new Evaluator(network, board)), startPosition(board)];
  await ginny.analyse(start, { simulations: 0, deadline: 0 }, 0);
  report({ type: "ready" });
  const budget = { simulations: 300, deadline: Infinity, signal: warmUp.signal };
  await ginny.analyse(start, budget, 0).catch(unlessAborted);
  return network;
}

/** Lets an abort be delivered after each run. A timer would be too slow: it waits at least 4 ms. */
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

function seated(seat: string, network: Network, position: Position): Ginny {
  if (evaluator?.board !== position.board) {
    evaluator = new Evaluator(network, position.board);
    seats.clear();
  }
  const ginny = seats.get(seat) ?? new Ginny(evaluator);
  seats.delete(seat);
  if (seats.size === MAX_SEATS) seats.delete([...seats.keys()][0]); // the longest idle
  seats.set(seat, ginny);
  return ginny;
}

async function search(network: Network, job: Job, signal: AbortSignal): Promise<Network> {
  board = job.board ?? board;
  const { id, simulations, seconds, temperature } = job;
  const position = { ...job.position, board };
  const deadline = now() + seconds - Math.max(0, Date.now() - job.sent) / 1000;
  await seated(job.seat, network, position)
    .analyse(position, { simulations, deadline, signal }, temperature)
    .then((thought) => report({ type: "thought", id, thought }), unlessAborted);
  aborts.delete(id);
  return network;
}

onmessage = ({ data: order }: MessageEvent<Order>) => {
  if (order.type === "abort") {
    aborts.get(order.id)?.abort();
    return;
  }
  if (order.type === "load") {
    queue = load(order.url, order.remote);
  } else {
    warmUp.abort();
    const control = new AbortController();
    aborts.set(order.job.id, control);
    queue = queue.then((network) => search(network, order.job, control.signal));
  }
  queue.catch((error: unknown) => report({ type: "failure", reason: messageOf(error) }));
};
