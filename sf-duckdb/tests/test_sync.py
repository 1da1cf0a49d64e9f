"""salesforce_sync when it is killed, interrupted or run twice at once."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from random import Random

import duckdb
import pytest
from harness.emulator import PATIENCE_SECONDS, wait_until
from harness.engines import cli_command, connect

ROWS = 4000
SYNC = "CALL salesforce_sync('sf', 'Thing__c', target := 't', window_rows := 200)"


@pytest.fixture(autouse=True)
def things(emulator):
    emulator.post("define", {"name": "Thing__c", "fields": [{"name": "Size__c", "type": "int"}]})
    emulator.post("generate", {"object": "Thing__c", "rows": ROWS, "cycle": {"Size__c": [1, 2, 3]}})
    emulator.post("switches", {"page_size": 100})


def stall_after(emulator, queries, seconds=PATIENCE_SECONDS):
    """Keeps a sync from ending, by holding back its next query once it has made this many."""
    emulator.post("clear_faults")
    emulator.clear_log()
    emulator.post("inject", {"fault": {"stall": seconds * 1000}, "on": "query", "skip": queries})


def wait_for_queries(emulator, queries):
    def answered():
        return sum(request["route"] == "query" for request in emulator.requests())

    wait_until(lambda: answered() >= queries, f"{queries} queries were answered")


def count(db):
    exists = db.execute("FROM duckdb_tables() WHERE database_name != 'sf' AND table_name = 't'")
    return db.execute("SELECT count(*) FROM t").fetchone()[0] if exists.fetchall() else 0


def assert_exact(db):
    copy, org = (db.execute(f"FROM {name} ORDER BY Id").fetchall() for name in ("t", "sf.Thing__c"))
    assert copy == org


def test_a_rerun_after_kill_9_gives_the_right_table(emulator, tmp_path):
    path = str(tmp_path / "copy.duckdb")

    def kill_after(queries):
        stall_after(emulator, queries + 6)
        command = [*cli_command(), path, "-c", f"{emulator.attach()}; {SYNC}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                wait_for_queries(emulator, queries)
            finally:
                process.kill()
        assert process.returncode < 0
        with connect(path) as db:
            return count(db)

    def finish():
        emulator.post("clear_faults")
        with connect(path) as db:
            db.execute(emulator.attach())
            mode = db.execute(SYNC).fetchone()[1]
            assert_exact(db)
            return mode

    loaded = [kill_after(queries) for queries in (1, 8, 2)]
    assert loaded == sorted(loaded)
    assert 0 < loaded[-1] < ROWS
    first = emulator.post("query", {"soql": "SELECT Id FROM Thing__c ORDER BY Id LIMIT 2"})
    emulator.post("purge", {"id": first[0]["Id"]})
    emulator.post("update", {"id": first[1]["Id"], "values": {"Name": "changed meanwhile"}})
    assert finish() == "resumed"

    change = {"object": "Thing__c", "condition": "Size__c > 0", "values": {"Name": "mass update"}}
    emulator.post("update_where", change)
    emulator.post("advance", {"seconds": 3600})
    assert [kill_after(queries) for queries in (8, 3)] == [ROWS - 1] * 2
    assert finish() == "resumed"


def test_an_interrupt_keeps_the_finished_windows_and_frees_the_table(emulator, db):
    stall_after(emulator, 10)
    with ThreadPoolExecutor() as pool, db.cursor() as watcher:
        running = pool.submit(db.execute, SYNC)
        wait_until(lambda: count(watcher) >= ROWS - 300, "all but one window is committed")
        db.interrupt()
        with pytest.raises(duckdb.InterruptException):
            running.result()
    _, mode, upserted, *_ = db.execute(SYNC).fetchone()
    assert mode == "resumed"
    assert 0 < upserted <= 300
    assert_exact(db)


def test_two_syncs_of_one_table_never_double_a_row(emulator, db):
    stall_after(emulator, 5, seconds=2)
    with ThreadPoolExecutor() as pool, db.cursor() as other:
        runs = [pool.submit(db.execute, SYNC)]
        wait_until(lambda: count(other) > 0, "the first sync has begun")
        runs.append(pool.submit(other.execute, SYNC))
        errors = [run.exception() for run in runs]
    assert all(isinstance(error, duckdb.TransactionException | None) for error in errors)
    db.execute(SYNC)
    assert_exact(db)


def test_a_table_that_takes_the_name_during_a_sync_gets_no_rows(emulator, db):
    # After the count and the first window, the sync retries until the fault is cleared.
    emulator.post("inject", {"fault": {"html": 503}, "on": "query", "skip": 2, "times": 1000})
    with ThreadPoolExecutor() as pool, db.cursor() as other:
        running = pool.submit(db.execute, SYNC.replace(")", ", parallel_windows := 1)"))
        wait_until(lambda: count(other) > 0, "the first window is committed")
        other.execute("CREATE OR REPLACE TABLE t AS FROM t LIMIT 0")
        emulator.post("clear_faults")
        with pytest.raises(duckdb.TransactionException, match="replaced during its sync"):
            running.result()
    assert count(db) == 0


def test_one_thread_is_enough(db):
    db.execute("SET threads = 1")
    db.execute(SYNC)
    assert_exact(db)


def test_any_target_name_stays_a_name(db):
    rng = Random(5)
    pieces = ['"', "'", ";", "--", ".", " ", "\\", "é", ")", "/*", "; DROP TABLE kept; "]
    db.execute("CREATE TABLE kept AS SELECT 1")
    names = {f"t{n}" + "".join(rng.choices(pieces, k=rng.randint(1, 4))) + "x" for n in range(12)}
    [expected] = db.execute("SELECT count(*) FROM sf.User").fetchall()
    for name in names:
        quoted = '"' + name.replace('"', '""') + '"'
        for _ in range(2):
            db.execute("CALL salesforce_sync('sf', 'User', target := ?)", [quoted]).fetchall()
        assert db.execute(f"SELECT count(*) FROM {quoted}").fetchall() == [expected]
    listed = "SELECT table_name FROM duckdb_tables() WHERE database_name = 'memory'"
    assert {name for (name,) in db.execute(listed).fetchall()} == names | {"kept", "state"}
