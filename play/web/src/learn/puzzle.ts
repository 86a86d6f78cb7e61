/**
 * This module runs one puzzle. The player must find the only winning move, and then win against
 * Ginny.
 */

import { after, positionsOf } from "../game/game";
import type { Line } from "../game/variations";
import { COLOUR_NAMES, type Colour, type Position } from "../rules";
import type { Lesson, Scene } from "../scene";
import type { Table } from "../table";
import type { Mark } from "../view/marks";
import type { Study } from "./coach";
import { type Puzzle, setUp } from "./puzzle-set";

/** Ginny's reply appears after this delay, so that the player can follow the moves. */
const PACE_MS = 300;

/**
 * A stage says how an attempt stands. It is "unsolved" before the first move, and "wrong" if that
 * move was not the solution. After the solution it is "found". Later moves are not proven in
 * advance, so the stage is then "playing", or "doubtful" if Ginny expects the defence to win. It
 * ends as "solved", or as "slipped" once the defence has won or is proven to win.
 */
export type Stage = "unsolved" | "wrong" | "found" | "playing" | "doubtful" | "slipped" | "solved";

export interface SavedAttempt {
  readonly kind: "puzzle";
  readonly puzzle: Puzzle;
  readonly moves: Line;
  readonly helped: boolean;
}

export class Attempt implements Lesson {
  readonly apart = true;
  readonly aim = "defence";
  readonly start: Position;
  /** Whether the answer has been shown, after which a win does not count as solving the puzzle. */
  helped: boolean;
  private readonly solution: number;
  private positions: Position[];
  private defending: Position | null = null;

  constructor(
    private readonly table: Table,
    readonly puzzle: Puzzle,
    saved?: SavedAttempt,
  ) {
    ({ start: this.start, solution: this.solution } = setUp(puzzle));
    this.positions = positionsOf(this.start, saved?.moves ?? []);
    this.helped = saved?.helped ?? false;
  }

  saved(): SavedAttempt {
    return { kind: "puzzle", puzzle: this.puzzle, moves: this.position.moves, helped: this.helped };
  }

  get position(): Position {
    return this.positions[this.positions.length - 1];
  }

  get colour(): Colour {
    return this.start.toMove;
  }

  get stage(): Stage {
    const { moves, winner } = this.position;
    if (!moves.length) return "unsolved";
    if (moves[0] !== this.solution) return "wrong";
    if (winner !== null) return winner === this.colour ? "solved" : "slipped";
    if (moves.length <= 2) return "found";
    const defences = this.positions.map((each) => this.table.coach.thought(each, "defence"));
    if (defences.some((thought) => thought?.proven && thought.winRate > 0.5)) return "slipped";
    const latest = defences.at(this.position.toMove === this.colour ? -2 : -1);
    return (latest?.winRate ?? 0) > 0.5 ? "doubtful" : "playing";
  }

  /** Goes back to the position before the player's last move. */
  takeBack(): void {
    const index = this.positions.slice(0, -1).findLastIndex(({ toMove }) => toMove === this.colour);
    this.show(this.positions.slice(0, Math.max(0, index) + 1));
  }

  reveal(): void {
    this.helped = true;
    this.restart();
  }

  restart(): void {
    this.show([this.start]);
  }

  /** Plays Ginny's defence once it is known. Call it after every change. */
  defend(): void {
    const { position } = this;
    const move = this.table.coach.thought(position, "defence")?.move;
    if (move === undefined || this.defending === position) return;
    this.defending = position;
    setTimeout(() => {
      if (this.position === position) this.show([...this.positions, after(position, move)]);
    }, PACE_MS);
  }

  scene(): Scene {
    const { start, position, colour, table } = this;
    const { winner, toMove } = position;
    const ours = winner === null && toMove === colour;
    const onMove = (move: number): void => this.show([...this.positions, after(position, move)]);
    return {
      start,
      position,
      names: colour ? ["Ginny", "You"] : ["You", "Ginny"],
      clock: null,
      outcome: winner === null ? null : { winner, by: "connection" },
      status:
        ours || winner !== null
          ? undefined
          : `${COLOUR_NAMES[toMove]} to move: Ginny ${table.ginnysState}`,
      onMove: ours && this.stage !== "wrong" ? onMove : undefined,
    };
  }

  marks(): Mark[] {
    const { moves } = this.position;
    if (this.stage === "wrong") return [{ cell: moves[0], kind: "graded blunder", text: "?" }];
    return this.helped && !moves.length ? [{ cell: this.solution, kind: "hint" }] : [];
  }

  studies(): Study[] {
    const defended = this.positions.findLast(({ toMove }) => toMove !== this.colour);
    return defended ? [{ position: defended, aim: "defence" }] : [];
  }

  private show(positions: Position[]): void {
    [this.positions, this.defending] = [positions, null];
    this.table.refresh();
  }
}
