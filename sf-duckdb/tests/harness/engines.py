"""The two official DuckDB builds, behind one way to run a statement."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Protocol

import duckdb

SEPARATOR = " | "


@dataclass
class Outcome:
    rows: list[str] = field(default_factory=list)
    error: str | None = None


class Engine(Protocol):
    def run(self, sql: str) -> Outcome: ...
    def switch(self, connection: str) -> None: ...
    def close(self) -> None: ...


def load() -> str:
    return f"LOAD '{os.environ['TEST_EXTENSION']}'"


def connect(database: str = ":memory:") -> duckdb.DuckDBPyConnection:
    """A database of the Python wheel, with the extension loaded."""
    config: dict[str, Any] = {
        "allow_unsigned_extensions": True,
        "autoinstall_known_extensions": False,
    }
    connection = duckdb.connect(database, config=config)
    connection.execute(load())
    return connection


def cli_command() -> list[str]:
    """The CLI with the extension loaded. It is the program itself, so that signals reach it."""
    program = str(resources.files("duckdb_cli") / "duckdb")
    return [program, "-unsigned", "-batch", "-no-init", "-cmd", load()]


def show(value: object) -> str:
    """A Python value as DuckDB prints it."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case list():
            return "[" + ", ".join(map(show, value)) + "]"
        case dict():
            return "{" + ", ".join(f"'{key}': {show(item)}" for key, item in value.items()) + "}"
        case bytes():
            return "".join(chr(b) if 32 <= b < 127 else f"\\x{b:02X}" for b in value)
        case _:
            return str(value)


class Wheel:
    def __init__(self) -> None:
        self.current = connect()
        self.connections = {"main": self.current}

    def run(self, sql: str) -> Outcome:
        try:
            rows = self.current.execute(sql).fetchall()
        except duckdb.Error as error:
            return Outcome(error=str(error))
        return Outcome([SEPARATOR.join(map(show, row)) for row in rows])

    def switch(self, connection: str) -> None:
        if connection not in self.connections:
            self.connections[connection] = self.connections["main"].cursor()
        self.current = self.connections[connection]

    def close(self) -> None:
        for connection in reversed(self.connections.values()):
            connection.close()


class Cli:
    END = "-- end of the statement --"

    def __init__(self) -> None:
        layout = ["-list", "-noheader", "-separator", SEPARATOR, "-nullvalue", "NULL"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            cli_command() + layout, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        )
        self.run(".bail off\nSELECT 1")

    def send(self, sql: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{sql};\n.print {self.END}\n")
        self.process.stdin.flush()

    def receive(self) -> Outcome:
        assert self.process.stdout
        lines: list[str] = []
        while (line := self.process.stdout.readline()) != self.END + "\n":
            assert line, f"the CLI ended after printing {lines}"
            if not line.startswith("hint: "):
                lines.append(line.removesuffix("\n"))
        if lines and re.match(r"[A-Za-z ]+ Error: ", lines[0]):
            return Outcome(error="\n".join(lines))
        return Outcome(lines)

    def run(self, sql: str) -> Outcome:
        self.send(sql)
        return self.receive()

    def switch(self, connection: str) -> None:
        raise AssertionError("the CLI has only one connection")

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
