/** Write a game as SGF. */

import type { Board } from "../boards/board";
import { cellsOf, COLOURS, moveName, type Position, WHITE } from "../rules";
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

export function writeSgf({ start, moves, names, result }: GameRecord): string {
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
  const nodes = moves.map((move, index) => {
    const node = `;${TAGS[(start.toMove + index) % 2]}[${moveName(start.board, move)}]`;
    return index % MOVES_PER_LINE ? node : `\n${node}`;
  });
  return `(;${properties.join("")}${setUp(start)}${nodes.join("")})\n`;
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

/** A node for the stones that stood before the first move, if the game needs one. */
function setUp(start: Position): string {
  const added = COLOURS.map((colour) => {
    const values = cellsOf(start, colour).map((cell) => `[${start.board.cellNames[cell]}]`);
    return values.length > 0 ? `A${TAGS[colour]}${values.join("")}` : "";
  }).join("");
  return added || start.toMove === WHITE ? `\n;${added}PL[${TAGS[start.toMove]}]` : "";
}
