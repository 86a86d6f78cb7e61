/**
 * This module parses SGF text into nodes, and tolerates the faults that real files have.
 * ytrain/records/sgf_syntax.py explains how those faults arise.
 */

import { YtrainError } from "../errors";
import { thousands } from "./text";

export type SgfNode = Map<string, string[]>;

const MAX_DEPTH = 2_000; // Some programs open a variation for every move.
const MAX_TOKENS = 500_000; // the most nodes, names and values in one game
const MAX_LINES = 100; // Any further variations are checked for syntax, but not kept.
const CUT_SHORT = "the SGF is cut short: a bracket is never closed";

const ROOT = /\(\s*;\s*(?:[A-Z]+\[[^\]]{0,200}\]\s*){0,8}?FF\[\d\]/g;
const OPENING = /\(\s*[;(][\s;(]*([A-Za-z]+\s*\[|\)|$)?/g;
const LINE_OF_SGF = /^[ \t]*\(\s*;/gm;
const TOKEN = /\([^;()[\]]*\)|([();[\]])|([A-Za-z]+)(\s*\[)?|[^();[\]A-Za-z]+/y;
const HIDDEN_END =
  /(?<=\P{ASCII})(?:\\\])?(?=[\s;()]*[A-Z]{1,2}\[[^\\[\]]*\]|\s*\)[\s)]*(?:$|\(\s*;))|\\\](?=(?:PW|SZ)\[\w*\])/u;
const REST_OF_TEXT = /(?!\s*\))[^[]*\]/y;
const LOST_MOVE = /[^(]*?;\s*[BW]\[/y;
const OF_CELLS = ["B", "W", "AB", "AW", "AE"];

class BadSgf extends YtrainError {
  constructor(
    text: string,
    readonly offset: number,
    cause: string,
  ) {
    super(`bad SGF on line ${text.slice(0, offset).split("\n").length}: ${cause}`);
  }
}

/** Escape what SGF requires, and any [ that the parser could take for the start of a property. */
export function escapeValue(value: string): string {
  return value.replace(/[\\\]]|(?<=[A-Z])\[/g, "\\$&");
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/**
 * Yields each game in a text as a list of its lines of play, main line first. A line holds all the
 * nodes from the root to one leaf. For a game that cannot be parsed, the error is yielded instead.
 */
export function* gamesIn(whole: string): Generator<SgfNode[][] | YtrainError, void> {
  let nextRoot = 0;
  for (let start = findGame(whole, 0), offset; start !== null; start = findGame(whole, offset)) {
    if (nextRoot <= start) nextRoot = matchAt(ROOT, whole, start + 1)?.index ?? whole.length;
    let game;
    try {
      [game, offset] = linesOf(whole.slice(0, nextRoot), start);
    } catch (error) {
      if (!(error instanceof YtrainError)) throw error;
      // If no later root node was found, the best guess for the next game is the next line of text
      // that opens a tree.
      const from = error instanceof BadSgf ? Math.max(start + 1, error.offset) : start + 1;
      const again = nextRoot === whole.length ? matchAt(LINE_OF_SGF, whole, from) : null;
      [game, offset] = [error, again?.index ?? nextRoot];
    }
    yield game;
  }
}

/**
 * Returns the offset of the next game, or null. Text around the games, such as a mail header or a
 * smiley, is skipped.
 */
function findGame(text: string, offset: number): number | null {
  for (let match; (match = matchAt(OPENING, text, offset));) {
    offset = match.index + match[0].length;
    if (match[1] || offset === text.length) return match.index;
  }
  return null;
}

/** Parses the game that starts at `offset`, and returns its lines and the offset of its end. */
function linesOf(text: string, offset: number): [SgfNode[][], number] {
  const [lines, nodes, forks] = [[] as SgfNode[][], [] as SgfNode[], [] as number[]];
  let node: SgfNode | null = null;
  let name: string | null = null;
  let grown = true;
  for (let count = 0; count < MAX_TOKENS; count++) {
    const token = matchAt(TOKEN, text, offset);
    if (!token) throw new YtrainError(CUT_SHORT);
    const [item, mark, word, opens] = token;
    const bad = (cause: string): BadSgf => new BadSgf(text, token.index, cause);
    offset += item.length;
    if (opens || mark === "[") {
      if (word) name = propertyName(word);
      if (!node || name === null) throw bad(`unexpected '${item.slice(0, 20)}'`);
      const values = node.get(name) ?? [];
      const [value, after] = valueAt(text, offset, name);
      values.push(value.replace(/\\(?:\r?\n|(.))/gs, "$1"));
      node.set(name, values);
      offset = after;
    } else if (mark === "]") {
      throw bad("unexpected ']'");
    } else if ((word === "B" || word === "W") && node?.size === 0) {
      throw bad(`${word} has no move`);
    } else if (mark) {
      node = mark === ";" ? new Map() : null;
      name = null;
      if (node) nodes.push(node);
      if (mark === "(" && forks.push(nodes.length) > MAX_DEPTH) {
        throw new YtrainError(`variations are nested past the limit of ${thousands(MAX_DEPTH)}`);
      }
      if (mark === ")") {
        if (grown && lines.length < MAX_LINES) lines.push([...nodes]);
        nodes.length = forks.pop() ?? 0;
      }
      grown = mark !== ")";
      if (!forks.length) {
        if (matchAt(LOST_MOVE, text, offset)) throw bad("')' ends the game before its last move");
        return [lines, offset];
      }
    }
  }
  throw new YtrainError(`the game is over the limit of ${thousands(MAX_TOKENS)} SGF items`);
}

/** Returns the value that begins at `start`, and the offset after it. */
function valueAt(text: string, start: number, name: string): [string, number] {
  let close = start;
  // This is a loop because a regular expression can overflow the stack on a long comment.
  while (close < text.length && text[close] !== "]") close += text[close] === "\\" ? 2 : 1;
  if (!OF_CELLS.includes(name)) {
    const hidden = HIDDEN_END.exec(text.slice(start, close + 1));
    const end = start + (hidden?.index ?? 0);
    if (hidden) return [text.slice(start, end), end + hidden[0].length];
    const rest = matchAt(REST_OF_TEXT, text, close + 1)?.[0] ?? "";
    if (name === "PB" || name === "PW" || !/;\s*[BW]?\w*\]$/.test(rest)) close += rest.length;
  }
  if (text[close] !== "]") throw new YtrainError(CUT_SHORT);
  return [text.slice(start, close), close + 1];
}

/**
 * Returns a property's standard name. Old files spell names out, as in AddBlack, where only the
 * capitals count.
 */
function propertyName(name: string): string {
  return name.length <= 2 ? name.toUpperCase() : name.replace(/[a-z]/g, "");
}
