/** SGF's grammar: trees of nodes of properties. */

import { YtrainError } from "../errors";
import { thousands } from "./text";

export type SgfNode = Map<string, string[]>;

const MAX_DEPTH = 2_000; // some programs open a variation for every move
const MAX_TOKENS = 500_000; // nodes, names and values in one game
const CUT_SHORT = "the SGF is cut short: a bracket is never closed";

export function escapeValue(value: string): string {
  return value.replace(/[\\\]]/g, "\\$&");
}

/** The first game's first variation, or null if the text holds no SGF. The rest is only checked. */
export function firstMainLine(text: string): SgfNode[] | null {
  const token = /[A-Za-z]+|\S/g;
  const start = text.search(/\(\s*[;(]/);
  if (start < 0) return null;
  token.lastIndex = start;
  const nodes: SgfNode[] = [];
  let node: SgfNode | null = null;
  let values: string[] | null = null;
  let [depth, onMainLine, wantsValue] = [0, true, false];
  for (let count = 0; count < MAX_TOKENS; count++) {
    const match = token.exec(text);
    if (!match) throw new YtrainError(CUT_SHORT);
    const [item] = match;
    if (item === "[") token.lastIndex = endOfValue(text, token.lastIndex) + 1;
    const source = text.slice(match.index, token.lastIndex);
    if (item === "[" && values) {
      values.push(source.slice(1, -1).replace(/\\(?:\r?\n|(.))/gs, "$1"));
      wantsValue = false;
    } else if (/^[A-Za-z]/.test(item) && node && !wantsValue) {
      const name = propertyName(item);
      values = node.get(name) ?? [];
      node.set(name, values);
      wantsValue = true;
    } else if ("();".includes(item) && !wantsValue) {
      node = item === ";" ? new Map() : null;
      values = null;
      if (node && onMainLine) nodes.push(node);
      if (item === "(" && ++depth > MAX_DEPTH) {
        throw new YtrainError(`variations are nested past the limit of ${thousands(MAX_DEPTH)}`);
      }
      if (item === ")") onMainLine = false;
      if (item === ")" && --depth === 0) return nodes;
    } else {
      const line = text.slice(0, match.index).split("\n").length;
      throw new YtrainError(`bad SGF on line ${line}: unexpected '${source.slice(0, 20)}'`);
    }
  }
  throw new YtrainError(`the game is over the limit of ${thousands(MAX_TOKENS)} SGF items`);
}

/** A loop, since a regular expression can overflow the stack on a long comment. */
function endOfValue(text: string, offset: number): number {
  for (let at = offset; at < text.length; at += text[at] === "\\" ? 2 : 1) {
    if (text[at] === "]") return at;
  }
  throw new YtrainError(CUT_SHORT);
}

/** Old files spell names out, as in AddBlack, where only the capitals count. */
function propertyName(name: string): string {
  return name.length <= 2 ? name.toUpperCase() : name.replace(/[a-z]/g, "");
}
