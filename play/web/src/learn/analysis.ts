/**
 * This module implements the analysis board. The user can start a variation by playing a move from
 * any position. Meanwhile Ginny, the computer player, runs the live search, which examines the
 * position shown more and more deeply.
 */

import type { Candidate } from "../engine/candidates";
import { after, current, type Game, gameOf, HUMANS } from "../game/game";
import {
  alongLine,
  type Line,
  startsWith,
  withoutVariation,
  withVariation,
} from "../game/variations";
import { BLACK, cellsOf, type Colour, EMPTY, type Position, setupPosition, WHITE } from "../rules";
import type { Lesson, Scene } from "../scene";
import { entryOf, type SavedGame, savedOf } from "../storage/saved-game";
import type { Table } from "../table";
import { type Mark, percent } from "../view/marks";
import { aidStudies } from "./aid-studies";
import { cellOf } from "./aids";
import type { Study } from "./coach";
import type { SavedAttempt } from "./puzzle";

export const LETTERS = ["A", "B", "C", "D", "E"];

export interface SavedAnalysis {
  readonly kind: "analysis";
  readonly subject: SavedGame;
  readonly line: Line;
  /** The variations of a subject that is not in My games. */
  readonly unkept: readonly Line[];
  /** The puzzle that is being analysed, if any, to which closing the analysis board goes back. */
  readonly puzzle?: SavedAttempt;
}

/** Returns a subject for the analysis board that starts at a position, and was never played. */
export function studyOf(position: Position): Game {
  return gameOf("analysis", [position], HUMANS, null);
}

export class Analysis implements Lesson {
  readonly aim = "live";
  readonly puzzle?: SavedAttempt;
  line: Game;
  /** The position that is being set up, while the editor is open. */
  draft: Position | null = null;
  /** The stone that a click puts on the draft, or EMPTY to erase. */
  brush: Colour | typeof EMPTY = BLACK;
  private unkept: readonly Line[];

  constructor(
    private readonly table: Table,
    public subject: Game,
    { line, unkept = [], puzzle }: Partial<SavedAnalysis> = {},
  ) {
    this.line = line ? alongLine(subject, line) : subject;
    [this.unkept, this.puzzle] = [unkept, puzzle];
  }

  saved(): SavedAnalysis {
    const { subject, line, unkept, puzzle } = this;
    return {
      kind: "analysis",
      subject: savedOf(subject),
      line: current(line).moves,
      unkept,
      puzzle,
    };
  }

  get variations(): readonly Line[] {
    return this.puzzle ? this.unkept : this.table.library.variations(this.subject.id);
  }

  get apart(): boolean {
    return this.draft !== null;
  }

  /** Returns the best moves that the live search has found, best first. */
  get candidates(): readonly Candidate[] {
    const thought = this.draft ? undefined : this.table.coach.thought(this.position, "live");
    return thought?.candidates.slice(0, LETTERS.length) ?? [];
  }

  get position(): Position {
    return this.draft ?? this.table.stillScene.position;
  }

  /** Plays a move, by following a line that already has it, or else by adding to the variations. */
  play(move: number): void {
    const { moves } = after(this.position, move);
    const lines = [current(this.line).moves, current(this.subject).moves, ...this.variations];
    const known = lines.find((line) => startsWith(line, moves));
    if (!known) this.addVariation(moves);
    this.follow(known ?? moves, moves.length);
  }

  /** Shows the position with this index in a line. */
  follow(line: Line, index = Infinity): void {
    this.line = alongLine(this.subject, line);
    this.table.stepTo(index);
  }

  /** Deletes the variation that is shown, and goes back to the game's own line. */
  removeVariation(): void {
    const { moves } = current(this.line);
    this.unkept = withoutVariation(this.unkept, moves);
    this.table.library.removeVariation(this.subject.id, moves);
    this.follow(current(this.subject).moves);
  }

  /** Starts to analyse the position that has been set up, and keeps it in My games. */
  finishSetUp(): void {
    if (!this.draft) return;
    const subject = studyOf(this.draft);
    this.table.library.add(entryOf(subject));
    this.table.setLesson(new Analysis(this.table, subject));
  }

  /** Replaces the position that is being set up. Null cancels the set-up. */
  edit(draft: Position | null): void {
    const stones = (colour: Colour): number[] => (draft ? cellsOf(draft, colour) : []);
    this.draft = draft && setupPosition(draft.board, stones(BLACK), stones(WHITE), draft.toMove);
    this.table.refresh();
  }

  setBrush(brush: Analysis["brush"]): void {
    this.brush = brush;
    this.table.refresh();
  }

  scene(): Scene {
    const { draft, position, brush } = this;
    const scene = { ...this.table.stillScene, latest: undefined, status: undefined };
    if (draft) {
      const paint = (cell: number): void => {
        const content = draft.stones[cell] === brush ? EMPTY : brush;
        this.edit({ ...draft, stones: draft.stones.with(cell, content) });
      };
      const editor = { colour: brush === EMPTY ? null : brush, paint };
      const bare = { names: ["Black", "White"] as const, clock: null, outcome: null };
      return { ...bare, start: draft, position, editor, status: "Setting up a position" };
    }
    const onMove = position.winner === null ? (move: number) => this.play(move) : undefined;
    return { ...scene, outcome: this.table.steppedBack ? null : scene.outcome, onMove };
  }

  marks(): Mark[] {
    if (this.table.preferences.heat) return []; // The heat map shows its own numbers.
    return this.candidates.map(({ line, winRate }, rank) => ({
      cell: cellOf(this.position, line[0]),
      kind: rank ? "candidate" : "candidate top",
      text: `${LETTERS[rank]}\n${percent(winRate)}`,
    }));
  }

  /**
   * Returns the searches that the analysis board needs. They run in order, and the live search may
   * go on for minutes, so it comes last. Before it come the quick evaluations for the win-rate
   * graph and for the heat map of first moves.
   */
  studies(): Study[] {
    if (this.draft) return [];
    const quick = aidStudies(this.table).filter(
      ({ aim }) => aim === "glance" || aim === "openings",
    );
    return [...quick, { position: this.position, aim: "live" }];
  }

  private addVariation(line: Line): void {
    const { library } = this.table;
    if (this.puzzle) {
      this.unkept = withVariation(this.unkept, line);
      return;
    }
    // A game in which nothing has happened is not in My games, so the analysis is kept by itself.
    if (library.entry(this.subject.id) === "missing") {
      this.subject = gameOf("analysis", this.subject.positions, HUMANS, null);
      library.add(entryOf(this.subject));
    }
    library.addVariation(this.subject.id, line);
  }
}

/** Opens the analysis board on a game. An analysis that was saved opens at its latest variation. */
export function analyse(table: Table, subject: Game): void {
  const resumed = subject.origin === "analysis" ? table.library.variations(subject.id) : [];
  table.setLesson(new Analysis(table, subject, { line: resumed.at(-1) }));
}
