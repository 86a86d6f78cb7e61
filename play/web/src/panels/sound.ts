/** This module plays the click of a stone, which it synthesises so that no file is needed. */

import type { Table } from "../table";
import { input } from "../view/dom";

export function mountSound(table: Table): void {
  let audio: AudioContext | undefined;
  let heard = table.scene.position.moves.length;
  const play = (): void => click((audio ??= new AudioContext()));

  input("sound", ({ checked }) => {
    table.prefer({ sound: checked });
    if (checked) play();
  }).checked = table.preferences.sound;

  table.listen(() => {
    const moves = table.scene.position.moves.length;
    if (table.preferences.sound && moves === heard + 1) play();
    heard = moves;
  });
}

/** Plays two tones that fade quickly: the knock of the wood and the tick of the stone. */
function click(audio: AudioContext): void {
  void audio.resume();
  const start = audio.currentTime;
  for (const [frequency, volume, seconds] of [
    [420, 0.3, 0.07],
    [1900, 0.12, 0.025],
  ]) {
    const [tone, level] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
    level.gain.setValueAtTime(volume, start).exponentialRampToValueAtTime(0.001, start + seconds);
    tone.connect(level).connect(audio.destination);
    tone.start(start);
    tone.stop(start + seconds);
  }
}
