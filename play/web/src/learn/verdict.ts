/** What one move cost; mirrors `Reviewer` in eval/analysis/review.py. */

import type { Thought } from "../engine/client";
import { after } from "../game/game";
import type { Colour, Position } from "../rules";
import { DOUBT, type Grade, grade, score } from "./grades";

export interface Verdict {
  readonly colour: Colour;
  readonly grade: Grade;
  /** The win rate that the move gave up, and what it left. */
  readonly cost: number;
  readonly winRate: number;
  readonly score: number | null;
  /** Ginny's move in its place, then the play that it expects. */
  readonly line: readonly number[];
}

/** Either the verdict, or the positions that must be searched for it. */
export type Judgement = { verdict: Verdict } | { verdict?: undefined; needs: Position[] };

export function judge(
  before: Position,
  move: number,
  thoughtOf: (position: Position) => Thought | undefined,
): Judgement {
  const colour = before.toMove;
  const rateAfter = (position: Position): number | undefined => {
    if (position.winner !== null) return Number(position.winner === colour);
    const reply = thoughtOf(position);
    return reply && 1 - reply.winRate;
  };
  const played = after(before, move);
  const [thought, winRate] = [thoughtOf(before), rateAfter(played)];
  if (!thought || winRate === undefined) return { needs: [before, played] };

  const isBest = move === thought.move;
  let [cost, line] = [0, lineOf(thought)];
  // A fall may only mean that the search has seen one move further. So a move is blamed only as
  // far as its best rival does better under the same search.
  const other = isBest ? thought.second : thought.move;
  if (thought.winRate - winRate >= DOUBT && other !== null) {
    const rival = after(before, other);
    const instead = rateAfter(rival);
    if (instead === undefined) return { needs: [rival] };
    if (instead > winRate) [cost, line] = [instead - winRate, [other, ...lineOf(thoughtOf(rival))]];
  }
  const marks = { grade: grade(cost, line[0] === move), score: score(thought.winRate, cost) };
  return { verdict: { colour, cost, winRate, line, ...marks } };
}

function lineOf(thought: Thought | undefined): readonly number[] {
  if (!thought) return [];
  return thought.candidates.find(({ line }) => line[0] === thought.move)?.line ?? [thought.move];
}
