/** This module loads Ginny, with a progress bar, and shows the reason if Ginny cannot play. */

import { loadEngine } from "../engine/client";
import { messageOf } from "../errors";
import type { Table } from "../table";
import { button, byId, setText } from "../view/dom";

export function mountLoading(table: Table): void {
  const [loading, amount] = [byId("loading", HTMLElement), byId("loading-text", HTMLElement)];
  const [failure, reason] = [byId("failure", HTMLElement), byId("failure-text", HTMLElement)];
  const bar = byId("loading-bar", HTMLProgressElement);

  function progress(loaded: number, total: number): void {
    if (total) bar.value = loaded / total;
    setText(amount, `Loading Ginny: ${(loaded / 1e6).toFixed(1)} MB`);
  }

  function load(): void {
    bar.removeAttribute("value");
    table.setEngine(null);
    const remote = document.querySelector('meta[name="ytrain-evaluates"]') !== null;
    const url = new URL(remote ? "evaluate" : "model.onnx", document.baseURI);
    loadEngine(url.href, progress, remote).then(
      (engine) => table.setEngine(engine),
      (error: unknown) => table.setEngine(null, messageOf(error)),
    );
  }

  button("retry", load);
  table.listen(() => {
    loading.hidden = table.engine !== null || table.failure !== null;
    failure.hidden = table.failure === null;
    setText(reason, table.failure === null ? "" : `Ginny cannot play: ${table.failure}`);
  });
  load();
}
