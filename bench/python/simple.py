"""simple-salesforce as a contender, with pyarrow or with DuckDB's readers."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import protocol
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import requests
from simple_salesforce.api import Salesforce


class Contender:
    def __init__(self, job: protocol.Job) -> None:
        self.job = job
        self.database = duckdb.connect()
        self.schema = pa.ipc.open_stream(job["schema"]).schema
        self.folder = Path(job["folder"])

    def log_in(self) -> Any:
        """The library's own logins and URLs are for https only, so both are done here."""
        url, version = self.job["url"], self.job["api_version"]
        session = requests.Session()
        form = {name: self.job[name] for name in ("client_id", "client_secret")}
        reply = session.post(
            f"{url}/services/oauth2/token", data=form | {"grant_type": "client_credentials"}
        )
        token = reply.json()["access_token"]
        org = Salesforce(instance_url=url, session_id=token, version=version, session=session)
        org.base_url = f"{url}/services/data/v{version}/"
        org.bulk2_url = f"{org.base_url}jobs/"
        del org.headers["X-PrettyPrint"]
        return org

    def bulk(self, org: Any) -> pa.Table | None:
        pages = getattr(org.bulk2, self.job["object"]).query(
            self.job["soql"], max_records=self.job["page_rows"], wait=self.job["poll_seconds"]
        )
        # Quicker than the library's `download`, which writes a kilobyte at a time.
        bodies = (page.encode() for page in pages)
        if self.job["into"] == "DuckDB":
            return self.load(bodies, "csv")
        parse = pa.csv.ParseOptions(newlines_in_values=True)
        convert = pa.csv.ConvertOptions(
            column_types=self.schema, null_values=[""], strings_can_be_null=True
        )
        return pa.concat_tables(
            pa.csv.read_csv(pa.py_buffer(body), parse_options=parse, convert_options=convert)
            for body in bodies
        )

    def rest(self, org: Any) -> pa.Table | None:
        if self.job["into"] == "DuckDB":
            return self.load((json.dumps(page).encode() for page in self.pages(org)), "json")
        plain = pa.schema(field.with_type(json_type(field.type)) for field in self.schema)
        typed = self.schema.empty_table().flatten().schema
        tables = (pa.Table.from_pylist(page, plain).flatten() for page in self.pages(org))
        return pa.concat_tables(table.cast(typed) for table in tables)

    def pages(self, org: Any) -> Iterator[list[dict[str, Any]]]:
        """Parsed to plain dictionaries, which is quicker than the library's ordered ones."""
        org._object_pairs_hook = None
        reply = org.query(self.job["soql"])
        yield reply["records"]
        while not reply["done"]:
            reply = org.query_more(reply["nextRecordsUrl"].rsplit("/", 1)[1])
            yield reply["records"]

    def load(self, pages: Iterator[bytes], kind: str) -> pa.Table | None:
        for number, page in enumerate(pages):
            (self.folder / f"{number}.{kind}").write_bytes(page)
        self.database.execute(self.job[f"load_{kind}_sql"])
        return None

    def files(self, org: Any) -> pa.Table:
        versions = getattr(org, self.job["object"])
        versions.base_url = f"{org.base_url}sobjects/{self.job['object']}/"
        ids = [record["Id"] for record in org.query_all_iter(self.job["soql"])]
        bodies = [versions.get_base64(id, "VersionData") for id in ids]
        return pa.table({"Id": ids, "VersionData": bodies})

    def write(self, org: Any) -> None:
        jobs, wait = getattr(org.bulk2, self.job["object"]), self.job["poll_seconds"]
        for file in self.database.execute(self.job["save_csv_sql"]).fetchall()[0][1]:
            if self.job["key"]:
                jobs.upsert(file, external_id_field=self.job["key"], wait=wait)
            else:
                jobs.insert(file, wait=wait)


def json_type(arrow_type: pa.DataType) -> pa.DataType:
    """The type that a value has in JSON."""
    if pa.types.is_struct(arrow_type):
        return pa.struct(field.with_type(json_type(field.type)) for field in arrow_type)
    if pa.types.is_temporal(arrow_type):
        return pa.string()
    return pa.float64() if pa.types.is_decimal(arrow_type) else arrow_type


def main() -> None:
    job = protocol.read_job()
    contender = Contender(job)
    task = getattr(contender, job["task"])

    def work() -> object:
        org = contender.log_in()
        return [task(org) for _ in range(job["repeats"])][-1]

    protocol.run(job, contender.database, work)


if __name__ == "__main__":
    main()
