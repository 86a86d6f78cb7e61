/** Game records: SGF, Little Golem files, links and lists of moves; mirrors ytrain/records/. */

import type { Board } from "../boards/board";
import { YtrainError } from "../errors";
import { readBare, readLink } from "./move-lists";
import type { GameRecord } from "./record";
import { readLines } from "./sgf-reader";
import { linesOfFirstGame } from "./sgf-syntax";
import { thousands } from "./text";

export { type GameRecord, NeedsBoard } from "./record";
export { writeSgf } from "./sgf-writer";

export const MAX_RECORD_BYTES = 8_000_000;

/**
 * The first game in a text.
 * `board` is for records that cannot name theirs, such as HexGui's games of Y.
 */
export function readRecord(input: string, board?: Board): GameRecord {
  const text = input.slice(0, MAX_RECORD_BYTES).replace(/\r\n?/g, "\n");
  const lines = linesOfFirstGame(text);
  const record = lines ? readLines(lines, board) : (readLink(text, board) ?? readBare(text, board));
  if (record) return record;
  if (input.length > MAX_RECORD_BYTES) {
    throw new YtrainError(`a game is over the limit of ${thousands(MAX_RECORD_BYTES)} bytes`);
  }
  if (!text.trim()) throw new YtrainError("the record is empty");
  throw new YtrainError("this is not SGF, a Little Golem record, a link or a list of moves");
}
