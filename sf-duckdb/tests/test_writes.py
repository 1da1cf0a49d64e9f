"""What a write does beyond one statement's result: cancelling, logging, and what it sends."""

import json
import os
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


def test_rows_that_cannot_be_kept_in_the_temporary_folder_write_nothing(writer, emulator, tmp_path):
    os.environ["TMPDIR"] = str(tmp_path / "missing")
    rows = "SELECT 'Long' AS Name, repeat('x', 100000) AS Description FROM range(1100)"
    with pytest.raises(duckdb.IOException, match="check the space in TMPDIR"):
        writer.execute(f"INSERT INTO rw.Account BY NAME {rows}")
    assert {request["route"] for request in emulator.requests()} <= {"token", "describe"}


@pytest.mark.parametrize("rows", ["source", "source WHERE hash(n) % 3 > 0"])
def test_every_kind_of_vector_is_written_as_it_reads(writer, rows):
    """Flat, constant and filtered columns, with nulls on both sides of a word and of a chunk."""

    def sometimes(value, salt):
        return f"if(hash(n, {salt}) % 4 = 0, NULL, {value})"

    writer.execute(f"""
        CREATE TABLE source AS SELECT range AS n, 'V' || n AS External_Id__c,
            {sometimes("repeat('é' || chr(34), n % 9) || n", 1)} AS FirstName,
            {sometimes("DATE '2000-02-27' + n::INT", 2)} AS Birthdate,
            hash(n) % 2 = 0 AS DoNotCall
        FROM range(2500)
    """)
    fields = "External_Id__c, FirstName, Birthdate, DoNotCall"
    sent = f"SELECT {fields}, 'Vector' AS LastName, NULL::VARCHAR AS Phone FROM {rows}"
    writer.execute(f"INSERT INTO rw.Contact BY NAME {sent}")
    stored = f"SELECT {fields}, LastName, Phone FROM rw.Contact WHERE LastName = 'Vector'"
    assert sorted(writer.execute(stored).fetchall()) == sorted(writer.execute(sent).fetchall())


def test_ids_are_downloaded_once_and_only_for_a_query_that_uses_them(writer, emulator):
    def downloads():
        return sum(request["route"] == "ingest_results" for request in emulator.requests())

    writer.execute(LOAD)
    results = "FROM salesforce_write_results('rw')"
    assert writer.execute(f"SELECT DISTINCT status {results}").fetchall() == [("written",)]
    assert writer.execute("SELECT written FROM salesforce_last_write('rw')").fetchone() == (1000,)
    assert downloads() == 0

    stored = "SELECT External_Id__c, Id FROM rw.Account WHERE Name = 'Loaded' ORDER BY 1"
    given = writer.execute(f"SELECT key, id {results} ORDER BY 1").fetchall()
    assert given == writer.execute(stored).fetchall()
    assert writer.execute("SELECT created FROM salesforce_last_write('rw')").fetchone() == (1000,)
    assert downloads() == 1
