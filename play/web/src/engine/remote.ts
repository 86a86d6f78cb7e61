/**
 * This module asks the server to evaluate positions, for a model that cannot run in a browser.
 * docs/online.md describes the route.
 */

import { YtrainError } from "../errors";
import { describeBoard } from "../online/protocol";
import type { Network } from "./evaluator";

const MAX_POSITIONS = 64;

export function remoteNetwork(url: string): Network {
  return {
    sets: [],
    mostPositions: MAX_POSITIONS,
    async run({ board, settings }) {
      const positions = settings.map(({ stones, toMove }) => ({
        stones: [...stones],
        to_move: toMove,
      }));
      const body = JSON.stringify({ board: describeBoard(board), positions });
      // The server checks the Origin header. Under the page's own policy, "no-referrer", a browser
      // would send that header as "null" in a POST, so this request uses another policy.
      const request = { method: "POST", body, referrerPolicy: "strict-origin" } as const;
      const response = await fetch(url, request).catch(() => {
        throw new YtrainError("the server, which evaluates this model, cannot be reached");
      });
      if (!response.ok) throw new YtrainError(`the server refused: ${await response.text()}`);
      const { logits, values } = (await response.json()) as Record<string, number[]>;
      return { logits: Float32Array.from(logits), values: Float32Array.from(values) };
    },
  };
}
