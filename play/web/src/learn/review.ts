/**
 * This module reviews a game or a variation. It grades every move, shows what Ginny would have
 * played, and lets the player try another move.
 */

import { swapped } from "../boards/board";
import { after, type Game } from "../game/game";
import { COLOUR_NAMES, type Colour, placesStone, type Position, SWAP } from "../rules";
import type { Lesson, Scene } from "../scene";
import { type SavedGame, savedOf } from "../storage/saved-game";
import type { Table } from "../table";
import type { Mark } from "../view/marks";
import { aidStudies } from "./aid-studies";
import type { Study } from "./coach";
import { accuracy, MISTAKE, DOUBT } from "./grades";
import { type Finding, judge, type Judgement, type Verdict } from "./verdict";

export const SIGNS = { best: "", good: "", inaccuracy: "?!", mistake: "?", blunder: "??" };

/**
 * A detour shows the position before a move, to display Ginny's line or to try another move.
 * `number` is the number of the move that was really played.
 */
interface Detour {
  readonly number: number;
  readonly purpose: "line" | "retry";
  readonly tried?: number;
}

export interface SavedReview {
  readonly kind: "review";
  readonly subject: SavedGame;
  readonly asked: Detour | null;
  readonly findings: Partial<Record<string, Finding>>;
}

export class Review implements Lesson {
  readonly apart = false;
  readonly aim = "review";
  private asked: Detour | null;
  /** The results of the review's searches, which are saved so that a reload keeps the grades. */
  private readonly findings: SavedReview["findings"];

  constructor(
    private readonly table: Table,
    readonly subject: Game,
    saved?: SavedReview,
  ) {
    [this.asked, this.findings] = [saved?.asked ?? null, saved?.findings ?? {}];
  }

  saved(): SavedReview {
    const { subject, asked, findings } = this;
    return { kind: "review", subject: savedOf(subject), asked, findings };
  }

  /**
   * Returns each move's verdict, from move 1 on. The entry for a move that is not yet graded is
   * undefined.
   */
  get verdicts(): (Verdict | undefined)[] {
    return this.judgements().map(({ verdict }) => verdict);
  }

  /** Returns the verdict on the move that led to the position shown. */
  get verdict(): Verdict | undefined {
    return this.table.index ? this.judgementOf(this.table.index).verdict : undefined;
  }

  /**
   * Returns the move numbers of the mistakes and blunders, or of the inaccuracies if the game has
   * nothing worse.
   */
  get mistakes(): number[] {
    const { verdicts } = this;
    const costing = (bar: number): number[] =>
      verdicts.flatMap((verdict, index) => (verdict && verdict.cost >= bar ? [index + 1] : []));
    return costing(MISTAKE).length ? costing(MISTAKE) : costing(DOUBT);
  }

  /** Returns the present detour, if any. Stepping to another move ends it. */
  get detour(): Detour | null {
    if (this.asked?.number !== this.table.index) this.asked = null;
    return this.asked;
  }

  /** Returns the judgement of the move that the player tried in place of the one played. */
  get trial(): Judgement | null {
    const tried = this.detour?.tried;
    return tried === undefined ? null : this.judge(this.before, tried);
  }

  accuracy(colour: Colour): number | null {
    const own = this.verdicts.filter((verdict) => verdict?.colour === colour);
    return accuracy(own.map((verdict) => verdict?.score ?? null));
  }

  /**
   * Starts a detour, or ends it if that detour is already shown. After the player has tried a move,
   * asking to retry gives another try.
   */
  toggle(purpose: Detour["purpose"]): void {
    const ends = this.detour?.purpose === purpose && this.detour.tried === undefined;
    this.asked = ends ? null : { number: this.table.index, purpose };
    this.table.refresh();
  }

