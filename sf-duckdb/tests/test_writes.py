"""What a write does beyond one statement's result: cancelling, logging, and what it sends."""

import json
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from harness.emulator import wait_until

LOAD = """
    COPY (SELECT 'K' || range AS External_Id__c, 'Loaded' AS Name FROM range(1000))
    TO 'rw.Account' (FORMAT salesforce, operation 'upsert', external_id 'External_Id__c', api 'bulk')
"""


@pytest.fixture
def writer(db, emulator):
    db.execute(emulator.attach("rw", "allow_writes true"))
    db.execute("SET sf_bulk_poll_interval_ms = 5")
    return db


def test_only_the_named_columns_are_sent(writer, emulator):
    writer.execute("INSERT INTO rw.Account (Name, Phone) VALUES (?, ?)", ["Sparse", None])
    writer.execute("UPDATE rw.Account SET Rating = ? WHERE Name = ?", ["Hot", "Sparse"])
    saves = [json.loads(it["body"]) for it in emulator.requests() if it["route"] == "save"]
    assert [sorted(save["records"][0]) for save in saves] == [
        ["Name", "Phone", "attributes"],
        ["Id", "Rating", "attributes"],
    ]


def test_an_interrupted_write_aborts_its_job_and_keeps_its_account(writer, emulator):
    emulator.post("switches", {"job_polls": 499})
    with ThreadPoolExecutor() as pool:
        running = pool.submit(writer.execute, LOAD)
        wait_until(lambda: "ingest_status" in emulator.get("stats")["routes"], "the job runs")
        writer.interrupt()
        with pytest.raises(duckdb.InterruptException):
            running.result()

    totals = "SELECT written, not_sent, error FROM salesforce_last_write('rw')"
    written, not_sent, error = writer.execute(totals).fetchone()
    stored = emulator.post("query", {"soql": "SELECT Id FROM Account WHERE Name = 'Loaded'"})
    assert 0 < written == len(stored) == 1000 - not_sent < 1000
    assert "cancelled" in error
    assert [job["state"] for job in emulator.get("write_jobs")] == ["Aborted"]


def test_a_job_is_logged_even_if_nothing_can_be_uploaded(writer, emulator):
    refusal = {"error": {"status": 400, "code": "API_DOWN", "message": "No."}}
    emulator.post("inject", {"fault": refusal, "on": "ingest_upload"})
    writer.execute("CALL enable_logging(level = 'info')")
    with pytest.raises(duckdb.IOException, match="1000 not sent"):
        writer.execute(LOAD)

    logged = writer.execute("SELECT message FROM duckdb_logs WHERE message LIKE 'salesforce:%'")
    (job,) = emulator.get("write_jobs")
    assert logged.fetchall() == [(f"salesforce: Bulk job {job['id']} writes Account",)]
