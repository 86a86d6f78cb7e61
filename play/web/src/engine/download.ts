/** This module downloads several files at once, and reports their combined progress. */

import { YtrainError } from "../errors";

/**
 * This callback receives the progress in bytes, counted after decompression. The total may be an
 * estimate, but is never below `loaded`.
 */
export type Progress = (loaded: number, total: number) => void;

export interface Source {
  readonly url: string;
  /** The file's name in error messages, such as "the model". */
  readonly what: string;
  /**
   * The rough size in bytes. It is used when Content-Length is missing, or gives only the
   * compressed size.
   */
  readonly usualSize: number;
  readonly cache: RequestCache;
}

export function download(sources: readonly Source[], onProgress: Progress): Promise<Uint8Array[]> {
  const loaded = sources.map(() => 0);
  const totals = sources.map(({ usualSize }) => usualSize);
  const sum = (sizes: number[]): number => sizes.reduce((a, b) => a + b);
  return Promise.all(
    sources.map((source, index) =>
      downloadOne(source, (bytes, total) => {
        [loaded[index], totals[index]] = [bytes, Math.max(bytes, total)];
        onProgress(sum(loaded), sum(totals));
      }),
    ),
  );
}

async function downloadOne(source: Source, onProgress: Progress): Promise<Uint8Array> {
  const { url, what, usualSize, cache } = source;
  const broken = (): never => {
    throw new YtrainError(`${what} could not be downloaded: the connection failed`);
  };
  const response = await fetch(url, { cache }).catch(broken);
  if (!response.ok || !response.body) {
    throw new YtrainError(`${what} could not be downloaded: ${url} answered ${response.status}`);
  }
  const stated = Number(response.headers.get("Content-Length"));
  const exact = stated > 0 && !response.headers.has("Content-Encoding");
  const total = exact ? stated : Math.max(stated, usualSize);
  const [reader, chunks] = [response.body.getReader(), [] as Uint8Array[]];
  let loaded = 0;
  for (;;) {
    const { done, value } = await reader.read().catch(broken);
    if (done) break;
    chunks.push(value);
    onProgress((loaded += value.length), total);
  }
  onProgress(loaded, loaded);
  const content = new Uint8Array(loaded);
  for (const chunk of chunks.reverse()) content.set(chunk, (loaded -= chunk.length));
  return content;
}
