"""The dbt project in examples/, run as its users run it."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import duckdb

PROJECT = Path(__file__).parents[2] / "examples/dbt"


def dbt(emulator, project, *arguments):
    """Runs dbt, and gives the requests that it caused."""
    emulator.clear_log()
    extension = {"SALESFORCE_EXTENSION": os.environ["TEST_EXTENSION"]}
    done = subprocess.run(
        [os.environ["TEST_DBT"], *arguments],
        cwd=project,
        env=os.environ | emulator.variables() | extension,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return emulator.requests()


def test_the_project_syncs_reads_incrementally_and_writes_back(db, emulator, tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "dbt")
    requests = dbt(emulator, project, "run")
    assert Counter(request["route"] for request in requests)["describe"] <= 3

    emulator.insert("Contact", [{"LastName": "Newcomer"}])
    requests = dbt(emulator, project, "run")
    [contacts] = [it for it in requests if "FROM Contact" in (it["soql"] or "")]
    assert "WHERE SystemModstamp >=" in contacts["soql"]

    with duckdb.connect(project / "crm.duckdb", read_only=True) as built:
        for local, remote in [
            ("SELECT Id, LastName FROM contacts", "SELECT Id, LastName FROM sf.Contact"),
            ("SELECT Id, Rating FROM account", "SELECT Id, Rating FROM sf.Account"),
        ]:
            assert sorted(built.sql(local).fetchall()) == sorted(db.sql(remote).fetchall())
        ratings = built.sql("SELECT Id, Rating FROM account_ratings").fetchall()
    assert ratings and set(ratings) <= set(db.sql("SELECT Id, Rating FROM sf.Account").fetchall())


def test_probes_and_catalog_look_ups_read_no_rows(emulator, tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "dbt")
    dbt(emulator, project, "run")
    probes = dbt(emulator, project, "run", "--empty", "--select", "contacts", "pipeline")
    catalog = dbt(emulator, project, "docs", "generate")
    for requests in [probes, catalog]:
        queried = {it["soql"].split(" FROM ")[1].split()[0] for it in requests if it["soql"]}
        assert queried <= {"Account"}, "only the sync hook may read rows"
        assert sum(it["route"] in ("describe", "composite") for it in requests) <= 3
