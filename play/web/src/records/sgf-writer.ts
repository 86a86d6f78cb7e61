/** This module writes a game as SGF. */

import type { Board } from "../boards/board";
import { cellsOf, COLOURS, moveName, type Position, SWAP_SIDES, WHITE } from "../rules";
import { boardText } from "./board-file";
import type { Ending, GameRecord } from "./record";
import { VERSION } from "./sgf-board";
import { escapeValue } from "./sgf-syntax";

const MOVES_PER_LINE = 10;
const TAGS = ["B", "W"];
const ENDINGS: Record<Ending, string> = {
  connection: "",
  resignation: "Resign",
  time: "Time",
  forfeit: "Forfeit",
};

export function writeSgf({ start, moves, variations = [], names, result }: GameRecord): string {
  const header = {
    FF: "4",
    CA: "UTF-8",
    AP: "ytrain:page",
    ...boardProperties(start.board),
    RU: start.pie ? "pie" : "",
    PB: names[0],
    PW: names[1],
    RE: result ? `${TAGS[result.winner]}+${ENDINGS[result.by ?? "connection"]}` : "",
  };
  const properties = Object.entries(header).map(([name, text]) =>
    text ? `${name}[${escapeValue(text)}]` : "",
  );
  const lines = [moves, ...variations].filter((line) => line.length > 0);
  const tree = lines.length ? nodesFrom(start, 0, lines) : "";
  return `(;${properties.join("")}${setUp(start)}${tree})\n`;
}

type Line = readonly number[];

/**
 * Returns the SGF nodes for the moves of `lines` from index `first` onwards. All the lines must
 * have the same moves before that index.
 */
function nodesFrom(start: Position, first: number, lines: readonly Line[]): string {
  const [main] = lines;
  let [text, others] = ["", lines.slice(1)];
  for (let index = first; index < main.length; index++) {
    // SGF cannot mark that one line ends at a node from which another continues. A line that
    // extends `main` therefore branches off one move early, and repeats the last move of `main`.
    const stays = (line: Line): boolean =>
      line[index] === main[index] && (index < main.length - 1 || line.length === main.length);
    others = others.filter((line) => line.length > index);
    const leaving = others.filter((line) => !stays(line));
    if (leaving.length) {
      const moves = new Set(leaving.map((line) => line[index]));
      const forks = [...moves].map((move) => leaving.filter((line) => line[index] === move));
      const branches = [[main, ...others.filter(stays)], ...forks];
      return text + branches.map((branch) => `(${nodesFrom(start, index, branch)})`).join("");
    }
    const turns = main.slice(0, index).filter((move) => move !== SWAP_SIDES).length;
    const node = `;${TAGS[(start.toMove + turns) % 2]}[${moveName(start.board, main[index])}]`;
    text += index % MOVES_PER_LINE ? node : `\n${node}`;
  }
  return text;
}

function boardProperties(board: Board): Record<string, string> {
  const [columns, rows] = board.shape?.map(String) ?? ["", ""];
  if (board.family === "hex") {
    return { GM: "11", SZ: columns === rows ? columns : `${columns}:${rows}` };
  }
  const properties = { GM: "y", SZ: columns, YV: VERSION };
  if (board.family === "file") return { ...properties, YD: boardText(board) };
  return { ...properties, YB: board.name };
}

/** Returns a node for the stones that stood before the first move, or "" if none is needed. */
function setUp(start: Position): string {
  const added = COLOURS.map((colour) => {
    const values = cellsOf(start, colour).map((cell) => `[${start.board.cellNames[cell]}]`);
    return values.length > 0 ? `A${TAGS[colour]}${values.join("")}` : "";
  }).join("");
  return added || start.toMove === WHITE ? `\n;${added}PL[${TAGS[start.toMove]}]` : "";
}
