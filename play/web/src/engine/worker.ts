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

const MAX_SEATS = 3; // two players and the analysis

const aborts = new Map<number, AbortController>();
const seats = new Map<string, Ginny>();
let board = triangle(9);
let queue: Promise<Network>;
let evaluator: Evaluator | undefined;

function report(message: Report): void {
  postMessage(message);
}

async function load(modelUrl: string): Promise<Network> {
  const [model, runtime] = await download(
    [
      { url: modelUrl, what: "the model", usualSize: 1e6, cache: "no-cache" },
      { url: runtimeUrl, what: "onnxruntime", usualSize: 15e6, cache: "default" },
    ],
    (loaded, total) => report({ type: "progress", loaded, total }),
  );
  const network = interruptible(await openNetwork(model, runtime));
  // Have the browser compile the hot code now, off any game's clock.
  const budget = { simulations: 32, deadline: now() + 0.3 };
  await new Ginny(new Evaluator(network, board)).analyse(startPosition(board), budget, 0);
  report({ type: "ready" });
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
  try {
    const ginny = seated(job.seat, network, position);
    const thought = await ginny.analyse(position, { simulations, deadline, signal }, temperature);
    report({ type: "thought", id, thought });
  } catch (error) {
    if (error !== signal.reason) throw error;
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
    queue = load(order.modelUrl);
  } else {
    const control = new AbortController();
    aborts.set(order.job.id, control);
    queue = queue.then((network) => search(network, order.job, control.signal));
  }
  queue.catch((error: unknown) => report({ type: "failure", reason: messageOf(error) }));
};
