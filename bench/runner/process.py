"""Child processes that talk in lines, and what Linux counts for them."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


class Child:
    def __init__(self, process: "subprocess.Popen[str]", name: str) -> None:
        self._process = process
        self._name = name

    def read(self) -> str:
        assert self._process.stdout
        line: str = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"{self._name} ended early, with status {self._process.wait()}")
        return line.strip()

    def expect(self, word: str) -> None:
        if (line := self.read()) != word:
            raise RuntimeError(f"{self._name} said {line!r} in place of {word!r}")

    def write(self, line: str = "") -> None:
        print(line, file=self._process.stdin, flush=True)

    def wait(self) -> None:
        if status := self._process.wait():
            raise RuntimeError(f"{self._name} ended with status {status}")

    def cpu_seconds(self) -> float:
        fields = self._read_proc("stat").rpartition(")")[2].split()
        user, system = int(fields[11]), int(fields[12])
        return (user + system) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+) kB", self._read_proc("status"))[0]) / 1024

    def _read_proc(self, name: str) -> str:
        return Path(f"/proc/{self._process.pid}/{name}").read_text()


@contextmanager
def start(name: str, command: Sequence[str | Path]) -> Iterator[Child]:
    """Runs a command without the variables that could lead it to a real org or a proxy."""
    environment = {
        variable: value
        for variable, value in os.environ.items()
        if not variable.startswith("SF_") and not variable.lower().endswith("_proxy")
    }
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as process:
        try:
            yield Child(process, name)
        finally:
            process.kill()
