/** The board itself: shows the scene and the aids, and passes moves on. */

import { canSwap, COLOUR_NAMES, EMPTY, opponent, type Position, SWAP } from "../rules";
import type { Table } from "../table";
import { BoardInput } from "../view/board-input";
import { BoardView } from "../view/board-view";
import { CellButtons } from "../view/cell-buttons";
import { button, byId, setText } from "../view/dom";
import { pictureOf } from "../view/picture";

const PHONE = matchMedia("screen and (max-width: 36rem) and (orientation: portrait)");

export function mountStage(table: Table): void {
  const frame = byId("board", HTMLElement);
  const [pointed, spoken] = [byId("pointed", HTMLElement), byId("spoken", HTMLElement)];
  const caption = byId("board-name", HTMLElement);
  const view = new BoardView(pictureOf(table.scene.position));
  frame.append(view.element);

  const input = new BoardInput(frame, view, (cell, byKeys) => {
    const { board, stones } = table.scene.position;
    setText(pointed, cell === null ? "" : board.cellNames[cell]);
    if (cell !== null && byKeys) {
      setText(spoken, `${board.cellNames[cell]}, ${COLOUR_NAMES.at(stones[cell]) ?? "empty"}`);
    }
  });
  const buttons = new CellButtons(view, (cell) => input.choose(cell));
  button("zoom-out", () => input.zoomOut());

  let told: Position | undefined;
  function show(): void {
    const { position, onMove } = table.scene;
    const advice = table.remote ? undefined : table.coach.advice(position);
    const offered = onMove && canSwap(position) ? position.moves[0] : undefined;
    const advised = advice?.move === SWAP ? position.moves[0] : advice?.move;
    view.show({
      ...pictureOf(position),
      upright: PHONE.matches,
      offered,
      hint: table.hinting ? advised : undefined,
      heat: table.switches.heat ? advice?.shares : undefined,
    });
    buttons.update(position.stones);
    setText(caption, position.board.name);
    input.update(
      onMove && {
        colour: position.toMove,
        allows: (cell) => position.stones[cell] === EMPTY || cell === offered,
        choose: (cell) => onMove(cell === offered ? SWAP : cell),
      },
    );
    if (position !== told) setText(spoken, lastMoveText(position));
    told = position;
  }
  table.listen(show);
  PHONE.addEventListener("change", show);
}

function lastMoveText({ board, moves, toMove }: Position): string {
  const move = moves.at(-1);
  if (move === undefined) return "";
  const what = move === SWAP ? "took the first stone" : `played ${board.cellNames[move]}`;
  return `${COLOUR_NAMES[opponent(toMove)]} ${what}`;
}