  scene(): Scene {
    const [scene, { detour }] = [this.table.stillScene, this];
    const outcome = this.table.steppedBack ? null : scene.outcome;
    if (!detour) return { ...scene, latest: undefined, outcome };
    const { before } = this;
    const position = detour.tried === undefined ? before : after(before, detour.tried);
    const trying = detour.purpose === "retry" && detour.tried === undefined;
    const onMove = (tried: number): void => {
      this.asked = { ...detour, tried };
      this.table.refresh();
    };
    const what = detour.purpose === "line" ? "Ginny’s line" : "Your try";
    const status = `${what} for ${COLOUR_NAMES[before.toMove]} at move ${this.table.index}`;
    const aside = { position, latest: before, outcome: null, status };
    return { ...scene, ...aside, onMove: trying ? onMove : undefined };
  }

  marks(): Mark[] {
    const { detour, verdict } = this;
    if (detour?.purpose === "line") return lineMarks(this.before, verdict?.line ?? []);
    const graded = detour ? this.trial?.verdict : verdict;
    if (!graded) return [];
    const { position } = this.scene();
    const move = position.moves[position.moves.length - 1];
    if (!placesStone(move)) return [];
    return [
      { cell: landing(position, move), kind: `graded ${graded.grade}`, text: SIGNS[graded.grade] },
    ];
  }

  /**
   * Returns the searches that the review needs. The game's positions are searched in order, as in
   * `ytrain analyse`, so that each search reuses the tree of the one before.
   */
  studies(): Study[] {
    const { table } = this;
    const needs = (judgement?: Judgement | null): Position[] =>
      judgement && !judgement.verdict ? judgement.needs : [];
    const [judgements, aids] = [this.judgements(), aidStudies(table)];
    const pressing = [this.trial, table.steppedBack ? judgements[table.index - 1] : null];
    const positions = [
      ...pressing.flatMap(needs),
      ...this.subject.positions,
      ...judgements.flatMap(needs),
    ].filter((position) => !this.findingOf(position));
    return [
      ...aids.filter(({ aim }) => aim === "glance" || aim === "openings"),
      ...positions.map((position) => ({ position, aim: "review" as const })),
      ...aids.filter(({ aim }) => aim === "review"),
    ];
  }

  private get before(): Position {
    return this.subject.positions[this.table.index - 1];
  }

  private judgements(): Judgement[] {
    return this.subject.positions.slice(1).map((_, index) => this.judgementOf(index + 1));
  }

  private judgementOf(number: number): Judgement {
    const { positions } = this.subject;
    return this.judge(positions[number - 1], positions[number].moves[number - 1]);
  }

  private judge(before: Position, move: number): Judgement {
    return judge(before, move, (position) => this.findingOf(position));
  }

  private findingOf(position: Position): Finding | undefined {
    // Every position here is at most one move off the game, so this key tells them apart.
    const key = [position.moves.length, ...position.moves.slice(-1)].join();
    const thought = this.table.coach.thought(position, "review");
    if (thought && !this.findings[key]) {
      const { move, winRate, second } = thought;
      const candidates = thought.candidates.filter(({ line }) => line[0] === move);
      this.findings[key] = { move, winRate, second, candidates };
    }
    return this.findings[key];
  }
}

/** Returns the cell on which a move's stone stands afterwards. */
function landing({ board, moves }: Position, move: number): number {
  return move === SWAP ? (swapped(board, moves[0]) ?? moves[0]) : move;
}

function lineMarks(start: Position, line: readonly number[]): Mark[] {
  const marks = new Map<number, Mark>();
  line.forEach((move, index) => {
    const cell = landing({ ...start, moves: [...start.moves, ...line] }, move);
    const kind = `foreseen ${COLOUR_NAMES[(start.toMove + index) % 2].toLowerCase()}`;
    // If White swaps and the stone stays on its cell, the mark shows the numbers of both moves.
    marks.set(cell, { cell, kind, text: `${marks.has(cell) ? `${index},` : ""}${index + 1}` });
  });
  return [...marks.values()];
}
