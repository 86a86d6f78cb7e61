/** This worker evaluates the positions that the search's worker sends it, and keeps no tree. */

import { messageOf } from "../errors";
import { type Evaluation, Evaluator, type Network } from "./evaluator";
import { openNetwork } from "./network";
import type { HelperOrder, HelperReport } from "./protocol";

let network: Network;
let evaluator: Evaluator;

async function carryOut(order: HelperOrder): Promise<Evaluation[]> {
  if (order.type === "open") {
    network = await openNetwork(order.model, order.runtime);
    return [];
  }
  if (order.board) evaluator = new Evaluator(network, order.board);
  return evaluator.evaluate(order.settings);
}

function report(message: HelperReport): void {
  postMessage(message);
}

onmessage = ({ data }: MessageEvent<HelperOrder>) => {
  carryOut(data).then(
    (evaluations) => report({ evaluations }),
    (error: unknown) => report({ failure: messageOf(error) }),
  );
};
