/** This module cleans up text from records, and formats text for messages. */

import { YtrainError } from "../errors";

/** Returns the text as one line, with no control characters. */
export function plain(value: string): string {
  return value.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

export function thousands(count: number): string {
  return count.toLocaleString("en-US");
}

/** Returns a count with its noun, as in "1 move" and "2,048 positions". */
export function counted(count: number, noun: string): string {
  return `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Runs `action`, and puts `context` before the message of any `YtrainError` that it throws. */
export function withContext<Result>(context: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof YtrainError ? new YtrainError(`${context}: ${error.message}`) : error;
  }
}
