"""Nothing is left behind: no thread, socket, memory or running job.

LEAK_ROUNDS sets the number of rounds. VALGRIND=1 adds the slow runs under valgrind.
"""

import ctypes
import gc
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from harness import engines
from harness.emulator import PATIENCE_SECONDS, wait_until
from harness.engines import Cli, cli_command, connect
from harness.script import FOLDER, Script

ROUNDS = int(os.environ.get("LEAK_ROUNDS", "30"))
WARM_UP_ROUNDS = 9
# The transport of a read, and the request in which it is cancelled.
WAITS = [("bulk", "job_status"), ("rest", "query"), ("bulk", "job_results")]
UNDER_VALGRIND = [
    "catalog/listing.sql",
    "catalog/parents.sql",
    "pushdown/aggregates.sql",
    "pushdown/files.sql",
    "pushdown/joins.sql",
    "scan/errors.sql",
    "sync/changes.sql",
    "write/both_builds.sql",
]


class MallocInfo(ctypes.Structure):
    _fields_ = [("figures", ctypes.c_size_t * 10)]
    MAPPED, IN_USE = 4, 7


def allocated_bytes():
    """Unlike resident memory, this does not count what is free and merely kept."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    figures = mallinfo().figures
    return figures[MallocInfo.MAPPED] + figures[MallocInfo.IN_USE]


def open_handles():
    """This process's threads, and its files and sockets."""
    return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))


def attach_query_cancel_detach(db, emulator, pool, transport, route):
    db.execute(emulator.attach())
    assert db.execute("FROM sf.Account").fetchall()
    emulator.clear_log()
    emulator.post("inject", {"fault": {"stall": 600_000}, "on": route})
    read = f"SELECT Name FROM salesforce_scan('sf', 'Account', transport := '{transport}')"
    emulator.post("switches", {"job_polls": 1 if route == "job_status" else 0})
    query = pool.submit(lambda: db.execute(read).fetchall())
    wait_until(lambda: route in emulator.get("stats")["routes"], "the request has arrived")
    db.interrupt()
    assert isinstance(query.exception(PATIENCE_SECONDS), duckdb.InterruptException)
    db.execute("DETACH sf")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks /proc and glibc")
def test_rounds_of_attach_query_cancel_and_detach_leak_nothing(emulator):
    with closing(connect()) as db, ThreadPoolExecutor(1) as pool:
        db.execute("SET sf_bulk_poll_interval_ms = 1")

        def run(rounds):
            for index in range(rounds):
                attach_query_cancel_detach(db, emulator, pool, *WAITS[index % len(WAITS)])

        run(WARM_UP_ROUNDS)
        (threads, files), memory = open_handles(), allocated_bytes()
        run(ROUNDS)
        wait_until(lambda: open_handles()[0] <= threads + 2, "idle threads have ended")
        # The diagnostics of the last scan keep that one org's idle sockets for a while.
        wait_until(lambda: open_handles()[1] <= files + 2, "the sockets are closed")
        after = *open_handles(), allocated_bytes()
        print(f"threads, files and bytes: {threads, files, memory} before, {after} after")
        assert after[2] - memory < 1_000_000
    assert {job["state"] for job in emulator.get("jobs")} == {"Aborted", "JobComplete"}


@pytest.mark.parametrize("host", ["cli", "python"])
def test_the_process_exits_while_a_page_is_still_awaited(emulator, host):
    emulator.post("inject", {"fault": {"stall": 600_000}, "on": "query_more", "times": 1000})
    sql = f"{emulator.attach()}; SELECT Id FROM sf.Reading__c WHERE length(Name) > 0 LIMIT 1"
    run = "import sys, harness.engines as e; db = e.connect(); db.execute(sys.argv[1]).fetchall()"
    command = [*cli_command(), "-c"] if host == "cli" else [sys.executable, "-c", run]
    subprocess.run([*command, sql], cwd=Path(__file__).parent, timeout=PATIENCE_SECONDS, check=True)


@pytest.mark.skipif(not os.environ.get("VALGRIND"), reason="takes minutes; set VALGRIND=1")
@pytest.mark.parametrize("name", UNDER_VALGRIND)
def test_valgrind_finds_no_bad_access_and_no_leak(name, emulator, tmp_path, monkeypatch):
    log = tmp_path / "valgrind.log"
    leaks = ["--leak-check=full", "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]
    command = ["valgrind", *leaks, "--fair-sched=yes", f"--log-file={log}", *cli_command()]
    monkeypatch.setattr(engines, "cli_command", lambda: command)
    with closing(Cli()) as cli:
        Script(FOLDER / name, emulator, cli, tmp_path).run()
        cli.send(".quit\n")
        cli.process.wait(PATIENCE_SECONDS)
    assert "ERROR SUMMARY: 0 errors" in log.read_text(), log.read_text()
