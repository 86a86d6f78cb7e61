/** The puzzles that come with the page, and which of them this browser has solved. */

import { makeBoard } from "../boards";
import { cellNamed } from "../boards/board";
import { YtrainError } from "../errors";
import { BLACK, type Position, setupPosition, WHITE } from "../rules";
import { readJson, writeJson } from "../storage/storage-areas";

const FILE_VERSION = 1;
const [KEY, VERSION] = ["ytrain.puzzles", 1];

/** The solver has proven that `solution` wins, and that no other first move does. */
export interface Puzzle {
  readonly board: string;
  readonly black: readonly string[];
  readonly white: readonly string[];
  readonly to_move: "black" | "white";
  readonly solution: string;
  /** From 1, the easiest, to 5. */
  readonly level: number;
}

export async function loadPuzzles(): Promise<readonly Puzzle[]> {
  const response = await fetch(new URL("puzzles.json", document.baseURI), { cache: "no-cache" });
  if (!response.ok) throw new YtrainError(`puzzles.json answered ${response.status}`);
  const { version, puzzles } = (await response.json()) as { version?: number; puzzles?: Puzzle[] };
  if (version !== FILE_VERSION || !puzzles?.length) {
    throw new YtrainError("puzzles.json is damaged, or from another version of ytrain");
  }
  return puzzles;
}

export function setUp(puzzle: Puzzle): { start: Position; solution: number } {
  const board = makeBoard(puzzle.board);
  const toMove = puzzle.to_move === "white" ? WHITE : BLACK;
  const start = setupPosition(board, puzzle.black, puzzle.white, toMove);
  return { start, solution: cellNamed(board, puzzle.solution) };
}

export class Progress {
  private readonly solved = new Set(stored()?.solved);

  has(puzzle: Puzzle): boolean {
    return this.solved.has(keyOf(puzzle));
  }

  add(puzzle: Puzzle): void {
    const before = stored(); // another tab may have solved some
    for (const key of [...(before?.solved ?? []), keyOf(puzzle)]) this.solved.add(key);
    if (before && before.version > VERSION) return;
    writeJson("localStorage", KEY, { version: VERSION, solved: [...this.solved] });
  }
}

function stored(): { version: number; solved: string[] } | null {
  const saved = readJson("localStorage", KEY) as { version?: number; solved?: unknown } | null;
  const solved = Array.isArray(saved?.solved) ? saved.solved.map(String) : [];
  return saved && { version: saved.version ?? VERSION, solved };
}

/** By its stones, so that a new set of puzzles leaves the ticks where they belong. */
function keyOf({ board, black, white }: Puzzle): string {
  return `${board} ${black.join()} ${white.join()}`;
}
