/** This module keeps a WebSocket open to the page's own server, and reconnects if it is lost. */

import type { Reply, Request } from "./protocol";

// A restarted server pauses the game clocks for five seconds. These delays are shorter, so that the
// page can reconnect before the clocks run again.
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 2500;
/**
 * The page sends a ping after this long without a message, and reconnects if the same time passes
 * again without one. A browser by itself can take minutes to notice a dead network.
 */
const QUIET_MS = 5000;

export interface Listener {
  receive(reply: Reply): void;
  /** Reports that the connection was lost. The reason is empty unless the server gave one. */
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
    const address = new URL("ws", location.href); // A relative URL keeps a proxy's path prefix.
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
    // Add jitter, so that the clients of a restarted server do not all reconnect at once.
    this.after(wait * (1 - Math.random() / 2), () => this.open());
    this.listener.lost(reason);
  }

  private after(milliseconds: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(action, milliseconds);
  }
}
