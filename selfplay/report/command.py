"""This module implements the command `ytrain report`."""

import json
from dataclasses import dataclass

from ytrain.config.options import load_options
from ytrain.eval.ladder.axes import Axis, Scale
from ytrain.selfplay.report.page import REPORT_NAME, write_report
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.system.files import user_path
from ytrain.system.process import print_result


@dataclass(frozen=True)
class ReportOptions:
    run: str
    out: str | None
    axis: Axis
    scale: Scale
    plugins: tuple[str, ...]
    json: bool


def report(arguments: list[str]) -> None:
    options = load_options("report", ReportOptions, arguments)
    run = RunDirectory(options.run)
    out = user_path(options.out) if options.out else run.path
    if not options.out or out.suffix.lower() not in (".html", ".htm"):
        out /= REPORT_NAME
    # Only the report in the run's own folder is written again as the run goes on.
    live = out.resolve() == (run.path / REPORT_NAME).resolve() and run.is_locked()
    verdict, best = write_report(
        run, out, live=live, with_files=True, axis=options.axis, scale=options.scale
    )
    result = {
        "verdict": verdict.word,
        "reason": verdict.reason,
        "advice": verdict.advice,
        "best_step": best and best.step,
        "report": str(out),
    }
    lines = [str(verdict), f"Report: {out}"]
    if best:
        lines.insert(
            1, f"The best snapshot is at step {best.step:,}, according to {best.evidence}."
        )
    print_result(json.dumps(result) if options.json else "\n".join(lines))
