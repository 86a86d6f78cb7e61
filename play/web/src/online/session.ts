/**
 * This module implements the page's side of the online protocol. The server decides everything, and
 * the session keeps a copy of the server's state.
 */

import { now } from "../game/clock";
import type { Library } from "../storage/library";
import { treeOfTable, unseat } from "./archive";
import { Connection } from "./connection";
import { Identity } from "./identity";
import type { Joined, Offer, Reply, Signal, State, Terms } from "./protocol";
import { PROTOCOL } from "./protocol";
import { isWaiting, type Table, tableAt } from "./table";

export class Session {
  connected = false;
  /** The last error message, which is cleared by the user's next action. */
  problem = "";
  /**
   * The address at which other computers can reach the server. The server supplies it only to a
   * page that is open on the server's own computer.
   */
  sharedUrl: string | null = null;
  offers: readonly Offer[] = [];
  table: Table | null = null;
  /** Whether this page has just declined or withdrawn a request, and so needs no notice of that. */
  declined = false;
  readonly identity = new Identity();

  private readonly connection = new Connection({
    receive: (reply) => this.receive(reply),
    lost: (reason) => this.lose(reason),
  });
  /** The server's `joined` message, or null until this connection has joined a game. */
  private joined: Joined | null = null;
  /**
   * The name last sent to the server. It is saved only once the server accepts it, so that a bad
   * name never stops the player from rejoining a game.
   */
  private triedName = "";
  private triedGame: string | null = null;

  /** Connects to the server. `game` is the game to join, and to rejoin after a reconnection. */
  constructor(
    public game: string | null,
    private readonly library: Library,
    private readonly changed: () => void,
  ) {}

  create(terms: Terms, name: string): void {
    this.connection.send({ type: "create", ...this.introduce(name), ...terms });
  }

  join(game: string, name = this.identity.saved.name): void {
    this.triedGame = game;
    this.connection.send({ type: "join", ...this.introduce(name), game });
  }

  /** Joins a game as the holder of this token, at once or as soon as there is a connection. */
  visit(game: string, token = this.identity.saved.token): void {
    this.identity.become(token);
    if (this.connected) this.join(game);
    else [this.game, this.table] = [game, null];
    this.changed();
  }

  /**
   * Joins a game that this browser created, as the opponent. The tab takes a new identity for this.
   */
  joinAsSecondPlayer(game: string): void {
    this.identity.become();
    this.join(game);
  }

  move(move: number): void {
    if (!this.table) return;
    this.connection.send({ type: "move", ply: this.table.position.moves.length, move });
    this.table = { ...this.table, sent: move };
    this.problem = "";
    this.changed();
  }

  signal(type: Signal): void {
    this.problem = "";
    this.declined = type === "decline";
    this.connection.send({ type });
  }

  leave(): void {
    this.game = this.table = this.joined = null;
    this.signal("lobby");
    this.changed();
  }

  private introduce(name: string): { token: string; name: string } {
    this.problem = "";
    this.triedName = name;
    return { token: this.identity.saved.token, name };
  }

  private receive(reply: Reply): void {
    switch (reply.type) {
      case "hello":
        this.greet(reply.protocol, reply.url);
        break;
      case "offers":
        this.offers = reply.offers;
        break;
      case "joined":
        this.joined = reply;
        this.game = reply.game;
        this.identity.update({ name: this.triedName });
        return; // A `state` message follows at once.
      case "state":
        if (this.joined?.game === reply.game) this.follow(this.joined, reply);
        this.changed();
        this.declined &&= reply.rematch !== null || reply.abort !== null;
        return;
      case "closed":
        this.giveUp(this.game);
        this.leave();
        this.problem = reply.message;
        break;
      case "refused":
        this.takeBack();
        if (reply.code === "no_game") this.giveUp(this.triedGame);
        if (this.game !== null && !this.joined) this.leave(); // The URL's game was refused.
        // "seat_taken" needs no message, because the game's panel says that the user is watching.
        if (reply.code !== "seat_taken") this.problem = reply.message;
        break;
      case "pong":
        return;
    }
    this.changed();
  }

  private greet(protocol: number, url: string | null): void {
    if (protocol !== PROTOCOL) {
      this.connection.close();
      this.problem = "the server has been upgraded: reload the page";
      return;
    }
    this.connected = true;
    this.sharedUrl = url;
    this.signal("lobby");
    if (this.game !== null) this.join(this.game);
  }

  private follow(joined: Joined, state: State): void {
    const before = this.table?.state;
    this.table = tableAt(joined, state, this.table);
    if (joined.colour !== null) {
      const offered = joined.listed && isWaiting(this.table);
      if (offered) this.identity.noteOffer(state.game);
      else this.library.follow(treeOfTable(this.table, this.identity.saved.token));
      if (offered || state.outcome) this.identity.forget(state.game);
      else this.identity.remember(state.game);
    }
    // Join a rematch only at the moment when it is agreed. Otherwise, opening the link to an old
    // game would jump straight to its rematch.
    if (state.sequel && before?.game === state.game && !before.sequel) this.join(state.sequel);
  }

  /** Forgets a game that the server no longer has. */
  private giveUp(game: string | null): void {
    this.identity.forget(game);
    if (game !== null) unseat(this.library, game);
  }

  private lose(reason: string): void {
    this.connected = false;
    this.joined = null;
    this.offers = [];
    this.problem = reason || "the server cannot be reached; trying again";
    this.table &&= { ...this.table, lost: this.table.lost ?? now() };
    this.takeBack();
    this.changed();
  }

  /** Removes from the board a move that the server has not confirmed. */
  private takeBack(): void {
    if (this.table) this.table = { ...this.table, sent: null };
  }
}
