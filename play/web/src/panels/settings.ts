/** This module sets up the Game tab, which chooses the board, players, clock and pie rule. */

import { type BuiltinFamily, makeBoard, SIZES } from "../boards";
import { range } from "../boards/board";
import { boardTitle } from "../boards/titles";
import { seatingOnShow, setControl, setPlayers, settled, swapPlayers } from "../commands";
import { SKILLS } from "../engine/client";
import { messageOf } from "../errors";
import { formatControl, parseControl } from "../game/clock";
import { LEVEL_NAMES, type Player, playerName } from "../game/game";
import { sizeName } from "../game/terms";
import { counted } from "../records/text";
import { type Colour, COLOURS, opponent, startPosition } from "../rules";
import type { Table } from "../table";
import { BoardView } from "../view/board-view";
import { button, byId, input, setOptions, setText } from "../view/dom";
import { notify } from "../view/notice";
import { askForNewGame, askToChange } from "./confirmation";

const FAMILIES: Record<BuiltinFamily, { usual: number; icon: string }> = {
  bent: { usual: 9, icon: "bent:4" },
  triangle: { usual: 11, icon: "triangle:4" },
  hex: { usual: 11, icon: "hex:3" },
  mudcrack: { usual: 120, icon: "mudcrack:12:1" },
};
const MUDCRACK_SIZES = [9, 20, 30, 45, 60, 90, 120, 160, 200, 300, 450, 685, 1000];

export function mountSettings(table: Table): void {
  const settings = byId("settings", HTMLFieldSetElement);
  mountBoardChoice(table);
  for (const colour of COLOURS) mountPlayer(table, colour);
  mountClockChoice(table);
  const pie = input("pie", ({ checked }) => askForNewGame(table, { pie: checked }));
  button("swap", () => {
    const question = "Exchange the two players? Each goes on with the other’s stones.";
    askToChange(table, question, "Swap players", () => swapPlayers(table));
  });
  const note = byId("terms-note", HTMLElement);
  table.listen(() => {
    settings.disabled = pie.disabled = table.remote !== null;
    pie.checked = table.terms.pie;
    setText(note, noteOf(table));
  });
}

/**
 * Returns the note that is shown with the settings when the present game and the next one may
 * differ. It says that the settings are for the next game, or describes that game. It is empty if
 * there is nothing to explain.
 */
function noteOf(table: Table): string {
  const { game, terms } = table;
  if (table.remote) return "";
  if (settled(table)) return "These settings are for the next game.";
  const [now, next] = [game, terms].map(({ players, control }) => {
    const [black, white] = players.map((player) => playerName({ ...player, name: undefined }));
    return `${black} against ${white} · ${formatControl(control) || "no clock"}`;
  });
  const [{ board, pie }] = game.positions;
  const same = now === next && sizeName(board) === sizeName(terms.board) && pie === terms.pie;
  return same ? "" : `The next game: ${boardTitle(terms.board)} · ${next}.`;
}

function mountBoardChoice(table: Table): void {
  const choose = (name: string): void => askForNewGame(table, { board: makeBoard(name) });
  const radios = Object.entries(FAMILIES).map(([family, { usual, icon }]) => {
    const radio = input(`family-${family}`, () => choose(`${family}:${usual}`));
    radio.after(new BoardView(startPosition(makeBoard(icon)), false).element);
    return radio;
  });
  const size = byId("size", HTMLSelectElement);
  size.addEventListener("change", () => choose(size.value));

  table.listen(() => {
    const { board } = table.terms;
    for (const radio of radios) radio.checked = radio.value === board.family;
    const name = sizeName(board);
    const options = new Map(board.family === "file" ? [] : sizesOf(board.family));
    if (!options.has(name)) options.set(name, `${board.points.length} cells`);
    setOptions(size, [...options], name);
  });
}

function sizesOf(family: BuiltinFamily): [name: string, label: string][] {
  if (family === "mudcrack") return MUDCRACK_SIZES.map((n) => [`mudcrack:${n}`, `${n} cells`]);
  const label = (side: number): string => {
    if (family === "hex") return `${side} × ${side}`;
    if (family === "triangle") return `Side ${side}, ${(side * (side + 1)) / 2} cells`;
    const [core, rings] = [Math.floor(side / 2), Math.floor((side - 1) / 2)];
    const points = ((core + 1) * (core + 2) + 3 * rings * (2 * core + rings + 1)) / 2;
    return `Side ${side}, ${points} points`;
  };
  const { least, most } = SIZES[family];
  return range(most + 1)
    .slice(least)
    .map((side) => [`${family}:${side}`, label(side)]);
}

function mountPlayer(table: Table, colour: Colour): void {
  const seat = ["black", "white"][colour];
  const edit = (change: Partial<Player>): void => {
    const { players } = seatingOnShow(table);
    const [black, white] = players.with(colour, { ...players[colour], ...change });
    setPlayers(table, [black, white]);
  };
  const human = input(`${seat}-human`, () => edit({ ai: false }));
  const ai = input(`${seat}-ai`, () => {
    const seatGinny = (): void => edit({ ai: true });
    if (!seatingOnShow(table).players[opponent(colour)].ai) seatGinny();
    else askToChange(table, "Let Ginny finish this game by itself?", "Let Ginny play", seatGinny);
  });
  const slider = input(`${seat}-skill`, ({ valueAsNumber }) => edit({ skill: valueAsNumber }));
  const level = byId(`${seat}-level`, HTMLElement);
  const detail = byId(`${seat}-positions`, HTMLElement);
  table.listen(() => {
    const player = seatingOnShow(table).players[colour];
    [human.checked, ai.checked, slider.disabled] = [!player.ai, player.ai, !player.ai];
    slider.valueAsNumber = player.skill;
    const { simulations } = SKILLS[player.skill - 1];
    setText(level, LEVEL_NAMES[player.skill - 1]);
    setText(detail, simulations ? counted(simulations, "position") : "no search");
    slider.setAttribute("aria-valuetext", `${level.textContent}, ${detail.textContent}`);
  });
}

function mountClockChoice(table: Table): void {
  const choose = (text: string): void => {
    try {
      const control = parseControl(text);
      askToChange(
        table,
        "Change the clock? Both players’ times start again.",
        "Change the clock",
        () => {
          setControl(table, control);
          field.value = formatControl(control);
        },
      );
    } catch (error) {
      notify(`The clock was not changed: ${messageOf(error)}`);
    }
    field.value = formatControl(seatingOnShow(table).control);
  };
  const field = input("clock-control", ({ value }) => choose(value));
  const presets = [...byId("clock-presets", HTMLElement).querySelectorAll("input")];
  for (const preset of presets) preset.addEventListener("change", () => choose(preset.value));
  table.listen(() => {
    const text = formatControl(seatingOnShow(table).control);
    if (document.activeElement !== field) field.value = text;
    for (const preset of presets) preset.checked = preset.value === text;
  });
}
