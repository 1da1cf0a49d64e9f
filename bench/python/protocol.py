"""What the harness and a contender written in Python say to each other."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

Job = dict[str, Any]


def read_job() -> Job:
    job: Job = json.loads(Path(sys.argv[1]).read_text())
    return job


def run(job: Job, database: duckdb.DuckDBPyConnection, work: Callable[[], object]) -> None:
    """Lets the harness time `work`, which leaves a table `result` or returns an Arrow table."""
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    if job["task"] == "write":
        database.execute(job["source_sql"])
    _report("ready")
    table = work()
    _report("done")
    if job["check_sql"]:
        if table is not None:
            database.register("result", table)
        print(database.sql(job["check_sql"]).fetchall()[0][0])


def _report(word: str) -> None:
    print(word, flush=True)
    sys.stdin.readline()
