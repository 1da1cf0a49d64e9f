"""Runs the contenders of one case in turn, and checks that they agree."""

import json
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow as pa

from . import process
from .cases import LIBRARY, Case, Contender
from .jobs import Jobs
from .org import Org

BENCH = Path(__file__).parent.parent

# A run this long varies little, and is not repeated.
LONG_RUN_SECONDS = 12


@dataclass(frozen=True)
class Programs:
    """What `cargo xtask bench` has built."""

    emulator: Path
    library: Path
    extension: Path
    force: Path

    def command(self, program: str) -> list[str | Path]:
        commands: dict[str, list[str | Path]] = {
            "library": [self.library],
            "force": [self.force],
            "extension": [sys.executable, BENCH / "python/extension.py"],
            "simple": [sys.executable, BENCH / "python/simple.py"],
            "jsforce": ["node", BENCH / "jsforce/main.js"],
        }
        return commands[program]


@dataclass(frozen=True)
class Figures:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    calls: float
    emulator_cpu_seconds: float


@dataclass(frozen=True)
class Outcome:
    contender: Contender
    runs: int
    median: Figures


class Contest:
    def __init__(self, case: Case, org: Org, programs: Programs, folder: Path) -> None:
        self.case, self.org, self.programs, self.folder = case, org, programs, folder
        self.jobs = Jobs(case, org, programs.extension, folder)
        self.checksums: dict[str, str] = {}
        if case.task == "write":
            self.checksums["the source"] = self._checksum(str(folder / "sample"))

    def run(self, runs: int) -> list[Outcome]:
        if self.case.cached:
            for contender in self.case.contenders:
                self._run_once(contender, check=True)
        self.org.command("wan" if self.case.wan else "no delay")
        measured: dict[Contender, list[Figures]] = {each: [] for each in self.case.contenders}
        for _ in range(runs):
            for contender, figures in measured.items():
                if not figures or figures[0].seconds < LONG_RUN_SECONDS:
                    figures.append(self._run_once(contender, check=not self.case.cached))
        self.org.command("no delay")
        self._compare()
        return [Outcome(each, len(figures), median(figures)) for each, figures in measured.items()]

    def _run_once(self, contender: Contender, check: bool) -> Figures:
        """A peer gets a second try, since jsforce now and then fails in a large upload."""
        try:
            return self._attempt(contender, check)
        except RuntimeError as error:
            if contender.program in ("library", "extension"):
                raise
            print(f"{error}; running it again", file=sys.stderr)
            return self._attempt(contender, check)

    def _attempt(self, contender: Contender, check: bool) -> Figures:
        writes = contender.into == "Salesforce"
        is_sampled = writes and self.jobs.sample_rows < self.case.rows
        if writes:
            self.org.command("keep rows" if check else "discard rows")
        figures, checksum = self._start(contender, self.case.task, check)
        if check and writes:
            _, checksum = self._start(LIBRARY, "bulk", check=True)
        elif is_sampled and self.org.command("uploaded") != self.case.rows:
            raise RuntimeError(f"{contender.label} did not upload {self.case.rows} rows")
        if check:
            self.checksums[contender.label] = checksum
        return figures

    def _start(self, contender: Contender, task: str, check: bool) -> tuple[Figures, str]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            source = self.folder / ("sample" if check else "source")
            check = check and task != "write"
            job = self.jobs.describe(contender, task, Path(folder), source, check)
            (job_file := Path(folder, "job")).write_text(json.dumps(job))
            command = [*self.programs.command(contender.program), job_file]
            with process.start(contender.label, command) as child:
                figures = self._measure(child)
                child.write()
                if check and job["output"] is None:
                    return figures, child.read()
                child.wait()
            return figures, self._checksum(job["output"]) if check else ""

    def _measure(self, child: process.Child) -> Figures:
        child.expect("ready")
        if self.jobs.feature and self.jobs.feature.change:
            self.org.command(self.jobs.feature.change)
        self.org.command("count")
        cpu, emulator_cpu = child.cpu_seconds(), self.org.child.cpu_seconds()
        start = time.perf_counter()
        child.write()
        child.expect("done")
        return Figures(
            seconds=time.perf_counter() - start,
            cpu_seconds=child.cpu_seconds() - cpu,
            peak_mib=child.peak_mib(),
            emulator_cpu_seconds=self.org.child.cpu_seconds() - emulator_cpu,
            calls=self.org.command("count"),
        )

    def _checksum(self, arrow_file: str) -> str:
        with duckdb.connect() as database, pa.memory_map(arrow_file) as file:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            database.register("result", pa.ipc.open_stream(file).read_all().flatten())
            return str(database.sql(self.org.table.checksum_sql("result")).fetchall()[0][0])

    def _compare(self) -> None:
        """A contender that keeps nothing tells only its count."""
        parts = [checksum.split(", ") for checksum in self.checksums.values()]
        rows = (
            self.jobs.sample_rows
            if self.case.task == "write"
            else self.case.limit or self.case.rows
        )
        # How many rows a feature gives is not known beforehand, only that there are some.
        expected = parts[0][0] if self.jobs.feature and parts[0][0] != "0 rows" else f"{rows} rows"
        sums = {part[1] for part in parts if len(part) > 1}
        if any(part[0] != expected for part in parts) or len(sums) > 1:
            raise RuntimeError(f"{self.case.name}: expected the same {expected}: {self.checksums}")


def median(runs: list[Figures]) -> Figures:
    medians = {name: statistics.median(vars(run)[name] for run in runs) for name in vars(runs[0])}
    return replace(runs[0], **medians)
