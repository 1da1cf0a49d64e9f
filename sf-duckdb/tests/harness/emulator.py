"""The emulator as a child process."""

import json
import os
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Far longer than anything takes, even on an overloaded machine.
PATIENCE_SECONDS = 120


class Emulator:
    def __init__(self, certificate: Path | None = None) -> None:
        """With a file to write its certificate to, it serves HTTPS."""
        command = [
            os.environ["TEST_EMULATOR"],
            *(["--tls", str(certificate)] if certificate else []),
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.url = self.process.stdout.readline().strip()
        trust = ssl.create_default_context(cafile=certificate) if certificate else None
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
        )
        self.credentials: dict[str, str] = self.get("credentials")

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def get(self, what: str) -> Any:
        return self._call(what, None)

    def post(self, command: str, body: Any = None) -> Any:
        return self._call(command, json.dumps({} if body is None else body).encode())

    def requests(self) -> list[dict[str, Any]]:
        """The requests since the log was last cleared."""
        return list(self.get("log"))

    def soql(self) -> list[str]:
        return list(self.get("stats")["soql"])

    def define(self, name: str, fields: list[dict[str, Any]]) -> None:
        self.post("define", {"name": name, "fields": fields})

    def insert(self, name: str, rows: list[dict[str, Any]]) -> list[str]:
        return list(self.post("insert", {"object": name, "rows": rows}))

    def clear_log(self) -> None:
        self.post("clear_log")

    def variables(self) -> dict[str, str]:
        """The environment variables that log in."""
        names = ["client_id", "client_secret", "refresh_token"]
        credentials = {f"SF_{name.upper()}": self.credentials[name] for name in names}
        return credentials | {"SF_LOGIN_URL": self.url}

    def login(self) -> str:
        """The options with which ATTACH or CREATE SECRET logs in."""
        names = ["client_id", "client_secret", "refresh_token"]
        options = {"login_url": self.url} | {name: self.credentials[name] for name in names}
        return ", ".join(f"{name} '{value}'" for name, value in options.items())

    def attach(self, alias: str = "sf", options: str = "") -> str:
        more = f", {options}" if options else ""
        return f"ATTACH 'salesforce://demo' AS {alias} (TYPE salesforce, {self.login()}{more})"

    def _call(self, path: str, body: bytes | None) -> Any:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/emulator/{path}", body, headers)
        try:
            with self.opener.open(request, timeout=PATIENCE_SECONDS) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as error:
            raise AssertionError(f"the emulator refused {path}: {error.read()!r}") from None


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
