/**
 * This module decodes a file's bytes as text, and guesses their encoding. Its tables are large, so
 * the page loads it only when a file is opened.
 */

import { legacyHookDecode } from "@exodus/bytes/encoding-browser.js";
import { chardet } from "jschardet";

/**
 * This table maps the detector's name for each encoding to the browser's name. It lists the
 * encodings that the Python reader also accepts.
 */
const LABELS: Record<string, string> = {
  "utf-8": "utf-8",
  "utf-8-sig": "utf-8",
  "utf-16": "utf-16le",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  cp1252: "windows-1252",
  cp1251: "windows-1251",
  cp932: "shift_jis",
  gb18030: "gb18030",
};

export function decode(bytes: Uint8Array): string {
  const { encoding } = chardet.detect(bytes, {
    includeEncodings: Object.keys(LABELS),
    compatNames: false,
  });
  return legacyHookDecode(bytes, LABELS[encoding ?? "utf-8"]);
}
