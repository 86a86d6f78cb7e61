/** Tinted and labelled cells, which lie over the stones. Their looks are in board.css. */

export interface Mark {
  readonly cell: number;
  /** Its CSS classes. */
  readonly kind: string;
  /** One line or two. */
  readonly text?: string;
  /** The tint's opacity. */
  readonly strength?: number;
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

/** From each cell's share of Ginny's choices. */
export function heatMarks(heat: ArrayLike<number>): Mark[] {
  const shares = Array.from(heat);
  const most = Math.max(...shares);
  return shares.flatMap((share, cell) => {
    const strength = 0.85 * Math.sqrt(share / most);
    const text = share < 0.045 ? undefined : percent(share);
    return strength > 0.07 ? [{ cell, kind: "spot", text, strength }] : [];
  });
}
