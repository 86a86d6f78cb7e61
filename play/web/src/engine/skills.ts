/** The ten skill levels; mirrors `Ginny.skill` in ytrain/players.py. */

export interface Skill {
  /** The positions that Ginny may look at for one move; 0 plays on instinct. */
  readonly simulations: number;
  readonly seconds: number;
  /** 0 always plays the best move; 1 chooses about in proportion to the search's visits. */
  readonly temperature: number;
}

const TEMPERATURES = [0.8, 2, 1.15, 0.8, 0.6, 0.45, 0.35, 0.25, 0.15, 0.03];

/** Skill 1 comes first. */
export const SKILLS: readonly Skill[] = TEMPERATURES.map((temperature, index) => ({
  simulations: index === 0 ? 0 : 8 << index,
  seconds: Math.max(0.4, 0.5 * 60 ** ((index - 4) / 5)), // half a second at 5, half a minute at 10
  temperature,
}));
