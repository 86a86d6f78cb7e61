/**
 * This module is the page's interface to Ginny, the computer player, which searches in a web worker
 * so that the page stays responsive.
 */

import type { Board } from "../boards/board";
import { YtrainError } from "../errors";
import type { Position } from "../rules";
import type { Progress } from "./download";
import type { Thought } from "./player";
import type { Job, Order, Report } from "./protocol";
import { type Skill, SKILLS } from "./skills";

export { SKILLS, type Thought };

/**
 * An engine runs Ginny's searches in the browser. Aborting a call's signal rejects that call at
 * once. Any other failure is permanent, and the caller must load a new engine.
 */
export interface Engine {
  /** Chooses a move at a skill level from 1 to 10. `seconds` overrides the level's time limit. */
  think(
    position: Position,
    skill: number,
    seconds: number | undefined,
    signal: AbortSignal,
  ): Promise<Thought>;
  /**
   * Finds Ginny's best move, with no randomness in the choice. The search goes on from the last one
   * that had the same `tree` name, or starts afresh if the name is null.
   */
  analyse(
    position: Position,
    simulations: number,
    seconds: number,
    signal: AbortSignal,
    tree?: string | null,
  ): Promise<Thought>;
  /**
   * Searches this position further, continuing from the last call to `deepen`. It has a search tree
   * of its own, which the other methods do not use.
   */
  deepen(position: Position, simulations: number, signal: AbortSignal): Promise<Thought>;
  /**
   * Returns Black's win rate after each of these first moves if White does not swap. The rates come
   * from the network alone, with no search.
   */
  rateOpenings(start: Position, cells: readonly number[], signal: AbortSignal): Promise<number[]>;
}

/**
 * Downloads the model at `url` and everything else that Ginny needs, and returns an engine that
 * makes no further requests. If `remote` is true, `url` is instead a server route that evaluates
 * positions on request. The promise rejects with the cause of any failure.
 */
export function loadEngine(url: string, onProgress: Progress, remote = false): Promise<Engine> {
  const order = { type: "load", url, remote, cores: navigator.hardwareConcurrency || 1 } as const;
  return new Promise((resolve, reject) => new WorkerEngine(order, onProgress, resolve, reject));
}

interface Caller {
  resolve(answer: unknown): void;
  reject(reason: Error): void;
}

class WorkerEngine implements Engine {
  private readonly worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  private readonly callers = new Map<number, Caller>();
  private jobs = 0;
  private board: Board | null = null;
  private failure: Error | null = null;

  constructor(
    load: Order,
    onProgress: Progress,
    onReady: (engine: Engine) => void,
    private readonly onFailure: (error: Error) => void,
  ) {
    this.worker.onmessage = ({ data: report }: MessageEvent<Report>) => {
      if (report.type === "progress") onProgress(report.loaded, report.total);
      else if (report.type === "ready") onReady(this);
      else if (report.type === "thought") this.callers.get(report.id)?.resolve(report.thought);
      else if (report.type === "rates") this.callers.get(report.id)?.resolve(report.rates);
      else this.fail(report.reason);
    };
    this.worker.onerror = (event) => {
      event.preventDefault();
      this.fail(event.message || "the engine’s script could not be loaded");
    };
    this.send(load);
  }

  think: Engine["think"] = (position, skill, seconds, signal) => {
    const usual = SKILLS[skill - 1];
    const seat = `${position.toMove}:${skill}`;
    return this.search(seat, position, { ...usual, seconds: seconds ?? usual.seconds }, signal);
  };

  analyse: Engine["analyse"] = (position, simulations, seconds, signal, tree = "analysis") =>
    this.search(tree, position, { simulations, seconds, temperature: 0 }, signal);

  deepen: Engine["deepen"] = (position, simulations, signal) =>
    this.search("live", position, { simulations, seconds: Infinity, temperature: 0 }, signal);

  rateOpenings: Engine["rateOpenings"] = (start, openings, signal) =>
    this.search(null, start, { ...SKILLS[0], openings }, signal);

  private async search<Answer>(
    seat: string | null,
    { board, ...position }: Position,
    task: Skill & Pick<Job, "openings">,
    signal: AbortSignal,
  ): Promise<Answer> {
    signal.throwIfAborted();
    if (this.failure) throw this.failure;
    const id = this.jobs++;
    const job = { ...task, id, seat, position, sent: Date.now() };
    this.send({ type: "search", job: { ...job, board: board === this.board ? null : board } });
    this.board = board;
    const abort = (): void => {
      this.send({ type: "abort", id });
      this.callers.get(id)?.reject(signal.reason as Error);
    };
    signal.addEventListener("abort", abort);
    try {
      return await new Promise<Answer>((resolve, reject) =>
        this.callers.set(id, { resolve, reject }),
      );
    } finally {
      signal.removeEventListener("abort", abort);
      this.callers.delete(id);
    }
  }

  private send(order: Order): void {
    this.worker.postMessage(order);
  }

  private fail(reason: string): void {
    this.worker.terminate();
    this.failure = new YtrainError(reason);
    this.onFailure(this.failure);
    for (const caller of this.callers.values()) caller.reject(this.failure);
  }
}
