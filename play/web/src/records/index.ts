/** Game records: SGF, Little Golem files and hexworld links; mirrors ytrain/records/. */

import type { Board } from "../boards/board";
import { YtrainError } from "../errors";
import { links, readLink } from "./hexworld";
import { checkSameBoard, type GameRecord } from "./record";
import { readGame } from "./sgf-reader";
import { firstMainLine } from "./sgf-syntax";
import { decode, thousands } from "./text";

export type { GameRecord } from "./record";
export { writeSgf } from "./sgf-writer";

export const MAX_RECORD_BYTES = 8_000_000;

/**
 * The main line of the first game in a file's bytes, in its text, or in a link.
 * `board` is for records that cannot name theirs, such as HexGui's games of Y.
 */
export function readRecord(input: Uint8Array | string, board?: Board): GameRecord {
  if (input.length > MAX_RECORD_BYTES) {
    throw new YtrainError(`the record is over the limit of ${thousands(MAX_RECORD_BYTES)} bytes`);
  }
  const text = typeof input === "string" ? input : decode(input);
  const nodes = firstMainLine(text);
  if (nodes) return readGame(nodes, board);
  for (const link of links(text)) {
    const record = readLink(link);
    checkSameBoard(record.start.board, board);
    return record;
  }
  if (!text.trim()) throw new YtrainError("the record is empty");
  throw new YtrainError("this is not SGF, a Little Golem record or a hexworld link");
}
