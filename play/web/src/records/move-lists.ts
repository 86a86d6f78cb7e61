/**
 * This module reads games that are only a list of moves, either on its own or after the # of a
 * hexworld or trmph link.
 */

import { makeBoard } from "../boards";
import { type Board, cellNamed } from "../boards/board";
import { YtrainError } from "../errors";
import { BLACK, type Colour, opponent, WHITE } from "../rules";
import { checkSameBoard, type GameRecord, NeedsBoard, RecordBuilder } from "./record";
import { thousands } from "./text";

const MAX_LINK = 20_000; // the most characters in a link or a bare list of moves
const TRIED_LINES = 10; // the lines that decide whether each line is a game

// A link ends at white space, a quote, a bracket or a full stop, but spaces are allowed just after
// its first comma. In a .trmph file, a link may be followed by b if the first player won, or by r
// if the second player won.
const LINK =
  /(?:(?:hexworld\.org|trmph\.com\/hex)[\w/.-]{0,40}|^)#(\d\w*(?:,[ \t]+(?![br]\s*$))?[^\s"'<>()[\].]*)(?:[ \t]+([br])[ \t]*$)?/gim;
// The text after a link's # starts with the board's size. Display settings may follow the size
// (rotation, mirroring, numbering and colours), and are ignored.
const HEAD = /^(\d{1,9}(?:x\d{1,9})?)(?:[rc]\d+|[mn])*$/i;
const MOVE = /:[sp]|:[rf][bw]|swap(?:-pieces|-sides)?|resign|pass|[a-z]*\d+|(.+)/gis;
const BARE =
  /^(?:swap(?:-pieces|-sides)?|resign|pass|[a-z]{0,2}\d+(?!\d)|\b(?:b|black|w|white)\b| )+$/i;
const COLOUR_WORDS = new Map<string, Colour>([
  ["b", BLACK],
  ["black", BLACK],
  ["w", WHITE],
  ["white", WHITE],
]);

export function linksIn(text: string): Iterable<RegExpExecArray> {
  return text.trim().matchAll(LINK);
}

/** Returns the game in a link. Moves after a second comma were taken back, and are left out. */
export function readLink(link: RegExpExecArray, given: Board | undefined): GameRecord {
  const [, fragment, winner] = link;
  if (fragment.length > MAX_LINK) {
    throw new YtrainError(`the link is over the limit of ${thousands(MAX_LINK)} characters`);
  }
  const [head, played] = `${fragment.replace(/%[0-7][\da-f]/gi, decodeURIComponent)},`.split(",");
  const size = HEAD.exec(head);
  if (!size) throw new YtrainError(`cannot read the link's board: '${head.slice(0, 20)}'`);
  const builder = playWords(makeBoard(`hex:${size[1]}`), [played.trim()], true);
  checkSameBoard(builder.position.board, given);
  if (winner) builder.end(winner.toLowerCase() === "b" ? BLACK : WHITE, null);
  return builder.record();
}

/** Returns the words of a list of moves without the move numbers, or [] for any other text. */
export function bareMoves(text: string): string[] {
  if (text.length > MAX_LINK) return [];
  const words = text.replace(/(?<![a-z\d])\d+[.)](?=\s*\w)/gi, " ").replace(/[\s,;.]+/g, " ");
  return BARE.test(words) ? words.split(" ").filter(Boolean) : [];
}

/** Throws if the text starts like a list of moves, but is over the limit for one. */
export function checkListLength(text: string): void {
  const beginning = text.slice(0, MAX_LINK).replace(/[a-z]{1,11}$/i, "");
  if (text.length > MAX_LINK && bareMoves(beginning).length) {
    throw new YtrainError(
      `the list of moves is over the limit of ${thousands(MAX_LINK)} characters`,
    );
  }
}

/**
 * Returns whether each of these lines is a game of its own, and not a part of one game. That is so
 * if any of the first lines but the last ends a game, or if they repeat several cells.
 */
export function hasGameOnEachLine(lines: readonly string[], board: Board): boolean {
  const lists = lines.slice(0, TRIED_LINES).map(bareMoves);
  if (lists.length < 2 || lists.some((words) => !words.length)) return false;
  const cells: number[] = [];
  for (const [index, words] of lists.entries()) {
    try {
      const { moves, merged = 0, result } = readBare(words, board);
      if (result && moves.length + merged > 1 && index < lists.length - 1) return true;
      cells.push(...moves.filter((move) => move >= 0));
    } catch (error) {
      if (!(error instanceof YtrainError)) throw error;
    }
  }
  return cells.length - new Set(cells).size > 1;
}

/** Returns the game that the words from `bareMoves` describe. */
export function readBare(words: readonly string[], board: Board | undefined): GameRecord {
  if (!board) throw new NeedsBoard("a list of moves does not name its board", null);
  return playWords(board, words, /swap/i.test(words.join(""))).record();
}

/** Replays the words. A colour names the next move's player or, at the end, the winner. */
function playWords(board: Board, words: readonly string[], pie: boolean): RecordBuilder {
  const builder = new RecordBuilder(board, pie);
  let named: Colour | undefined;
  for (const [move, rest] of words.flatMap((word) => [...word.matchAll(MOVE)])) {
    const [colour, text] = [named ?? builder.position.toMove, move.toLowerCase()];
    named = COLOUR_WORDS.get(text);
    if (named !== undefined) continue;
    builder.namingMove(colour, move, () => {
      if (rest) throw new YtrainError("it is not a move");
      if (move === ":S" || text === "swap-sides") builder.swapSides(colour);
      else if ([":s", "swap", "swap-pieces"].includes(text)) builder.swapPieces(colour);
      else if (text === ":p" || text === "pass") builder.skip(colour);
      else if (text === "resign") builder.end(opponent(colour), "resignation");
      else if (text.startsWith(":")) {
        builder.end(text[2] === "b" ? WHITE : BLACK, text[1] === "r" ? "resignation" : "forfeit");
      } else builder.place(colour, cellNamed(board, text));
    });
  }
  if (named !== undefined) builder.end(named, null);
  return builder;
}
