/**
 * This module implements the analysis board. The user can start a variation by playing a move from
 * any position. Meanwhile Ginny, the computer player, runs the live search, which examines the
 * position shown more and more deeply.
 */

import type { Candidate } from "../engine/candidates";
import { after, current, type Game, gameOf, HUMANS, withMove } from "../game/game";
import { branched, type GameTree, isBlank, switched, treeOf, withLine } from "../game/variations";
import { BLACK, cellsOf, type Colour, EMPTY, type Position, setupPosition, WHITE } from "../rules";
import type { Lesson, Scene } from "../scene";
import type { Table } from "../table";
import { type Mark, percent } from "../view/marks";
import { aidStudies } from "./aid-studies";
import { cellOf } from "./aids";
import type { Study } from "./coach";

export const LETTERS = ["A", "B", "C", "D", "E"];

/** Opens the analysis board on a new game that consists of these positions. */
export function analyse(table: Table, positions: readonly Position[]): void {
  table.open(treeOf("analysis", gameOf(positions, HUMANS, null)), new Analysis(table));
}

export class Analysis implements Lesson {
  /** The position that is being set up, while the editor is open. */
  draft: Position | null = null;
  /** The stone that a click puts on the draft, or EMPTY to erase. */
  brush: Colour | typeof EMPTY = BLACK;
  /** The last position of the line that was being played, which `close` goes back to. */
  private readonly home: Position;

  constructor(private readonly table: Table) {
    this.home = current(table.game);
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
    return this.draft ?? this.table.gameScene.position;
  }

  /**
   * Plays a move, by following a line that already has it, or else by extending or starting a
   * variation. If the analysis board was opened during a game, moves are never added to that game's
   * own line.
   */
  play(move: number): void {
    const { table } = this;
    const { tree, game, index } = table;
    const next = after(this.position, move);
    const holds = ({ positions }: Game): boolean => positions.includes(next);
    const rank = holds(game) ? tree.active : tree.lines.findIndex(holds);
    const grown = withMove(gameOf(game.positions.slice(0, index + 1), HUMANS, null), move);
    if (rank >= 0) table.change(switched(tree, rank), next);
    else if (isBlank(tree)) table.change(treeOf("analysis", grown));
    else if (!table.steppedBack && this.mayGrow(tree)) table.change(withLine(tree, grown));
    else table.change(branched(tree, grown));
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

  close(): GameTree {
    const { tree } = this.table;
    const rank = tree.lines.findIndex((line) => current(line) === this.home);
    return rank < 0 || tree.origin === "analysis" ? tree : switched(tree, rank);
  }

  scene(): Scene {
    const { draft, position, brush } = this;
    const scene = { ...this.table.gameScene, latest: undefined };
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

  /** Returns whether a move may extend the active line, instead of starting a variation. */
  private mayGrow({ origin, active, lines }: GameTree): boolean {
    const line = lines[active];
    const idle = !line.control && !line.ending && line.players.every(({ ai }) => !ai);
    return idle && (origin === "analysis" || (active > 0 && current(line) !== this.home));
  }
}
