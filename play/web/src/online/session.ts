/**
 * This module implements the page's side of the online protocol. The server decides everything, and
 * the session keeps a copy of the server's state.
 */

import { now } from "../game/clock";
import type { Library } from "../storage/library";
import { notify } from "../view/notice";
import { Archive } from "./archive";
import { Connection } from "./connection";
import { Identity } from "./identity";
import type { Joined, Offer, Reply, Seen, Signal, State, Terms } from "./protocol";
import { PROTOCOL } from "./protocol";
import { type Table, tableAt } from "./table";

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
  /** A game with a free seat that a link has led to. The user is asked before taking that seat. */
  invitation: Seen["found"] = null;
  /** Whether the server has yet to answer a request for a new game. */
  creating = false;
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
  private triedName: string | undefined;
  private triedGame: string | null = null;
  /** The game that a link leads to, while the server is asked whether the user has a seat there. */
  private visiting: string | null = null;
  private readonly archive: Archive;

  /** Connects to the server. `game` is the game to join, and to rejoin after a reconnection. */
  constructor(
    public game: string | null,
    library: Library,
    private readonly changed: () => void,
  ) {
    this.archive = new Archive(library, this.identity, (game, token) =>
      this.connection.send({ type: "look", game, token }),
    );
  }

  create(terms: Terms, name: string): void {
    if (this.creating) return;
    this.creating = true;
    this.connection.send({ type: "create", ...this.introduce(name), name, ...terms });
    this.changed();
  }

  /** Joins a game. Without a name, a player who already has a seat there keeps its name. */
  join(game: string, name?: string): void {
    this.triedGame = game;
    this.connection.send({ type: "join", ...this.introduce(name), game });
  }

  /**
   * Goes to a game as the holder of this token, at once or as soon as there is a connection. It
   * takes no new seat unless the user then agrees.
   */
  visit(game: string, token = this.identity.saved.token): void {
    this.identity.become(token);
    if (this.connected) {
      this.visiting = game;
      this.connection.send({ type: "look", game, token });
    } else [this.game, this.table] = [game, null];
    this.changed();
  }

  /** Brings the online games in My games up to date, as soon as there is a connection. */
  catchUp(): void {
    if (this.connected) this.archive.catchUp(this.game);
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
    this.table = { ...this.table, sent: move };
    this.sendMove(this.table);
    this.problem = "";
    this.changed();
  }

  signal(type: Signal): void {
    this.problem = "";
    this.declined = type === "decline";
    if (type === "rematch" && this.table)
      this.archive.awaitRematch(this.table, this.identity.saved.token);
    this.connection.send({ type });
  }

  leave(): void {
    this.game = this.table = this.joined = this.invitation = this.visiting = null;
    this.signal("lobby");
    this.changed();
  }

  private sendMove({ position, sent }: Table): void {
    if (sent !== null)
      this.connection.send({ type: "move", ply: position.moves.length, move: sent });
  }

  private introduce(name: string | undefined): { token: string; name?: string } {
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
      case "seen":
        if (reply.game === this.visiting) this.arrive(reply);
        else this.archive.receive(reply);
        break;
      case "joined":
        [this.joined, this.game] = [reply, reply.game];
        [this.invitation, this.creating] = [null, false];
        if (this.triedName !== undefined) this.identity.update({ name: this.triedName });
        return; // A `state` message follows at once.
      case "state":
        if (this.joined?.game === reply.game) this.follow(this.joined, reply);
        this.changed();
        this.declined &&= reply.rematch !== null || reply.abort !== null;
        return;
      case "closed":
        this.archive.giveUp(this.game);
        this.leave();
        this.problem = reply.message;
        break;
      case "refused":
        this.creating = false;
        this.archive.stop();
        // A move that was sent again may have been played the first time.
        if (reply.code === "wrong_ply" && this.table?.sent === null) return;
        this.takeBack(reply.message);
        if (reply.code === "no_game") this.archive.giveUp(this.triedGame);
        // The URL's game was refused. After a bad name, the user may try again with another.
        if (this.game !== null && !this.joined && reply.code !== "bad_name") this.leave();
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
    if (this.table) this.join(this.table.joined.game);
    else if (this.game !== null) this.visit(this.game);
    this.catchUp();
  }

  /** Joins the game that a link leads to, unless that would take a new seat. */
  private arrive({ game, found }: Seen): void {
    this.visiting = null;
    if (found?.joined.colour === null && found.state.names.includes(null)) {
      this.leave();
      [this.game, this.invitation] = [game, found];
    } else this.join(game);
  }

  private follow(joined: Joined, state: State): void {
    const before = this.table?.joined.game === state.game ? this.table : null;
    const table = (this.table = tableAt(joined, state, before));
    if (before && before.sent !== null) {
      const played = state.moves[before.position.moves.length] === before.sent;
      if (table.sent === null && !played)
        notify("Your last move did not reach the server in time, and was not played.");
      else if (before.lost !== null) this.sendMove(table);
    }
    // Join a rematch only if it has been agreed since this player last saw the game. Otherwise,
    // opening the link to an old game would jump straight to its rematch.
    const awaited = before ? !before.state.sequel : this.archive.isSeated(joined);
    this.archive.keep(table, this.identity.saved.token, !before);
    if (state.sequel && awaited) this.join(state.sequel);
  }

  private lose(reason: string): void {
    this.connected = this.creating = false;
    this.joined = null;
    this.archive.stop();
    this.offers = [];
    this.problem = reason || "the server cannot be reached; trying again";
    this.table &&= { ...this.table, lost: this.table.lost ?? now() };
    this.changed();
  }

  /** Removes from the board a move that the server has refused, and says so. */
  private takeBack(reason: string): void {
    if (!this.table || this.table.sent === null) return;
    this.table = { ...this.table, sent: null };
    notify(`Your move was not played: ${reason}.`);
  }
}
