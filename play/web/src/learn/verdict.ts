/** This module works out what a move cost. It mirrors `Reviewer` in eval/analysis/review.py. */

import type { Thought } from "../engine/client";
import { after } from "../game/game";
import { type Colour, placesStone, type Position } from "../rules";
import { DOUBT, type Grade, grade, score } from "./grades";

export interface Verdict {
  readonly colour: Colour;
  readonly grade: Grade;
  /** The win rate that the move gave up. */
  readonly cost: number;
  /** The player's win rate after the move. */
  readonly winRate: number;
  readonly score: number | null;
  /** The move that Ginny would have played, followed by the play that it expects. */
  readonly line: readonly number[];
}

/** A finding is the part of a search's result that a verdict needs. */
export interface Finding extends Pick<Thought, "move" | "winRate" | "second"> {
  readonly candidates: readonly Pick<Thought["candidates"][number], "line">[];
}

/** A judgement is either a verdict, or the positions that must be searched to reach one. */
export type Judgement = { verdict: Verdict } | { verdict?: undefined; needs: Position[] };

/** Judges a move from the search results that `thoughtOf` has so far. */
export function judge(
  before: Position,
  move: number,
  thoughtOf: (position: Position) => Finding | undefined,
): Judgement {
  const colour = before.toMove;
  const rateAfter = (position: Position): number | undefined => {
    if (position.winner !== null) return Number(position.winner === colour);
    const reply = thoughtOf(position);
    return reply && 1 - reply.winRate;
  };
  const played = after(before, move);
  const [thought, winRate] = [thoughtOf(before), rateAfter(played)];
  if (thought && !placesStone(move)) {
    const unmarked = { grade: "good", cost: 0, score: null } as const;
    return { verdict: { colour, winRate: thought.winRate, line: lineOf(thought), ...unmarked } };
  }
  if (!thought || winRate === undefined) return { needs: [before, played] };

  const isBest = move === thought.move;
  let [cost, line] = [0, lineOf(thought)];
  // The win rate can fall after a good move, simply because the search now sees one move further.
  // So the position after the best alternative is searched too, and the cost is how much better
  // that alternative does than the move played.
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

function lineOf(thought: Finding | undefined): readonly number[] {
  if (!thought) return [];
  return thought.candidates.find(({ line }) => line[0] === thought.move)?.line ?? [thought.move];
}
