/** Text as it arrives in records, and as it goes into messages. */

import { YtrainError } from "../errors";

/** One line, with no control codes. */
export function plain(value: string): string {
  return value.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

export function thousands(count: number): string {
  return count.toLocaleString("en-US");
}

/** As in "1 move" and "2,048 positions". */
export function counted(count: number, noun: string): string {
  return `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Run `action`, and put `context` before the message of any refusal. */
export function withContext<Result>(context: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof YtrainError ? new YtrainError(`${context}: ${error.message}`) : error;
  }
}
