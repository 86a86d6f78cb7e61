/** Grades for moves, and accuracy for players; mirrors eval/analysis/grades.py. */

export type Grade = "best" | "good" | "inaccuracy" | "mistake" | "blunder";

/** In win rate. A smaller fall than `DOUBT` is taken for noise. */
export const [DOUBT, MISTAKE, BLUNDER] = [0.05, 0.15, 0.3];

/** `cost` is the win rate that the move gave up, and `isBest` whether Ginny chose it too. */
export function grade(cost: number, isBest: boolean): Grade {
  if (cost >= BLUNDER) return "blunder";
  if (cost >= MISTAKE) return "mistake";
  if (cost >= DOUBT) return "inaccuracy";
  return isBest ? "best" : "good";
}

/** From 1 for a move that cost nothing to 0 for a blunder; null with nothing left to lose. */
export function score(winRateBefore: number, cost: number): number | null {
  return winRateBefore < DOUBT ? null : Math.max(0, 1 - cost / BLUNDER);
}

export function accuracy(scores: readonly (number | null)[]): number | null {
  const counted = scores.filter((each) => each !== null);
  return counted.length ? counted.reduce((a, b) => a + b) / counted.length : null;
}
