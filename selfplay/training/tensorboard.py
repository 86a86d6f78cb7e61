"""This module mirrors a run's metrics and games to an event file for TensorBoard.

The file is written afresh from the run's own files whenever the run starts or resumes. TensorBoard
therefore shows one curve, without any steps that were rewound.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import resvg_py
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary

from ytrain.metrics import Row
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.system.process import say

_ENDING = ".ytrain"  # tells ytrain's event files from any that a user's callback writes
_UNPLOTTED = ("step", "strength_scale")
# A metric goes in the first of these sections whose words its name contains, or else in "progress".
_SECTIONS = {
    "strength": ("strength_", "earlier_", "rating"),
    "losses": ("loss", "held_out"),
    "health": ("gradient_norm", "policy_entropy", "search_kl", "black_share"),
    "throughput": ("_per_second", "_waits", "_busy", "actors", "nodes"),
}


class EventLog:
    """An event log writes one event file. It does nothing more after its first error."""

    def __init__(self, run: RunDirectory, seconds: float) -> None:
        """Replace the run's event file by an empty one. The run has trained for `seconds`."""
        # Events are dated by training time, so that pauses leave no gap on TensorBoard's time axis.
        self._began, self._writer = time.time() - seconds, None
        try:
            for path in run.path.glob(f"events.out.tfevents.*{_ENDING}"):
                path.unlink()
            self._writer = EventsWriter(str(run.path.resolve() / "events"), _ENDING)
        except OSError as error:
            self._give_up(error)

    def log(self, row: Row) -> None:
        numbers = {
            k: v for k, v in row.items() if isinstance(v, int | float) and k not in _UNPLOTTED
        }
        values = [Summary.Value(tag=_tag(key), simple_value=v) for key, v in numbers.items()]
        self._write(row["step"], self._began + 60 * row.get("minutes", 0), values)

    def log_pictures(self, step: int, svgs: Sequence[str]) -> None:
        pngs = (
            resvg_py.svg_to_bytes(svg, background="white", skip_system_fonts=True) for svg in svgs
        )
        values = [
            Summary.Value(
                tag=f"games/{number}", image=Summary.Image(encoded_image_string=bytes(png))
            )
            for number, png in enumerate(pngs, 1)
        ]
        self._write(step, time.time(), values)

    def close(self) -> None:
        if self._writer:
            with suppress(OSError):
                self._writer.close()

    def _write(self, step: int, wall_time: float, values: list[Any]) -> None:
        if self._writer:
            try:
                event = Event(step=step, wall_time=wall_time, summary=Summary(value=values))
                self._writer.write_event(event)
                self._writer.flush()
            except OSError as error:
                self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        self.close()
        self._writer = None
        say(f"TensorBoard's log is off until the run is resumed: {error.strerror}")


def _tag(key: str) -> str:
    sections = (name for name, words in _SECTIONS.items() if any(word in key for word in words))
    return key if "/" in key else f"{next(sections, 'progress')}/{key}"
