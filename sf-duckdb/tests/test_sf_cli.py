"""Attaching through Salesforce's CLI, for which a script stands in."""

import json
import os
import sys

import duckdb
import pytest
from harness.engines import connect


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_the_label_is_the_alias_and_never_the_default_org(emulator, tmp_path):
    def log_in():
        org = {"accessToken": emulator.post("access_token"), "instanceUrl": emulator.url}
        (tmp_path / "reply").write_text(json.dumps({"status": 0, "result": org}))

    program = tmp_path / "sf"
    program.write_text(f'#!/bin/sh\n[ "$3" = --target-org=work ] && cat "{tmp_path}/reply"\n')
    program.chmod(0o700)
    os.environ["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    os.environ["SF_TARGET_ORG"] = "work"
    log_in()

    with connect() as db:
        db.execute("ATTACH 'salesforce://work' AS sf (TYPE salesforce, auth_source 'sf_cli')")
        emulator.post("expire_sessions")
        log_in()
        assert db.execute("SELECT count(*) FROM sf.User").fetchall() == [(3,)]
        with pytest.raises(duckdb.IOException, match="sf org login web --alias sandbox"):
            db.execute("ATTACH 'salesforce://sandbox' AS b (TYPE salesforce, auth_source 'sf_cli')")
