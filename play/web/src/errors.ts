/** This error reports bad input, in a one-line message that can be shown to the user as it is. */
export class YtrainError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
