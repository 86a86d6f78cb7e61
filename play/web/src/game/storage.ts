/** Keeps the game and the switches over a reload. */

import { YtrainError } from "../errors";
import { gameParameters, readGame } from "./address";
import type { Game } from "./game";

const KEY = "ytrain.game";
const VERSION = 1;

export type Switches = Record<string, boolean>;

interface Saved extends Pick<Game, "times" | "left" | "ending"> {
  version: number;
  parameters: string;
  names: (string | null)[];
  switches: Switches;
}

export class GameStore {
  /** Set on finding a newer version's game, which must not be written over. */
  private readOnly = false;

  /** This tab's own game, or in a new tab the one last played. */
  load(): { game: Game; switches: Switches } | null {
    const text = stores()
      .map((store) => store.getItem(KEY))
      .find(Boolean);
    if (!text) return null;
    try {
      const { version, parameters, names, times, left, ending, switches } = JSON.parse(
        text,
      ) as Saved;
      this.readOnly = version > VERSION;
      const game = readGame(new URLSearchParams(parameters));
      const [black, white] = game.players.map((player, at) => ({
        ...player,
        name: names[at] ?? undefined,
      }));
      const timed =
        times.length === game.positions.length && [...times.flat(), ...left].every(Number.isFinite);
      if (version === VERSION && timed) {
        return {
          game: { ...game, players: [black, white], times, left, ending },
          switches: { ...switches },
        };
      }
    } catch {
      // Reported below, in words that mean something to a player.
    }
    throw new YtrainError(
      this.readOnly
        ? "the saved game is from a newer ytrain, so this one will not be kept"
        : "the saved game is damaged",
    );
  }

  save(game: Game, switches: Switches): void {
    if (this.readOnly) return;
    const { times, left, ending } = game;
    const parameters = gameParameters(game).toString();
    const names = game.players.map(({ name }) => name ?? null);
    const saved: Saved = { version: VERSION, parameters, names, times, left, ending, switches };
    try {
      for (const store of stores()) store.setItem(KEY, JSON.stringify(saved));
    } catch {
      // With storage full, the game still plays.
    }
  }
}

function stores(): Storage[] {
  try {
    return [sessionStorage, localStorage];
  } catch {
    return []; // the browser's settings forbid storage
  }
}
