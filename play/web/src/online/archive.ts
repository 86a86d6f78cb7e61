/**
 * This module keeps online games in My games, the page's list of saved games. That includes asking
 * the server what happened in them while the player was away.
 */

import { ABORTED, type Game, gameOf, HUMANS, positionsOf } from "../game/game";
import { COLOURS, opponent } from "../rules";
import type { Library } from "../storage/library";
import { entryOf } from "../storage/saved-game";
import { notify } from "../view/notice";
import type { Identity } from "./identity";
import type { Joined, Seen } from "./protocol";
import { isWaiting, rematchStage, type Table, tableAt } from "./table";

/** The pause between two questions, which keeps the page within the server's rate limit. */
const LOOK_GAP_MS = 250;

/** A question asks how one game stands. `rematchOf` is the game whose agreed rematch this is. */
interface Question {
  readonly game: string;
  readonly token: string;
  readonly rematchOf?: Table;
}

export class Archive {
  /** The questions that have yet to be sent. */
  private questions: Question[] = [];
  /** The question that the server has yet to answer. Only one is asked at a time. */
  private asked: Question | undefined;
  private timer: number | undefined;

  constructor(
    private readonly library: Library,
    private readonly identity: Identity,
    private readonly look: (game: string, token: string) => void,
  ) {}

  /**
   * Saves a game in which the holder of `token` plays. `revive` says whether to bring it back if it
   * was deleted.
   */
  keep(table: Table, token: string, revive: boolean): void {
    const { joined, state } = table;
    if (joined.colour === null) return;
    const offered = joined.listed && isWaiting(table);
    // The seat is kept for as long as there may be news, which includes an answer about a rematch.
    const open = !state.outcome || rematchStage(table) === "asked";
    const seat = open ? { game: joined.game, token } : undefined;
    if (!offered) this.library.follow(entryOf({ ...gameOfTable(table), seat }), revive);
    if (token !== this.identity.saved.token) return;
    if (offered) this.identity.noteOffer(state.game);
    if (offered || state.outcome) this.identity.forget(state.game);
    else this.identity.remember(state.game);
  }

  /**
   * Keeps the seat in a game whose rematch is about to be requested or accepted. The page may be
   * closed before the server answers, and the rematch must still be found afterwards.
   */
  awaitRematch(table: Table, token: string): void {
    this.keep({ ...table, state: { ...table.state, rematch: table.joined.colour } }, token, false);
  }

  /** Returns whether My games is waiting for news of this game. */
  isSeated(joined: Joined): boolean {
    const entry = this.library.entry(idOf(joined.game, joined.colour));
    return typeof entry !== "string" && entry.seat !== undefined;
  }

  /** Forgets the seats in a game that the server no longer has. */
  giveUp(game: string | null): void {
    this.identity.forget(game);
    if (game !== null) for (const colour of COLOURS) this.library.unseat(idOf(game, colour));
  }

  /**
   * Asks about every game in which this browser has a seat, except the one that is on the board.
   */
  catchUp(present: string | null): void {
    // The latest game is asked about last, so that it stays the one to return to.
    const entries = this.library.entries().sort((a, b) => a.played - b.played);
    this.questions = entries.flatMap(({ seat }) => (seat && seat.game !== present ? [seat] : []));
    if (!this.asked) this.askNext(0);
  }

  /** Drops all the questions, since no answer may follow a lost connection or a refusal. */
  stop(): void {
    clearTimeout(this.timer);
    [this.questions, this.asked] = [[], undefined];
  }

  receive({ game, found }: Seen): void {
    const question = this.asked;
    if (question?.game !== game) return;
    this.asked = undefined;
    if (found) this.update(tableAt(found.joined, found.state, null), question);
    else this.giveUp(game);
    this.askNext(LOOK_GAP_MS);
  }

  private update(table: Table, { token, rematchOf }: Question): void {
    const { joined, state } = table;
    if (state.sequel && !rematchOf) {
      // The old game keeps its seat until the rematch is saved, so that an interruption loses
      // neither.
      this.questions.unshift({ game: state.sequel, token, rematchOf: table });
      return;
    }
    this.keep(table, token, false);
    if (!rematchOf) return;
    this.keep(rematchOf, token, false);
    if (joined.colour !== null && !state.outcome) {
      notify(`Your rematch with ${state.names[opponent(joined.colour)] ?? ""} is in My games.`);
    }
  }

  private askNext(delay: number): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => {
      this.asked = this.questions.shift();
      if (this.asked) this.look(this.asked.game, this.asked.token);
    }, delay);
  }
}

/**
 * Returns a game's id in My games. One browser can play both colours, so the id includes the
 * colour.
 */
function idOf(game: string, colour: number | null): string {
  return `online-${game}-${colour ?? "watched"}`;
}

export function gameOfTable(table: Table): Game {
  const { joined, state, start } = table;
  const [black, white] = HUMANS.map((player, colour) => ({
    ...player,
    name: state.names[colour] ?? "…",
  }));
  const game = gameOf("online", positionsOf(start, state.moves), [black, white], joined.control);
  const { outcome, clock } = state;
  const aborted = outcome?.by === "abort";
  return {
    ...game,
    id: idOf(joined.game, joined.colour),
    left: clock?.left ?? game.left,
    ending: aborted ? null : outcome,
    note: aborted ? ABORTED : isWaiting(table) ? "Waiting for a friend" : undefined,
  };
}
