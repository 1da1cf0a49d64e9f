"""The SQL and Python samples of the README and the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness.engines import cli_command

ROOT = Path(__file__).parents[2]


def samples(language):
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        if blocks := re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL):
            yield pytest.param(blocks, id=page.stem)


@pytest.fixture
def folder(emulator, tmp_path):
    """A reader's working folder, with the variables set."""
    os.environ.update(emulator.variables())
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/salesforce.duckdb_extension").symlink_to(os.environ["TEST_EXTENSION"])
    return tmp_path


def run(command, script, folder):
    done = subprocess.run(
        command, input=script, cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("blocks", list(samples("sql")))
def test_sql_samples_run(blocks, emulator, folder):
    script = "\n".join(blocks).replace("https://acme.my.salesforce.com", emulator.url)
    for name, value in emulator.credentials.items():
        script = script.replace(f"<{name.replace('_', ' ')}>", value)
    if "server.key" in script:
        (folder / "server.key").write_text(emulator.get("jwt_private_key"))
    if not re.search(r"ATTACH [^;]* AS sf\b", script):
        script = f"{emulator.attach()};\n{script}"
    run([*cli_command(), "-bail"], script, folder)


@pytest.mark.parametrize("blocks", list(samples("python")))
def test_python_samples_run(blocks, folder):
    for block in blocks:
        run([sys.executable, "-"], block, folder)
