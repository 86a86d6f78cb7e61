/** This module draws the figures of the two guide pages, with the play page's boards and rules. */

import "../styles/base.css";
import "../styles/guide.css";

import { makeBoard } from "../boards";
import { type Board, range } from "../boards/board";
import { BLACK, play, type Position, setupPosition, startPosition, WHITE } from "../rules";
import { BoardView, type Picture } from "../view/board-view";
import { centralCell } from "../view/cursor";
import { button, byId, input, setText } from "../view/dom";
import { heatMarks } from "../view/marks";
import { pictureOf } from "../view/picture";

function draw(figure: HTMLElement, picture: Picture): void {
  figure.querySelector("svg")?.remove();
  figure.prepend(new BoardView(picture, false).element);
}

/** Returns the position that a figure's data attributes describe. */
function positionOfFigure({ dataset }: HTMLElement): Position {
  const black = dataset.black?.split(" ") ?? [];
  const turn = dataset.turn === "white" ? WHITE : BLACK;
  const start = { ...setupPosition(makeBoard(dataset.board ?? ""), black, [], turn), pie: true };
  return (dataset.moves?.split(",") ?? []).reduce(play, start);
}

/** Returns a full board, with each cell coloured at random. */
function randomFullBoard(board: Board): Position {
  const tosses = board.points.map(() => Math.floor(2 * Math.random()));
  const cells = (colour: number): number[] =>
    range(tosses.length).filter((cell) => tosses[cell] === colour);
  return setupPosition(board, cells(BLACK), cells(WHITE));
}

function showNoDraws(figure: HTMLElement): void {
  const fill = (): void => draw(figure, pictureOf(randomFullBoard(makeBoard("triangle:10"))));
  button("fill", fill);
  fill();
}

function showMudcrack(figure: HTMLElement): void {
  const crack = (): void => draw(figure, startPosition(makeBoard("mudcrack:120")));
  button("crack", crack);
  crack();
  const small = setupPosition(makeBoard("mudcrack:28:4"), [19, 22, 23], [20, 25]);
  draw(byId("as-cells", HTMLElement), small);
  draw(byId("as-graph", HTMLElement), { ...small, board: { ...small.board, outlines: undefined } });
}

/** Shows which cells one stone can influence after each layer of a graph neural network. */
function showLayers(figure: HTMLElement): void {
  const board = makeBoard("mudcrack:120:7");
  const source = centralCell(board);
  const steps = new Map([[source, 0]]);
  for (const [cell, step] of steps) {
    for (const next of board.neighbours[cell]) if (!steps.has(next)) steps.set(next, step + 1);
  }
  const show = ({ valueAsNumber: layers }: HTMLInputElement): void => {
    const reached = [...steps].filter(([, step]) => step <= layers);
    const heat = new Float32Array(board.points.length);
    // These values are small enough that `heatMarks` tints the cells without labelling them.
    for (const [cell, step] of reached) heat[cell] = 0.01 * 0.62 ** step;
    draw(figure, { ...setupPosition(board, [source], []), marks: heatMarks(heat) });
    const who = layers ? `${reached.length} cells know` : "only its own cell knows";
    setText(
      byId("layers-text", HTMLElement),
      `After ${layers} ${layers === 1 ? "layer" : "layers"}, ${who} of the stone.`,
    );
  };
  show(input("layers", show));
}

const LIVE: Partial<Record<string, (figure: HTMLElement) => void>> = {
  filled: showNoDraws,
  cracked: showMudcrack,
  spread: showLayers,
};

for (const figure of document.querySelectorAll("figure")) {
  if (figure.dataset.board) draw(figure, pictureOf(positionOfFigure(figure)));
  else LIVE[figure.id]?.(figure);
}

// If the reader came from an online game, make the links lead back to that game.
const game = new URLSearchParams(location.search).get("game");
for (const link of game ? document.querySelectorAll("a") : []) {
  if (link.origin === location.origin && !link.search)
    link.search = `game=${encodeURIComponent(game ?? "")}`;
}
