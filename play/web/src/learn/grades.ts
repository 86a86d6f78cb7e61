/** This module grades moves, and scores players' accuracy. It mirrors eval/analysis/grades.py. */

export type Grade = "best" | "good" | "inaccuracy" | "mistake" | "blunder";

/**
 * These are the falls in win rate that make an inaccuracy, a mistake and a blunder. A fall smaller
 * than `DOUBT` is treated as noise.
 */
export const [DOUBT, MISTAKE, BLUNDER] = [0.05, 0.15, 0.3];

/**
 * Returns a move's grade. `cost` is the win rate that the move gave up, and `isBest` says whether
 * Ginny, the computer player, would have chosen the same move.
 */
export function grade(cost: number, isBest: boolean): Grade {
  if (cost >= BLUNDER) return "blunder";
  if (cost >= MISTAKE) return "mistake";
  if (cost >= DOUBT) return "inaccuracy";
  return isBest ? "best" : "good";
}

/**
 * Returns a move's score, from 1 if it cost nothing to 0 for a blunder. Returns null if the player
 * already had almost no chance of winning, since no move could then cost much.
 */
export function score(winRateBefore: number, cost: number): number | null {
  return winRateBefore < DOUBT ? null : Math.max(0, 1 - cost / BLUNDER);
}

/** Returns the mean of the scores that are not null, or null if there are none. */
export function accuracy(scores: readonly (number | null)[]): number | null {
  const counted = scores.filter((each) => each !== null);
  return counted.length ? counted.reduce((a, b) => a + b) / counted.length : null;
}
