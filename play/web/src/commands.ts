/**
 * This module holds what a player can do to a game besides moving. A command changes a game only
 * while it is in progress. Otherwise it starts another game, or changes the next game's settings.
 */

import type { TimeControl } from "./game/clock";
import {
  current,
  fullClocks,
  isBlank,
  isPlayable,
  nameless,
  personOf,
  type Players,
  rewound,
  undoIndex,
} from "./game/game";
import { type Terms, termsOf } from "./game/terms";
import { continuation } from "./game/variations";
import { opponent } from "./rules";
import type { Table } from "./table";

/** Returns whether a change of the players or the clock would apply only to the next game. */
export function settled(table: Table): boolean {
  return !isPlayable(table.game) || table.match.elsewhere || table.lesson !== null;
}

/** Returns whether a person has a game under way in this tab, which a slip could spoil. */
export function isUnderWay({ game, match }: Table): boolean {
  const begun = isPlayable(game) && !isBlank(game) && current(game).moves.length > 0;
  return begun && !match.elsewhere && game.players.some(({ ai }) => !ai);
}

/** Returns the players and the time control that the settings should show. */
export function seatingOnShow(table: Table): Pick<Terms, "players" | "control"> {
  return settled(table) ? table.terms : table.game;
}

/**
 * Changes the players. If the game in progress did not start as a local game (it was opened from a
 * record, for example), the change applies to that game alone and not to the next.
 */
export function setPlayers(table: Table, players: Players): void {
  if (!settled(table)) table.match.amend((game) => ({ ...game, players }));
  if (settled(table) || table.game.origin === "local") {
    table.setTerms({ players: nameless(players) });
  }
}

export function swapPlayers(table: Table): void {
  const [black, white] = seatingOnShow(table).players;
  setPlayers(table, [white, black]);
}

/** Changes the time control, and restarts the clocks of a game in progress. */
export function setControl(table: Table, control: TimeControl | null): void {
  if (!settled(table)) {
    table.match.amend((game) => ({ ...game, ...fullClocks(game.positions, control) }));
  }
  table.setTerms({ control });
}

export function canUndo(table: Table): boolean {
  return table.live && !table.match.elsewhere && undoIndex(table.game) !== null;
}

/** Takes a move back. A game that has ended, or that came from elsewhere, is left as it is. */
export function undo(table: Table): void {
  const { game } = table;
  const index = undoIndex(game);
  if (index === null || !canUndo(table)) return;
  if (isPlayable(game) && game.origin === "local") {
    table.match.amend((latest) => rewound(latest, index));
  } else table.open(continuation(game, game.positions[index]));
}

/** Returns whether a new game could start from the position on the board. */
export function canPlayOn(table: Table): boolean {
  const { game, scene } = table;
  const alreadyThere = scene.position === current(game) && (isPlayable(game) || !table.lesson);
  return !table.apart && scene.position.winner === null && !alreadyThere;
}

/** Starts a new game from the position on the board. */
export function playOn(table: Table): void {
  if (!canPlayOn(table)) return;
  const { subject, scene, terms } = table;
  const players = subject.origin === "analysis" ? terms.players : subject.players;
  table.open(continuation(subject, scene.position, players));
}

export function canResign(table: Table): boolean {
  return table.live && isUnderWay(table) && personOf(table.game) !== null;
}

export function resign(table: Table): void {
  const person = personOf(table.game);
  if (person === null || !canResign(table)) return;
  const ending = { winner: opponent(person), by: "resignation" } as const;
  table.match.amend((game) => ({ ...game, ending }));
}

/**
 * Starts a game on the last game's terms with the colours exchanged, and Ginny `step` levels up.
 */
export function rematch(table: Table, step: number): void {
  const terms = termsOf(table.game);
  const [black, white] = terms.players.map(({ ai, skill }) => ({
    ai,
    skill: ai ? skill + step : skill,
  }));
  table.newGame({ ...terms, players: [white, black] });
}
