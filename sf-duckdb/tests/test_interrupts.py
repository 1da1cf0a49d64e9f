"""Ctrl-C ends a query that would otherwise wait for ten minutes, and nothing is left behind."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest
from harness.emulator import PATIENCE_SECONDS, wait_until
from harness.engines import cli_command, connect

BULK_READ = "SELECT Name FROM salesforce_scan('sf', 'Account', transport := 'bulk')"


def job_states(emulator):
    return [job["state"] for job in emulator.get("jobs")]


def has_seen(emulator, route):
    return route in emulator.get("stats")["routes"]


def in_cli(*statements):
    return [*cli_command(), "-c", ";".join(statements)]


def in_python(*statements):
    run = "import sys; from harness.engines import connect; connect().execute(sys.argv[1])"
    return [sys.executable, "-c", run, ";".join(statements)]


@pytest.mark.parametrize("program", [in_cli, in_python])
@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_aborts_the_job_before_the_process_exits(emulator, program, threads):
    emulator.post("switches", {"job_polls": 10**6})
    command = program(emulator.attach(), f"SET threads = {threads}", BULK_READ)
    with subprocess.Popen(command, cwd=Path(__file__).parent) as process:
        try:
            wait_until(lambda: has_seen(emulator, "job_status"), "the job is polled")
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE_SECONDS) != 0
        finally:
            process.kill()
    assert job_states(emulator) == ["Aborted"]


@pytest.mark.parametrize("route", ["token", "describe", "query"])
def test_an_interrupt_ends_a_wait_for_any_reply(emulator, route):
    emulator.post("inject", {"fault": {"stall": 600_000}, "on": route})
    with connect() as db, ThreadPoolExecutor(1) as pool:
        query = pool.submit(db.execute, f"{emulator.attach()}; CREATE TABLE t AS FROM sf.Account")
        wait_until(lambda: has_seen(emulator, route), "the request has arrived")
        db.interrupt()
        with pytest.raises(duckdb.InterruptException):
            query.result(PATIENCE_SECONDS)
        assert db.execute("SELECT 1").fetchall() == [(1,)]


def test_a_finished_job_survives_an_interrupt(db, emulator):
    emulator.post("inject", {"fault": {"stall": 600_000}, "on": "job_results"})
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(lambda: db.execute(BULK_READ).fetchall())
        wait_until(lambda: has_seen(emulator, "job_results"), "the download has begun")
        db.interrupt()
        with pytest.raises(duckdb.InterruptException):
            query.result(PATIENCE_SECONDS)
    (job,) = emulator.get("jobs")
    assert job["id"] in db.execute("SELECT guidance FROM salesforce_query_cost()").fetchone()[0]
    resumed = db.execute("SELECT count(*) FROM salesforce_bulk_resume('sf', ?)", [job["id"]])
    assert resumed.fetchall() == db.execute("SELECT count(*) FROM sf.Account").fetchall()
