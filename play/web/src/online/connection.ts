/** A WebSocket to the page's own server, which opens itself again whenever it is lost. */

import type { Reply, Request } from "./protocol";

// Retries come well within the seconds for which a restarted server holds the clocks.
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 2500;
/** A browser can take minutes to notice a dead network, so the page asks after a quiet spell. */
const QUIET_MS = 5000;

export interface Listener {
  receive(reply: Reply): void;
  /** The reason is empty unless the server gave one. */
  lost(reason: string): void;
}

export class Connection {
  private socket: WebSocket | undefined;
  private timer: number | undefined;
  private failures = 0;

  constructor(private readonly listener: Listener) {
    this.open();
  }

  send(request: Request): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(request));
  }

  close(): void {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }

  private open(): void {
    const address = new URL("ws", location.href); // relative, for a proxy's path prefix
    address.protocol = address.protocol.replace("http", "ws");
    this.socket = new WebSocket(address);
    this.socket.onclose = ({ reason }) => this.retry(reason);
    this.socket.onmessage = ({ data }: MessageEvent<string>) => {
      this.failures = 0;
      this.watch();
      this.listener.receive(JSON.parse(data) as Reply);
    };
    this.watch();
  }

  private watch(): void {
    this.after(QUIET_MS, () => {
      this.send({ type: "ping" });
      this.after(QUIET_MS, () => this.retry(""));
    });
  }

  private retry(reason: string): void {
    this.close();
    const wait = Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LAST_RETRY_MS);
    // Spread out, so that a restarted server is not met by everybody at once.
    this.after(wait * (1 - Math.random() / 2), () => this.open());
    this.listener.lost(reason);
  }

  private after(milliseconds: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(action, milliseconds);
  }
}
