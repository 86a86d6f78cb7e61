/** This module turns the nodes of an SGF game into a game record. */

import type { Board } from "../boards/board";
import { YtrainError } from "../errors";
import { BLACK, type Colour, EMPTY, opponent, WHITE } from "../rules";
import { type Change, type Ending, type GameRecord, RecordBuilder } from "./record";
import { type Cells, cellsOfGame, manyCells, oneCell, type Root } from "./sgf-board";
import type { SgfNode } from "./sgf-syntax";
import { plain, thousands, withContext } from "./text";

const MAX_SET_UP = 10_000; // the most cells that one game's set-up properties may name

const SWAPS = ["swap", "swap-pieces", "swap-sides"];
const SET_UPS = [["AE", EMPTY], ["AB", BLACK], ["AW", WHITE]] as const; // prettier-ignore
const ENDINGS: Partial<Record<string, Ending>> = { r: "resignation", t: "time", f: "forfeit" };

/** A tagged move is the text of a B or W property, with the colour that plays it. */
interface Tagged {
  readonly colour: Colour;
  readonly text: string;
}

/**
 * Returns the record of a game from its lines of nodes, main line first. A variation that breaks
 * the rules, or sets up a position of its own, is left out.
 */
export function readLines(lines: readonly SgfNode[][], given: Board | undefined): GameRecord {
  const record = readGame(lines[0], given);
  const setting = ({ start }: GameRecord): string => `${start.toMove} ${start.stones.join()}`;
  const variations = lines.slice(1).flatMap((nodes) => {
    try {
      const other = readGame(nodes, given);
      // A variation with a swap cannot be replayed from a start that lacks the pie rule.
      const barred = other.start.pie && !record.start.pie;
      return setting(other) === setting(record) && !barred ? [other.moves] : [];
    } catch (error) {
      if (error instanceof YtrainError) return [];
      throw error;
    }
  });
  return { ...record, variations };
}

function readGame(nodes: readonly SgfNode[], given: Board | undefined): GameRecord {
  // Game information belongs in the root node, but some records put it in later nodes. The first
  // value of each property is kept.
  const root: Root = {};
  for (const node of nodes) for (const [name, values] of node) root[name] ??= plain(values[0]);
  const rule = /mis[eè]re|\b(?:reverse|rex|anti)\b/i.exec(root.RU ?? "");
  if (rule)
    throw new YtrainError(`the game has the rule RU[${rule[0]}], in which connecting loses`);
  const moves = nodes.flatMap((node) => movesOf(node, false));
  const littleGolem = isLittleGolem(root, moves);
  const cells = cellsOfGame(root, given);
  // Little Golem and the program morat call the first player White. That player joins the top and
  // bottom rows, as Black does here, so the colours of their moves are exchanged.
  const flip = littleGolem || /^morat-hex/i.test(root.AP ?? "");
  const swapped = moves.some(({ text }) => SWAPS.includes(text));
  const builder = new RecordBuilder(
    cells.board,
    swapped || littleGolem || /^pie$/i.test(root.RU ?? ""),
  );

  const oldHexgui = /^hexgui:0\.\d(?!\d)/i.test(root.AP ?? "");
  let [played, setUp] = [0, 0];
  for (const node of nodes) {
    if (["AB", "AW", "AE", "PL"].some((name) => node.has(name))) {
      const changes = changesOf(node, cells, MAX_SET_UP - setUp);
      setUp += changes.length;
      builder.setUp(changes, toMoveOf(node));
    }
    for (const move of movesOf(node, flip)) {
      const movesAgain = moves[played].colour === moves.at(++played)?.colour;
      builder.namingMove(move.colour, move.text, () => {
        playTagged(builder, cells, move, oldHexgui || movesAgain);
      });
    }
  }
  const result = /^(b|w)(?:lack|hite)?(?:\+(.?)|$)/.exec(root.RE?.toLowerCase() ?? "");
  if (result) builder.end(result[1] === "b" ? BLACK : WHITE, ENDINGS[result[2]] ?? null);
  return builder.record(root.PB?.slice(0, 100), root.PW?.slice(0, 100));
}

function movesOf(node: SgfNode, flip: boolean): Tagged[] {
  return [...node].flatMap(([name, values]) => {
    if (name !== "B" && name !== "W") return [];
    const colour = (name === "B") === flip ? WHITE : BLACK;
    return values.map((value): Tagged => ({ colour, text: moveText(value.trim()) }));
  });
}

function moveText(text: string): string {
  return /^[a-z]{2}$/i.test(text) ? text : text.toLowerCase();
}

/**
 * Returns whether a game comes from Little Golem. That site tags the first player's moves W, though
 * that player is Black, and writes cells as two letters.
 */
function isLittleGolem(root: Root, moves: readonly Tagged[]): boolean {
  if (moves.at(0)?.colour !== WHITE) return false;
  const [fromSite, lettered] = [
    /littlegolem/i.test(root.SO ?? ""),
    /^[a-z]{2}$/i.test(moves[0].text),
  ];
  const ordinary = ["GM", "AB", "AW", "PL"].some((name) => name in root);
  return ordinary ? fromSite && lettered : fromSite || lettered;
}

function changesOf(node: SgfNode, cells: Cells, allowance: number): Change[] {
  const changes: Change[] = [];
  for (const [name, content] of SET_UPS) {
    for (const value of node.get(name) ?? []) {
      const named = withContext(`bad set-up in ${name}`, () => manyCells(cells, value));
      if (changes.push(...named.map((cell): Change => [cell, content])) > allowance) {
        throw new YtrainError(`the set-up is over the limit of ${thousands(MAX_SET_UP)} stones`);
      }
    }
  }
  return changes;
}

function toMoveOf(node: SgfNode): Colour | undefined {
  const value = node.get("PL")?.map(plain)[0];
  if (value === undefined) return undefined;
  if (/^[bw12]/i.test(value)) return /^[b1]/i.test(value) ? BLACK : WHITE;
  throw new YtrainError(`PL[${value.slice(0, 20)}] names neither B nor W`);
}

function playTagged(builder: RecordBuilder, cells: Cells, move: Tagged, keepsStone: boolean): void {
  const { colour, text } = move;
  const passes = ["pass", "", ...(Math.max(...(cells.board.shape ?? [0])) < 20 ? ["tt"] : [])];
  // Older programs write "swap" or "swap-pieces" to mean swap-sides. The caller detects that from
  // the program's name or from who moves next, and sets `keepsStone`.
  if (text === "swap-sides" || (SWAPS.includes(text) && keepsStone)) builder.swapSides(colour);
  else if (SWAPS.includes(text)) builder.swapPieces(colour);
  else if (passes.includes(text)) builder.skip(colour);
  else if (text === "resign") builder.end(opponent(colour), "resignation");
  else if (text === "forfeit") builder.end(opponent(colour), "forfeit");
  else builder.place(colour, oneCell(cells, text));
}
