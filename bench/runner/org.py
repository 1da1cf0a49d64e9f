"""The emulator that one case runs against."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests

from . import process
from .cases import Case
from .table import TEXT, TYPES, Table

API_VERSION = "66.0"


class Org:
    def __init__(self, child: process.Child) -> None:
        self.child = child
        facts = json.loads(child.read())
        self.url: str = facts["url"]
        self.login = {name: facts[name] for name in ("client_id", "client_secret")}
        self.object: str = facts["object"]
        self.table = Table({name: TYPES.get(kind, TEXT) for name, kind in facts["columns"]})

    def command(self, command: str) -> int:
        """Gives the emulator a command, and returns the requests that it got since the last."""
        self.child.write(command)
        return int(self.child.read())

    def csv_bytes(self, soql: str) -> int:
        """The size of a Bulk result. Call it while the emulator adds no delay."""
        with requests.Session() as session:
            session.trust_env = False
            form = self.login | {"grant_type": "client_credentials"}
            token = session.post(f"{self.url}/services/oauth2/token", data=form).json()
            session.headers["Authorization"] = f"Bearer {token['access_token']}"
            jobs = f"{self.url}/services/data/v{API_VERSION}/jobs/query"
            job = session.post(jobs, json={"operation": "query", "query": soql}).json()["id"]
            while session.get(f"{jobs}/{job}").json()["state"] in ("UploadComplete", "InProgress"):
                continue
            size, locator = 0, None
            while locator != "null":
                page = session.get(f"{jobs}/{job}/results", params={"locator": locator})
                size, locator = size + len(page.content), page.headers["Sforce-Locator"]
            return size


@contextmanager
def serve(program: Path, case: Case) -> Iterator[Org]:
    setup = {
        "shape": case.shape,
        "written": case.task == "write",
        "keyed": case.keyed,
        "rows": case.rows,
        "gzip": case.gzip,
        "cache_pages": case.cached,
    }
    with process.start("the emulator", [program, json.dumps(setup)]) as child:
        yield Org(child)
