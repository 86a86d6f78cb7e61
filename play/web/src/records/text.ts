/** Text as it arrives in records, and as it goes into messages. */

import { YtrainError } from "../errors";

/** Text with plain newlines, from any encoding that an editor is likely to have saved. */
export function decode(bytes: Uint8Array): string {
  const [first, second] = bytes;
  let encoding = "utf-8";
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) encoding = "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) encoding = "utf-16be";
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    text = asDeclared(bytes);
  }
  return text.replace(/\r\n?/g, "\n");
}

/** SGF names its character set in CA. In some, half of a character can look like a bracket. */
function asDeclared(bytes: Uint8Array): string {
  const western = new TextDecoder("windows-1252").decode(bytes);
  const charset = /\bCA\s*\[([\w-]{1,20})\]/i.exec(western);
  try {
    return charset ? new TextDecoder(charset[1], { fatal: true }).decode(bytes) : western;
  } catch {
    return western;
  }
}

/** One line, with no control codes. */
export function plain(value: string): string {
  return value.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

export function thousands(count: number): string {
  return count.toLocaleString("en-US");
}

/** Run `action`, and put `context` before the message of any refusal. */
export function withContext<Result>(context: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof YtrainError ? new YtrainError(`${context}: ${error.message}`) : error;
  }
}
