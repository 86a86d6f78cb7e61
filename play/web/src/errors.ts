/** Bad input, with a one-line message that is fit to show as it stands. */
export class YtrainError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
