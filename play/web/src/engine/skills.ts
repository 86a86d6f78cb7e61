/**
 * This module defines the ten skill levels of Ginny, the computer player. It mirrors `Ginny.skill`
 * in ytrain/players.py.
 */

export interface Skill {
  /**
   * The number of positions that Ginny may search for one move. With 0, it chooses from the
   * network's move probabilities without searching.
   */
  readonly simulations: number;
  readonly seconds: number;
  /** How randomly Ginny chooses its move. At 0, it always plays the best one. */
  readonly temperature: number;
}

const TEMPERATURES = [1.2, 2, 1.15, 0.8, 0.6, 0.45, 0.35, 0.25, 0.15, 0.03];

/** These are the levels, with skill 1 first. */
export const SKILLS: readonly Skill[] = TEMPERATURES.map((temperature, index) => ({
  simulations: index === 0 ? 0 : 8 << index,
  seconds: Math.max(0.4, 0.5 * 60 ** ((index - 4) / 5)), // 0.5 s at skill 5, and 30 s at 10
  temperature,
}));
