"""Gives every test a clean environment, and on request an emulator and a database."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from unittest import mock

import duckdb
import pytest
from harness.emulator import Emulator
from harness.engines import connect


@pytest.fixture(autouse=True)
def environment(tmp_path: Path) -> Iterator[None]:
    """Keeps a developer's own credentials, proxies and home folder out of every test."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SF_", "XDG_")) and not name.lower().endswith("_proxy")
    }
    with mock.patch.dict(
        os.environ, kept | dict.fromkeys(["HOME", "TMPDIR"], str(tmp_path)), clear=True
    ):
        yield


@pytest.fixture
def emulator(environment: None) -> Iterator[Emulator]:
    with closing(Emulator()) as started:
        os.environ["SF_LOGIN_URL"] = started.url
        yield started


@pytest.fixture
def db(emulator: Emulator) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database with the demo org attached as `sf`."""
    with connect() as connection:
        connection.execute(emulator.attach())
        yield connection
