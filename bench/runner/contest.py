"""Runs the contenders of one case in turn, and checks that they agree."""

import json
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from . import process
from .cases import LIBRARY, Case, Contender
from .org import API_VERSION, Org
from .table import KEY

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
        self.table = org.table
        self.soql = f"SELECT {', '.join(self.table.columns)} FROM {org.object}"
        self.checksums: dict[str, str] = {}
        self._write_inputs()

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
        if writes:
            self.org.command("keep rows" if check else "discard rows")
        figures, checksum = self._start(contender, self.case.task, check and not writes)
        if check and writes:
            _, checksum = self._start(LIBRARY, "bulk", check=True)
        if check:
            self.checksums[contender.label] = checksum
        return figures

    def _start(self, contender: Contender, task: str, check: bool) -> tuple[Figures, str]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            job = self._job(contender, task, Path(folder), check)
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

    def _job(self, contender: Contender, task: str, folder: Path, check: bool) -> dict[str, Any]:
        table, is_rust = self.table, contender.program in ("library", "force")
        leaves_arrow = check and is_rust and contender.into == "Arrow"
        schema = self.folder / ("nested" if task == "rest" or contender.ours else "flat")
        check_sql = "FROM result" if contender.into == "nothing" else table.checksum_sql("result")
        parts = f"'{folder}/parts' (FORMAT csv, FILE_SIZE_BYTES '80MB', RETURN_FILES,"
        return self.org.login | {
            "task": task,
            "into": contender.into,
            "url": self.org.url,
            "api_version": API_VERSION,
            "object": self.org.object,
            "key": KEY,
            "soql": f"SELECT Id FROM {self.org.object}" if task == "files" else self.soql,
            "poll_seconds": 0.1 if self.case.wan else 0.01,
            "settings": self._settings(contender),
            "page_rows": max(1000, 2_000_000 // len(table.columns)),
            "folder": str(folder),
            "schema": str(schema),
            "input": str(self.folder / "source" if task == "upsert" else schema),
            "output": str(folder / "result") if leaves_arrow else None,
            "check_sql": check_sql if check else None,
            # DuckDB's parallel reader loses its place among many quoted line breaks.
            "load_csv_sql": table.load_csv_sql(folder, parallel=self.case.shape != "text"),
            "load_json_sql": table.load_json_sql(folder),
            "source_sql": f"CREATE TABLE source AS FROM '{self.folder}/source.parquet'",
            "save_csv_sql": f"COPY source TO {parts} TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%SZ')",
            "extension": str(self.programs.extension),
            "extension_sql": self._extension_sql(contender),
        }

    def _settings(self, contender: Contender) -> dict[str, str]:
        """Where we depart from our defaults."""
        settings = {} if self.case.wan else {"sf_bulk_poll_interval_ms": "10"}
        if self.case.task in ("bulk", "rest") and not self.case.limit:
            settings["sf_force_transport"] = self.case.task
        if not contender.return_ids:
            settings["sf_write_return_ids"] = "false"
        if self.case.shape == "parent":
            settings["sf_relationships"] = "parent"
        return settings

    def _extension_sql(self, contender: Contender) -> str:
        case, name = self.case, self.org.object
        options = self.org.login | {"auth_source": "client_credentials", "login_url": self.org.url}
        listed = ", ".join(f"{option} '{value}'" for option, value in options.items())
        writes = str(case.task == "upsert").lower()
        statements = [
            f"ATTACH 'salesforce://bench' AS sf (TYPE salesforce, {listed}, allow_writes {writes})"
        ]
        statements += (
            f"SET {setting} = '{value}'" for setting, value in self._settings(contender).items()
        )
        if case.task == "upsert":
            how = f"FORMAT salesforce, operation 'upsert', external_id '{KEY}'"
            statements.append(f"COPY source TO 'sf.{name}' ({how})")
        elif contender.syncs:
            statements.append(f"CALL salesforce_sync('sf', '{name}', target := 'result')")
        elif contender.into == "nothing":
            statements.append(f"CREATE TABLE result AS {self.table.checksum_sql(f'sf.{name}')}")
        else:
            limit = f" LIMIT {case.limit}" if case.limit else ""
            select = f"SELECT {self.table.select_list()} FROM sf.{name}{limit}"
            statements.append(f"CREATE TABLE result AS {select}")
        return "; ".join(statements)

    def _write_inputs(self) -> None:
        flat = self.table.flat_schema()
        for name, schema in (("flat", flat), ("nested", self.table.nested_schema())):
            pa.ipc.new_stream(str(self.folder / name), schema).close()
        if self.case.task == "upsert":
            with duckdb.connect() as database:
                database.execute(self.table.source_sql(self.case.rows))
                database.execute(f"COPY source TO '{self.folder}/source.parquet'")
                with pa.ipc.new_stream(str(self.folder / "source"), flat) as writer:
                    rows = database.sql("FROM source").to_arrow_table().cast(flat)
                    writer.write_table(rows, max_chunksize=8192)
            self.checksums["the source"] = self._checksum(str(self.folder / "source"))

    def _checksum(self, arrow_file: str) -> str:
        with duckdb.connect() as database, pa.memory_map(arrow_file) as file:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            database.register("result", pa.ipc.open_stream(file).read_all().flatten())
            return str(database.sql(self.table.checksum_sql("result")).fetchall()[0][0])

    def _compare(self) -> None:
        """A contender that keeps nothing tells only its count."""
        expected = f"{self.case.limit or self.case.rows} rows"
        parts = [checksum.split(", ") for checksum in self.checksums.values()]
        sums = {part[1] for part in parts if len(part) > 1}
        if any(part[0] != expected for part in parts) or len(sums) > 1:
            raise RuntimeError(f"{self.case.name}: expected the same {expected}: {self.checksums}")


def median(runs: list[Figures]) -> Figures:
    medians = {name: statistics.median(vars(run)[name] for run in runs) for name in vars(runs[0])}
    return replace(runs[0], **medians)
