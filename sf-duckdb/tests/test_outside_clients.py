"""Two clients that know nothing of this project get from the emulator what the extension gets.

We wrote both the client and the emulator, so they could share a mistake.
"""

import csv
import io
import json
import os
import subprocess
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pytest
from harness.emulator import PATIENCE_SECONDS, Emulator
from harness.engines import connect
from simple_salesforce import Salesforce

OUTSIDE = Path(__file__).parent / "outside"


class SimpleSalesforce:
    def __init__(self, emulator):
        token = emulator.get("access_token")
        self.org = Salesforce(instance_url=emulator.url, session_id=token, version="66.0")

    def describe(self, name):
        return [field["name"] for field in getattr(self.org, name).describe()["fields"]]

    def query(self, soql):
        return self.org.query_all(soql)["records"]

    def bulk_query(self, soql):
        pages = self.org.bulk2.Account.query(soql, max_records=2000, wait=0)
        return [row for page in pages for row in csv.DictReader(io.StringIO(page, newline=""))]

    def load_collection(self, name, rows):
        records = [{"attributes": {"type": name}} | row for row in rows]
        self.org.restful("composite/sobjects", method="POST", json={"records": records})

    def load_bulk2(self, name, rows):
        getattr(self.org.bulk2, name).insert(records=rows, wait=0)


class Jsforce:
    def __init__(self, emulator):
        self.command = ["node", OUTSIDE / "jsforce.js", emulator.url, emulator.get("access_token")]

    def __getattr__(self, task):
        def run(*arguments):
            command = [*self.command, task, json.dumps(arguments)]
            return json.loads(subprocess.check_output(command, timeout=PATIENCE_SECONDS))

        return run


@pytest.fixture
def emulator(environment, tmp_path):
    """Serves TLS, since simple-salesforce speaks nothing else."""
    authority = tmp_path / "authority.pem"
    variables = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"]
    os.environ.update(dict.fromkeys(variables, str(authority)))
    with closing(Emulator(authority)) as started:
        os.environ["SF_LOGIN_URL"] = started.url
        yield started


@pytest.fixture(params=[SimpleSalesforce, Jsforce])
def client(request, emulator):
    return request.param(emulator)


def agrees(ours, theirs):
    """Whether a typed value of ours is what their JSON or CSV spells."""
    match ours:
        case None:
            return theirs in (None, "")
        case bool():
            return theirs in (ours, json.dumps(ours))
        case Decimal():
            return abs(ours - Decimal(str(theirs))) <= Decimal("0.0000005")
        case int():
            # JavaScript has only doubles.
            return float(ours) == float(theirs)
        case float():
            return ours == float(theirs)
        case datetime() | time():
            return ours == type(ours).fromisoformat(theirs).replace(tzinfo=None)
        case date():
            return ours == date.fromisoformat(theirs)
        case _:
            return ours == (theirs if isinstance(theirs, str) else json.dumps(theirs))


def columns_of(db, name):
    return [row[0] for row in db.sql(f"DESCRIBE sf.{name}").fetchall()]


def test_describe_lists_the_same_fields(client, db):
    compound = {"Location__c"}
    theirs = [field for field in client.describe("AllTypes__c") if field not in compound]
    assert theirs == columns_of(db, "AllTypes__c")


@pytest.mark.parametrize("name", ["AllTypes__c", "Account", "Reading__c"])
@pytest.mark.parametrize("task", ["query", "bulk_query"])
def test_queries_give_the_same_values(client, db, emulator, task, name):
    emulator.post("switches", {"bulk_chunk_rows": 2000})
    columns = columns_of(db, name)
    ours = db.sql(f"FROM sf.{name} ORDER BY Id").fetchall()
    theirs = getattr(client, task)(f"SELECT {', '.join(columns)} FROM {name}")
    assert ours
    for row, record in zip(ours, sorted(theirs, key=lambda record: record["Id"]), strict=True):
        for column, value in zip(columns, row, strict=True):
            assert agrees(value, record[column]), (column, value, record[column])


@pytest.mark.parametrize(
    ("kind", "task"),
    [
        (SimpleSalesforce, "load_collection"),
        (SimpleSalesforce, "load_bulk2"),
        (Jsforce, "load_collection"),
        (Jsforce, "load_bulk2"),
        (Jsforce, "load_bulk1"),
    ],
)
def test_what_they_load_is_what_we_read(emulator, kind, task):
    rows = [
        {"Name": "Loaded 1", "Text__c": 'Zoë, "quoted" \\', "Int__c": -7, "Date__c": "2024-02-29"},
        {"Name": "Loaded 2", "Text__c": "two\nlines", "Int__c": 0, "Date__c": "1999-12-31"},
    ]
    getattr(kind(emulator), task)("AllTypes__c", rows)
    with connect() as db:
        db.execute(emulator.attach())
        columns = "Name, Text__c, Int__c, Date__c::VARCHAR"
        ours = db.sql(f"SELECT {columns} FROM sf.AllTypes__c WHERE Name LIKE 'Loaded%' ORDER BY 1")
        assert ours.fetchall() == [tuple(row.values()) for row in rows]
