/**
 * This module defines marks, which tint and label cells above the stones. Their appearance is set
 * in board.css.
 */

export interface Mark {
  readonly cell: number;
  /** The mark's CSS classes. */
  readonly kind: string;
  /** The mark's label, of one line or two. */
  readonly text?: string;
  /** The tint's opacity. */
  readonly strength?: number;
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

/**
 * Returns the marks of a heat map. `heat` gives each cell a share from 0 to 1, such as how strongly
 * the AI prefers that move.
 */
export function heatMarks(heat: ArrayLike<number>): Mark[] {
  const shares = Array.from(heat);
  const most = Math.max(...shares);
  return shares.flatMap((share, cell) => {
    const strength = 0.85 * Math.sqrt(share / most);
    const text = share < 0.045 ? undefined : percent(share);
    return strength > 0.07 ? [{ cell, kind: "spot", text, strength }] : [];
  });
}
