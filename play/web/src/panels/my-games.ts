/**
 * This module sets up the My games tab, which lists every game kept in this browser. The user can
 * resume, review, download or delete each one.
 */

import { messageOf } from "../errors";
import { formatControl } from "../game/clock";
import { type Game, outcomeText, playerName } from "../game/game";
import { recordOfGame } from "../game/records";
import { analyse } from "../learn/analysis";
import { Review } from "../learn/review";
import { counted } from "../records/text";
import type { Fault } from "../storage/changes";
import { type Entry, hasEnded } from "../storage/saved-game";
import type { Table } from "../table";
import { action, button, byId, html, setText } from "../view/dom";
import { notify } from "../view/notice";
import { ask } from "../view/question";
import type { OnlineTab } from "./online-tab";
import { download } from "./saving";

const PAGE_LENGTH = 20;
const ORIGINS = { local: "", opened: "Opened", online: "Online", analysis: "Analysis" };
const FAULTS = {
  damaged: "This saved game is damaged.",
  newer: "A newer ytrain saved this game.",
  missing: "",
  deleted: "",
};

export function mountMyGames(table: Table, online: OnlineTab): void {
  const { library } = table;
  const [panel, list] = [byId("games-panel", HTMLElement), byId("games", HTMLElement)];
  const none = byId("no-games", HTMLElement);
  /**
   * The list is updated after every move. Its rows are reused, because replacing them could
   * interrupt a click or lose the keyboard focus.
   */
  const rows = new Map<string, Row>();
  let length = PAGE_LENGTH;
  const more = button("more-games", () => {
    length += PAGE_LENGTH;
    show();
  });

  function show(): void {
    if (panel.hidden) return;
    const entries = library.ids().map((id) => ({ id, entry: library.entry(id) }));
    const date = (entry: Entry | string): number => (typeof entry === "string" ? 0 : entry.played);
    const shown = entries.sort((a, b) => date(b.entry) - date(a.entry)).slice(0, length);
    for (const [id, { element }] of rows) {
      if (!shown.some((each) => each.id === id) && rows.delete(id)) element.remove();
    }
    shown.forEach(({ id, entry }, index) => {
      const row = rows.get(id) ?? new Row(table, online, id);
      rows.set(id, row);
      row.update(entry);
      if (list.children[index] !== row.element)
        list.insertBefore(row.element, list.children.item(index));
    });
    none.hidden = entries.length > 0;
    more.hidden = entries.length <= length;
  }
  /** The online games that the server has been asked about since the list was last opened. */
  const asked = new Set<string>();
  /** Asks for news of online games. One may appear late, if a closing tab has only just saved it. */
  function catchUp(): void {
    if (panel.hidden) return;
    const before = asked.size;
    for (const { seat } of library.entries()) if (seat) asked.add(seat.game);
    if (asked.size > before) online.catchUp();
  }
  library.listen(show);
  library.listen(catchUp);
  table.listen(show);
  button("games-tab", () => {
    show();
    asked.clear();
    catchUp();
  });
}

class Row {
  private entry: Entry | null = null;
  private readonly names = html("p", { class: "players" });
  private readonly details = html("p", { class: "muted" });
  private readonly resume = action("Resume", () => this.open(false));
  private readonly review = action("Review", () => this.open(true));
  private readonly download = action("Download", () =>
    this.withGame((game) =>
      download(recordOfGame(game, this.entry?.variations ?? []), new Date(this.entry?.played ?? 0)),
    ),
  );
  readonly element = html(
    "li",
    {},
    this.names,
    this.details,
    html(
      "div",
      { class: "row" },
      this.resume,
      this.review,
      this.download,
      action("Delete", () => this.askToDelete()),
    ),
  );

  constructor(
    private readonly table: Table,
    private readonly online: OnlineTab,
    private readonly id: string,
  ) {}

  update(entry: Entry | Fault): void {
    this.entry = typeof entry === "string" ? null : entry;
    this.resume.hidden = this.review.hidden = this.download.hidden = !this.entry;
    if (typeof entry === "string") {
      setText(this.names, FAULTS[entry]);
      return;
    }
    const { players, moves, origin } = entry;
    setText(this.names, `${playerName(players[0])} against ${playerName(players[1])}`);
    setText(this.details, detailsOf(entry, this.table.library.isUnsaved(this.id)));
    setText(this.resume, hasEnded(entry) || origin === "analysis" ? "Open" : "Resume");
    // An online game cannot be reviewed until it is over, since that would be help from Ginny.
    this.review.disabled = !moves.length || this.liveSeat !== undefined;
    this.element.setAttribute(
      "aria-current",
      String(this.table.subject.id === this.id && !this.table.remote),
    );
  }

  /** Returns the player's seat, if this is an online game that has not ended. */
  private get liveSeat(): Entry["seat"] {
    return this.entry && !hasEnded(this.entry) ? this.entry.seat : undefined;
  }

  private withGame(use: (game: Game) => void): void {
    const { game, library } = this.table;
    try {
      use(game.id === this.id ? game : library.open(this.id));
    } catch (error) {
      notify(`It could not be opened: ${messageOf(error)}`);
    }
  }

  private open(reviewing: boolean): void {
    const { table, online, liveSeat } = this;
    if (liveSeat) online.join(liveSeat.game, liveSeat.token);
    else {
      online.leaveFor(() => {
        this.withGame((game) => {
          if (reviewing) table.setLesson(new Review(table, game));
          else if (game.origin === "analysis") analyse(table, game);
          else table.open(game);
        });
        scrollTo({ top: 0 });
      });
    }
  }

  private askToDelete(): void {
    const goesOn = this.liveSeat ? " It goes on at the server, and only its link leads back." : "";
    ask(`Delete this game from this browser?${goesOn}`, "Delete", () =>
      this.table.library.remove(this.id),
    );
  }
}

function detailsOf(entry: Entry, unsaved: boolean): string {
  const { title, origin, moves, outcome, control, variations, inherited, note, played } = entry;
  const state = outcome ? outcomeText(outcome) : (note ?? "Unfinished");
  return [
    unsaved && "Not stored",
    origin !== "analysis" && state,
    moves.length && counted(moves.length, "move"),
    inherited && `Played on from move ${inherited}`,
    variations.length && counted(variations.length, "variation"),
    title,
    formatControl(control),
    ORIGINS[origin],
    new Date(played).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
  ]
    .filter(Boolean)
    .join(" · ");
}
