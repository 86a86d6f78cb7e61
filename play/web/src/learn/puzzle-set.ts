/** This module loads the page's puzzles, and remembers which of them this browser has solved. */

import { makeBoard } from "../boards";
import { cellNamed } from "../boards/board";
import { YtrainError } from "../errors";
import { BLACK, type Position, setupPosition, WHITE } from "../rules";
import { readJson, writeJson } from "../storage/storage-areas";

const FILE_VERSION = 1;
const [KEY, VERSION] = ["ytrain.puzzles", 1];

/** A puzzle is a position in which the solver has proven that only `solution` wins. */
export interface Puzzle {
  readonly board: string;
  readonly black: readonly string[];
  readonly white: readonly string[];
  readonly to_move: "black" | "white";
  readonly solution: string;
  /** The difficulty, from 1 for the easiest to 5. */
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

/** This class keeps the set of solved puzzles in localStorage. */
export class Progress {
  private readonly solved = new Set(stored()?.solved);

  has(puzzle: Puzzle): boolean {
    return this.solved.has(keyOf(puzzle));
  }

  add(puzzle: Puzzle): void {
    const before = stored(); // Another tab may have solved more puzzles.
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

/**
 * Returns a puzzle's storage key. It is made from the board and the stones, so that a solved puzzle
 * is still marked as solved when the set of puzzles changes.
 */
export function keyOf({ board, black, white }: Puzzle): string {
  return `${board} ${black.join()} ${white.join()}`;
}
