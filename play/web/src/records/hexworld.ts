/** hexworld links, which carry a whole game of Hex after the #. */

import { makeBoard } from "../boards";
import { cellNamed } from "../boards/board";
import { YtrainError } from "../errors";
import { BLACK, WHITE } from "../rules";
import { type GameRecord, Replay } from "./record";
import { thousands } from "./text";

const MAX_LINK = 20_000; // characters

// A link ends at a blank, a quote or a bracket, except for a blank typed after its first comma.
const LINK = /(?:hexworld\.org[\w/.]{0,40}|^)#(\d\w*(?:,[ \t]+)?[^\s"'<>()[\].]*)/gim;
// The size, then the view's rotation, mirroring, numbering and colours, which do not concern us.
const HEAD = /^(\d{1,9}(?:x\d{1,9})?)(?:[rc]\d+|[mn])*$/i;
const MOVE = /:[sp]|:[rf][bw]|[a-z]+\d+|(.+)/gis;

/** What follows the # of each link in the text. */
export function* links(text: string): Generator<string> {
  for (const match of text.trim().matchAll(LINK)) yield match[1];
}

/** The moves that the link shows. Those that were taken back, after a second comma, are not. */
export function readLink(fragment: string): GameRecord {
  if (fragment.length > MAX_LINK) {
    throw new YtrainError(`the link is over the limit of ${thousands(MAX_LINK)} characters`);
  }
  const [head, played] = `${fragment.replace(/%[0-7][\da-f]/gi, decodeURIComponent)},`.split(",");
  const size = HEAD.exec(head);
  if (!size) throw new YtrainError(`cannot read the link's board: '${head.slice(0, 20)}'`);
  const replay = new Replay(makeBoard(`hex:${size[1]}`), true);
  for (const [move, rest] of played.trim().matchAll(MOVE)) {
    const [colour, text] = [replay.position.toMove, move.toLowerCase()];
    replay.namingMove(colour, move, () => {
      if (rest) throw new YtrainError("it is not a move");
      if (move === ":S") replay.swapSides(colour);
      else if (text === ":s") replay.swapPieces(colour);
      else if (text === ":p") replay.skip(colour);
      else if (text.startsWith(":")) {
        replay.end(text[2] === "b" ? WHITE : BLACK, text[1] === "r" ? "resignation" : "forfeit");
      } else replay.place(colour, cellNamed(replay.position.board, text));
    });
  }
  return replay.record();
}
