/** This module describes game clocks as plain values, and runs no timer. Times are in seconds. */

import { YtrainError } from "../errors";
import type { Colour } from "../rules";

/** A time control of `3 | 2` gives each player three minutes, plus two seconds a move. */
export interface TimeControl {
  readonly minutes: number;
  readonly increment: number;
}

/** This pair holds Black's seconds and then White's. */
export type Times = readonly [number, number];

export interface Clock {
  /** Each colour's time, as it stood at `since`. */
  readonly left: Times;
  readonly running: Colour | null;
  /** The time at which `left` was measured, as a reading of `now()`. */
  readonly since: number;
  /** Whether the times are in doubt, because the server that keeps them cannot be reached. */
  readonly unsure?: boolean;
}

const MIN_MINUTES = 0.01;
const MAX_MINUTES = 180;
const MAX_INCREMENT = 180;
/**
 * Ginny, the computer player, keeps RESERVE seconds unspent as a safety margin. With no increment,
 * it also keeps RESERVE_PER_CELL for each empty cell, which is enough to finish the game without
 * searching.
 */
const RESERVE = 1;
const RESERVE_PER_CELL = 0.015;

export function now(): number {
  return performance.now() / 1000;
}

/** Parses `3 | 2`, `3+2` or `3`. Returns null, meaning no clock, for `none`, `off` or "". */
export function parseControl(text: string): TimeControl | null {
  if (/^(none|off|)$/i.test(text.trim())) return null;
  // In a URL, the + of 3+2 arrives as a space.
  const match = /^(\d*\.?\d+)(?:\s*[|+ ]\s*(\d+))?$/.exec(text.trim().slice(0, 40));
  const [minutes, increment] = [Number(match?.[1]), Number(match?.at(2) ?? 0)];
  if (minutes >= MIN_MINUTES && minutes <= MAX_MINUTES && increment <= MAX_INCREMENT) {
    return { minutes, increment };
  }
  throw new YtrainError(
    `a clock is written like 3 | 2: from ${MIN_MINUTES} to ${MAX_MINUTES} minutes,` +
      ` then up to ${MAX_INCREMENT} seconds a move`,
  );
}

export function formatControl(control: TimeControl | null): string {
  return control ? `${control.minutes} | ${control.increment}` : "";
}

export function timeLeft(clock: Clock, colour: Colour): number {
  const spent = clock.running === colour ? now() - clock.since : 0;
  return Math.max(0, clock.left[colour] - spent);
}

/**
 * Returns the seconds that Ginny may spend on a move: a tenth of its remaining time plus the
 * increment, but never so much that it risks losing on time.
 */
export function thinkingTime(left: number, increment: number, emptyCells: number): number {
  const spare = left - RESERVE - (increment ? 0 : RESERVE_PER_CELL * emptyCells);
  return Math.max(0, Math.min(left / 10 + increment, 0.9 * spare));
}

/** Formats a time as minutes and seconds, with tenths when fewer than ten seconds are left. */
export function formatTime(seconds: number): string {
  if (seconds < 10) return `0:0${(Math.floor(seconds * 10) / 10).toFixed(1)}`;
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
