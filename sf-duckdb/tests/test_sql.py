"""Runs each file under sql/."""

from contextlib import closing

import pytest
from harness.engines import Cli, Wheel
from harness.script import FOLDER, Mismatch, Script


def cases():
    for path in sorted(FOLDER.rglob("*.sql")):
        name = path.relative_to(FOLDER).as_posix()
        yield pytest.param(path, Wheel, id=name)
        if ".also-cli" in path.read_text().splitlines():
            yield pytest.param(path, Cli, id=f"{name}-cli")


@pytest.mark.parametrize(("path", "engine"), list(cases()))
def test_file(path, engine, emulator, tmp_path):
    with closing(engine()) as started:
        try:
            Script(path, emulator, started, tmp_path).run()
        except Mismatch as mismatch:
            raise pytest.fail.Exception(str(mismatch), pytrace=False) from None


@pytest.mark.parametrize(
    "check",
    [
        "--> 2",
        "--> (no rows)",
        "--= error: Binder",
        "--= soql: SELECT ...",
        "--= requests: query",
        "--= path: /services",
        "--= calls: at least 1",
        "--= moved: 1",
        "--= contains: 2",
        "--= lacks: 1",
        "--= same as: SELECT 2",
        "--= mistyped: 1",
    ],
)
def test_a_check_that_does_not_hold_fails(check, emulator, tmp_path):
    path = tmp_path / "wrong.sql"
    path.write_text(f".detached\nSELECT 1;\n{check}\n")
    with closing(Wheel()) as engine, pytest.raises(Mismatch, match="wrong.sql:2"):
        Script(path, emulator, engine, tmp_path).run()
