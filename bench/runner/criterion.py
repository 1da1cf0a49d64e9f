"""Runs the criterion benchmarks briefly, and reads their medians."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from . import report, wan

BRIEFLY = ["--bench", "--sample-size=10", "--warm-up-time=0.2", "--measurement-time=0.8"]


def _run(program: Path) -> list[tuple[dict[str, Any], float]]:
    """Each benchmark's description and median seconds."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"CRITERION_HOME": folder}
        subprocess.run([program, *BRIEFLY], env=environment, check=True, capture_output=True)
        return [
            (
                json.loads(path.with_name("benchmark.json").read_text()),
                json.loads(path.read_text())["median"]["point_estimate"] / 1e9,
            )
            for path in sorted(Path(folder).glob("**/new/estimates.json"))
        ]


def decode(program: Path) -> str:
    groups: dict[str, dict[bool, float]] = {}
    for benchmark, seconds in _run(program):
        (size,) = benchmark["throughput"].values()
        is_ours = benchmark["function_id"] == "sf-scan"
        groups.setdefault(benchmark["group_id"], {})[is_ours] = size / seconds / 1e6
    rows = (
        [name, f"{speed[True]:.0f}", f"{speed[False]:.0f}", f"{speed[True] / speed[False]:.2f}x"]
        for name, speed in groups.items()
    )
    return "decode: one thread\n\n" + report.table(
        ["Input", "Ours MB/s", "Arrow MB/s", "Ratio"], rows
    )


def planning(program: Path) -> str:
    page = wan.rest_page(2000 * 30)
    rows = (
        [benchmark["full_id"], f"{seconds * 1000:.2f}", f"{seconds / page:.1%}"]
        for benchmark, seconds in _run(program)
    )
    return "planning\n\n" + report.table(["Filter", "ms", "Of one wan page"], rows)
