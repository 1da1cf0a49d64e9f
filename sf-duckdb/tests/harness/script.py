"""Runs one SQL test file. README.md describes the format."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.emulator import Emulator
from harness.engines import SEPARATOR, Engine, Outcome

FOLDER = Path(__file__).parent.parent / "sql"
NO_ROWS = "(no rows)"


class Mismatch(Exception):
    """A statement did not do what its file says."""


@dataclass
class Step:
    """A statement or a dot command, with the checks that follow it."""

    line: int
    text: str = ""
    checks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def is_complete(self) -> bool:
        if self.text.startswith("."):
            return self.text.count("{") == self.text.count("}")
        return self.text.rstrip().endswith(";")


def parse(text: str) -> Iterator[Step]:
    step = None
    for number, line in enumerate(text.splitlines(), 1):
        if step and not step.is_complete():
            step.text += "\n" + line
        elif step and line.startswith("-->"):
            step.checks["rows"].append(line[4:])
        elif step and line.startswith("--="):
            name, _, value = line[3:].partition(":")
            step.checks[name.strip()].append(value.strip())
        elif line.strip() and not line.startswith("--"):
            if step:
                yield step
            step = Step(number, line)
    if step:
        yield step


def matches(pattern: str, text: str) -> bool:
    """Whether `text` is `pattern`, in which `...` stands for anything."""
    expression = ".*".join(map(re.escape, pattern.rstrip().split("...")))
    return re.fullmatch(expression, text.rstrip(), re.DOTALL) is not None


def expect_lines(what: str, expected: list[str], actual: list[str]) -> None:
    if len(expected) != len(actual) or not all(map(matches, expected, actual)):
        shown = [line[:600] for line in actual[:60]]
        raise Mismatch("\n".join([f"expected {what}:", *expected, "but got:", *shown]))


def expect_count(what: str, expected: str, actual: int, requests: list[str]) -> None:
    """`expected` is a number, `at most N` or `at least N`."""
    bound, _, number = expected.rpartition(" ")
    holds = {"": actual == int(number), "at most": actual <= int(number)}
    if not (holds | {"at least": actual >= int(number)})[bound]:
        raise Mismatch(f"expected {what}: {expected}, but got {actual} in {requests[:20]}")


class Script:
    def __init__(self, path: Path, emulator: Emulator, engine: Engine, scratch: Path) -> None:
        self.path, self.emulator, self.engine = path, emulator, engine
        self.variables = emulator.credentials | {
            "url": emulator.url,
            "login": emulator.login(),
            "tmp": str(scratch),
        }

    def run(self) -> None:
        steps = list(parse(self.path.read_text()))
        if all(step.text != ".detached" for step in steps):
            steps.insert(0, Step(0, self.emulator.attach()))
        self._run(self.path, steps)

    def _run(self, path: Path, steps: Iterable[Step]) -> None:
        for step in steps:
            try:
                self._step(step)
            except (Mismatch, AssertionError) as error:
                raise Mismatch(f"{path}:{step.line}\n{step.text[:2000]}\n\n{error}") from None

    def _fill(self, text: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda found: self._variable(found[1]), text)

    def _variable(self, name: str) -> str:
        if name in ("access_token", "jwt_private_key") and name not in self.variables:
            self.variables[name] = self.emulator.get(name)
        return self.variables[name]

    def _step(self, step: Step) -> None:
        text = self._fill(step.text).strip()
        checks = {name: list(map(self._fill, values)) for name, values in step.checks.items()}
        self.emulator.clear_log()
        outcome = self._command(text) if text[0] == "." else self.engine.run(text.rstrip(";"))
        requests = self.emulator.requests() if checks else []
        if outcome.error and "error" not in checks:
            raise Mismatch(outcome.error)
        for name, expected in checks.items():
            self._check(name, expected, outcome, requests)

    def _command(self, text: str) -> Outcome:
        match text.split(maxsplit=2):
            case [".emulator", command, *body]:
                reply = self.emulator.post(command, json.loads(body[0]) if body else None)
                return Outcome([reply if isinstance(reply, str) else json.dumps(reply)])
            case [".env", name, *value]:
                os.environ[name] = "".join(value)
            case [".write", path, content]:
                Path(path).write_text(content)
            case [".include", name]:
                self._run(FOLDER / name, parse((FOLDER / name).read_text()))
            case [".connection", name]:
                self.engine.switch(name)
            case [".detached" | ".also-cli"]:
                pass
            case _:
                raise Mismatch("unknown command")
        return Outcome()

    def _check(
        self, name: str, expected: list[str], outcome: Outcome, requests: list[dict[str, Any]]
    ) -> None:
        routes = [request["route"] for request in requests]
        # EXPLAIN draws boxes and wraps its text inside them.
        output = re.sub(r"[\s│]+", "", outcome.error or "".join(outcome.rows))
        match name:
            case "rows":
                expect_lines("rows", [row for row in expected if row != NO_ROWS], outcome.rows)
            case "error":
                expect_lines("an error", [expected[0] + "..."], [outcome.error or "no error"])
            case "soql":
                sent = [request["soql"] for request in requests if request.get("soql")]
                expect_lines("SOQL", [soql for soql in expected if soql != "(none)"], sent)
            case "requests":
                expect_lines("requests", expected, [", ".join(routes)])
            case "path":
                paths = [request["path"] for request in requests]
                expect_lines("paths", [expected[0] + "..."] * max(len(paths), 1), paths)
            case "calls":
                expect_count(name, expected[0], len(requests), routes)
            case "moved":
                moved = sum(request.get("rows") or 0 for request in requests)
                expect_count(name, expected[0], moved, routes)
            case "contains" | "lacks":
                for text in expected:
                    if (re.sub(r"\s+", "", text) in output) != (name == "contains"):
                        shown = outcome.error or "\n".join(outcome.rows)
                        raise Mismatch(f"expected output that {name} {text!r}, but got:\n{shown}")
            case "same as":
                other = self.engine.run(" ".join(expected))
                if other.error or not other.rows or sorted(other.rows) != sorted(outcome.rows):
                    raise Mismatch(f"got {outcome.rows[:20]}, but {other.error or other.rows[:20]}")
            case "save":
                self.variables[expected[0]] = outcome.rows[0].split(SEPARATOR)[0]
            case _:
                raise Mismatch(f"unknown check {name!r}")
