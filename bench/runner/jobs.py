"""What each contender is told to do, and the files that it starts from."""

from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from .cases import Case, Contender
from .features import FEATURES
from .org import API_VERSION, Org
from .table import KEY

# The emulator is slow to store rows, so a write's checksum is of a sample. It must be large enough
# to go by Bulk.
SAMPLE_CELLS, SAMPLE_ROWS = 1_000_000, range(3_000, 30_000)


class Jobs:
    def __init__(self, case: Case, org: Org, extension: Path, folder: Path) -> None:
        self.case, self.org, self.extension, self.folder = case, org, extension, folder
        self.table, self.feature = org.table, FEATURES.get(case.task)
        self.soql = f"SELECT {', '.join(self.table.columns)} FROM {org.object}"
        sample_rows = max(SAMPLE_ROWS.start, SAMPLE_CELLS // len(self.table.columns))
        self.sample_rows = min(case.rows, sample_rows, SAMPLE_ROWS.stop)
        self._write_inputs()

    def describe(
        self, contender: Contender, task: str, folder: Path, source: Path, check: bool
    ) -> dict[str, Any]:
        table, is_rust = self.table, contender.program in ("library", "force")
        leaves_arrow = check and is_rust and contender.into == "Arrow"
        schema = self.folder / ("nested" if task == "rest" or contender.ours else "flat")
        check_sql = "FROM result" if contender.into == "nothing" else table.checksum_sql("result")
        if self.feature:
            check_sql = "SELECT count(*) || ' rows' FROM result"
        parts = f"'{folder}/parts' (FORMAT csv, FILE_SIZE_BYTES '80MB', RETURN_FILES,"
        return self.org.login | {
            "task": task,
            "into": contender.into,
            "url": self.org.url,
            "api_version": API_VERSION,
            "object": self.org.object,
            "key": KEY if self.case.keyed else None,
            "fetches_ids": contender.fetches_ids,
            "repeats": self.case.repeats,
            "feature": task if self.feature else None,
            "soql": f"SELECT Id FROM {self.org.object}" if task == "files" else self.soql,
            "poll_seconds": 0.1 if self.case.wan else 0.001,
            "settings": self._settings(contender),
            "page_rows": max(1000, 2_000_000 // len(table.columns)),
            "folder": str(folder),
            "schema": str(schema),
            "input": str(source if task == "write" else schema),
            "output": str(folder / "result") if leaves_arrow else None,
            "check_sql": check_sql if check else None,
            # DuckDB's parallel reader loses its place among many quoted line breaks.
            "load_csv_sql": table.load_csv_sql(folder, parallel=self.case.shape != "text"),
            "load_json_sql": table.load_json_sql(folder),
            "source_sql": f"CREATE TABLE source AS FROM '{source}.parquet'",
            "save_csv_sql": f"COPY source TO {parts} TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%SZ')",
            "extension": str(self.extension),
            "extension_sql": self._extension_sql(contender),
            "preparation_sql": self._preparation_sql(contender),
        }

    def _settings(self, contender: Contender) -> dict[str, str]:
        """Where we depart from our defaults."""
        settings = {} if self.case.wan else {"sf_bulk_poll_interval_ms": "1"}
        if self.case.task in ("bulk", "rest") and not self.case.limit:
            settings["sf_force_transport"] = self.case.task
        if self.case.shape == "parent":
            settings["sf_relationships"] = "parent"
        return settings

    def _attach_sql(self, contender: Contender) -> list[str]:
        options = self.org.login | {"auth_source": "client_credentials", "login_url": self.org.url}
        listed = ", ".join(f"{option} '{value}'" for option, value in options.items())
        writes = str(self.case.task == "write").lower()
        return [
            f"ATTACH 'salesforce://bench' AS sf (TYPE salesforce, {listed}, allow_writes {writes})",
            *(f"SET {name} = '{value}'" for name, value in self._settings(contender).items()),
        ]

    def _preparation_sql(self, contender: Contender) -> str | None:
        if not self.feature:
            return None
        preparation = self.feature.preparation.format(object=self.org.object)
        return "; ".join([*self._attach_sql(contender), preparation, "DETACH sf"])

    def _extension_sql(self, contender: Contender) -> str:
        case, name = self.case, self.org.object
        statements = self._attach_sql(contender)
        if self.feature:
            *first, query = self.feature.query.format(object=name).split(";")
            statements += [*first, f"CREATE TABLE result AS FROM ({query})"]
        elif case.task == "write":
            how = f"operation 'upsert', external_id '{KEY}'" if case.keyed else "operation 'insert'"
            statements.append(f"COPY source TO 'sf.{name}' (FORMAT salesforce, {how})")
            if contender.fetches_ids:
                statements.append("SELECT count(id) FROM salesforce_write_results('sf')")
        elif contender.syncs:
            statements.append(f"CALL salesforce_sync('sf', '{name}', target := 'result')")
        elif contender.into == "nothing":
            statements.append(f"CREATE TABLE result AS {self.table.checksum_sql(f'sf.{name}')}")
        else:
            limit = f" LIMIT {case.limit}" if case.limit else ""
            select = f"SELECT {self.table.select_list()} FROM sf.{name}{limit}"
            statements += [f"CREATE OR REPLACE TABLE result AS {select}"] * case.repeats
        return "; ".join(statements)

    def _write_inputs(self) -> None:
        flat = self.table.flat_schema()
        for name, schema in (("flat", flat), ("nested", self.table.nested_schema())):
            pa.ipc.new_stream(str(self.folder / name), schema).close()
        if self.case.task != "write":
            return
        for name, count in (("source", self.case.rows), ("sample", self.sample_rows)):
            with duckdb.connect() as database:
                database.execute(self.table.source_sql(count, self.case.shape))
                database.execute(f"COPY source TO '{self.folder / name}.parquet'")
                with pa.ipc.new_stream(str(self.folder / name), flat) as writer:
                    for batch in database.sql("FROM source").to_arrow_reader(8192):
                        writer.write_batch(batch.cast(flat))
