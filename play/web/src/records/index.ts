/**
 * This module reads game records: SGF, Little Golem files, links and lists of moves. It mirrors
 * ytrain/records/.
 */

import type { Board } from "../boards/board";
import { YtrainError } from "../errors";
import {
  bareMoves,
  checkListLength,
  hasGameOnEachLine,
  linksIn,
  readBare,
  readLink,
} from "./move-lists";
import type { GameRecord } from "./record";
import { readLines } from "./sgf-reader";
import { gamesIn } from "./sgf-syntax";
import { thousands } from "./text";

export { type GameRecord, NeedsBoard } from "./record";
export { writeSgf } from "./sgf-writer";

export const MAX_RECORD_BYTES = 8_000_000;

/**
 * A stored game is a function that replays one game of a text, or throws to say what is wrong with
 * it. Each game is replayed separately, so a bad one blocks no other. `board` is for records that
 * cannot name their own, such as HexGui's games of Y.
 */
export type StoredGame = (board?: Board) => GameRecord;

/** Returns the first game in a text. */
export function readRecord(input: string, board?: Board): GameRecord {
  const [first] = storedGames(input, board);
  return first(board);
}

/**
 * Yields each game in a text. There is always at least one, though it may be unreadable. Lists of
 * moves are tried on `listBoard`, to tell whether each line is a game.
 */
export function* storedGames(input: string, listBoard?: Board): Generator<StoredGame, void> {
  const text = input.slice(0, MAX_RECORD_BYTES).replace(/\r\n?/g, "\n");
  let found = false;
  for (const lines of gamesIn(text)) {
    found = true;
    yield (board) => {
      if (lines instanceof YtrainError) throw lines;
      return readLines(lines, board);
    };
  }
  for (const link of found ? [] : linksIn(text)) {
    found = true;
    yield (board) => readLink(link, board);
  }
  if (found) return;
  const lines = text.split("\n").filter((line) => line.trim());
  for (const list of listBoard && hasGameOnEachLine(lines, listBoard) ? lines : [input]) {
    yield (board) => readList(list, board);
  }
}

/** Returns the game in a list of moves. For any other text, throws to say what is wrong. */
function readList(input: string, board: Board | undefined): GameRecord {
  const words = bareMoves(input);
  if (words.length) return readBare(words, board);
  if (input.length > MAX_RECORD_BYTES) {
    throw new YtrainError(`a game is over the limit of ${thousands(MAX_RECORD_BYTES)} bytes`);
  }
  checkListLength(input);
  if (!input.trim()) throw new YtrainError("the record is empty");
  throw new YtrainError("this is not SGF, a Little Golem record, a link or a list of moves");
}
