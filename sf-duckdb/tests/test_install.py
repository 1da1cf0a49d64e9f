"""The extension file, away from where it was built."""

import os
import shutil

import duckdb
import pytest

UNSIGNED = {"allow_unsigned_extensions": True}
ENCODE = "SELECT sf_url_encode('a b')"


def test_a_copy_loads_by_its_path(tmp_path):
    copy = shutil.copy(os.environ["TEST_EXTENSION"], tmp_path)
    with duckdb.connect() as strict, pytest.raises(duckdb.Error, match="signature"):
        strict.execute(f"LOAD '{copy}'")
    with duckdb.connect(config=UNSIGNED) as db:
        assert db.execute(f"LOAD '{copy}'").execute(ENCODE).fetchall() == [("a%20b",)]


def test_it_installs_from_a_local_repository(tmp_path):
    with duckdb.connect(config=UNSIGNED | {"home_directory": str(tmp_path)}) as db:
        [(platform,)] = db.execute("PRAGMA platform").fetchall()
        shelf = tmp_path / "repository" / "v2.0.1" / platform
        shelf.mkdir(parents=True)
        shutil.copy(os.environ["TEST_EXTENSION"], shelf)
        db.execute(f"INSTALL salesforce FROM '{tmp_path / 'repository'}'")
        shutil.rmtree(shelf)
        assert db.execute("LOAD salesforce").execute(ENCODE).fetchall() == [("a%20b",)]
