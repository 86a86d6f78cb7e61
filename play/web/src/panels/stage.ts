/**
 * This module sets up the main board. It draws the current position and any marks on its cells, and
 * passes on the moves that the user chooses.
 */

import { aidMarks } from "../learn/aids";
import {
  canSwap,
  COLOUR_NAMES,
  EMPTY,
  opponent,
  PASS,
  type Position,
  SWAP,
  SWAP_SIDES,
} from "../rules";
import type { Scene } from "../scene";
import type { Table } from "../table";
import { BoardInput, type Offer } from "../view/board-input";
import { BoardView } from "../view/board-view";
import { CellButtons } from "../view/cell-buttons";
import { button, byId, setText } from "../view/dom";
import { pictureOf } from "../view/picture";
import { turnOf } from "./display";

const PHONE = matchMedia("screen and (max-width: 36rem) and (orientation: portrait)");

export function mountStage(table: Table): void {
  const frame = byId("board", HTMLElement);
  const [pointed, spoken] = [byId("pointed", HTMLElement), byId("spoken", HTMLElement)];
  const caption = byId("board-name", HTMLElement);
  const view = new BoardView(pictureOf(table.scene.position));
  frame.append(view.element);
  /** The move that is waiting to be confirmed, if any. */
  let pending: { position: Position; cell: number } | null = null;

  const input = new BoardInput(frame, view, (cell, byKeys) => {
    const { board, stones } = table.scene.position;
    setText(pointed, cell === null ? "" : board.cellNames[cell]);
    if (cell !== null && byKeys) {
      setText(spoken, `${board.cellNames[cell]}, ${COLOUR_NAMES.at(stones[cell]) ?? "empty"}`);
    }
  });
  const buttons = new CellButtons(view, (cell) => input.choose(cell));
  button("zoom-out", () => input.zoomOut());
  const confirm = button("confirm-move", () => input.choose(pending?.cell ?? null));
  const cancel = button("cancel-move", () => setPending(null));
  frame.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") setPending(null);
  });

  function setPending(cell: number | null): void {
    const { position } = table.scene;
    pending = cell === null ? null : { position, cell };
    show();
    if (cell !== null)
      setText(spoken, `${position.board.cellNames[cell]}: choose again to confirm`);
  }

  function offerOf({ position, onMove, editor }: Scene, offered?: number): Offer | undefined {
    const choose = (cell: number): boolean => {
      const waits = !editor && table.preferences.confirm && pending?.cell !== cell;
      if (waits) setPending(cell);
      else if (editor) editor.paint(cell);
      else onMove?.(cell === offered ? SWAP : cell);
      return !waits;
    };
    if (editor) return { colour: editor.colour, allows: () => true, choose };
    const allows = (cell: number): boolean => position.stones[cell] === EMPTY || cell === offered;
    return onMove && { colour: position.toMove, allows, choose };
  }

  let told: Position | undefined;
  function show(): void {
    const { scene, preferences } = table;
    const { position, onMove } = scene;
    if (pending?.position !== position || !onMove || !preferences.confirm) pending = null;
    const offered = onMove && canSwap(position) ? position.moves[0] : undefined;
    const colour = COLOUR_NAMES[position.toMove].toLowerCase();
    const { flipped, coordinates } = preferences;
    view.show({
      ...pictureOf(position),
      orientation: { upright: PHONE.matches, flipped, turn: turnOf(table) },
      named: coordinates,
      offered,
      marks: [
        ...(table.lesson?.marks() ?? []),
        ...aidMarks(table),
        ...(pending ? [{ cell: pending.cell, kind: `pending ${colour}` }] : []),
      ],
    });
    buttons.update(position.stones);
    setText(caption, position.board.name);
    confirm.hidden = cancel.hidden = !pending;
    input.update(offerOf(scene, offered));
    if (position !== told) setText(spoken, lastMoveText(position));
    told = position;
  }
  table.listen(show);
  PHONE.addEventListener("change", show);
}

function lastMoveText({ board, moves, toMove }: Position): string {
  const move = moves.at(-1);
  if (move === undefined) return "";
  if (move === SWAP_SIDES) return "The players exchanged colours";
  if (move === PASS) return `${COLOUR_NAMES[opponent(toMove)]} passed`;
  const what = move === SWAP ? "took the first stone" : `played ${board.cellNames[move]}`;
  return `${COLOUR_NAMES[opponent(toMove)]} ${what}`;
}
