"""Our DuckDB extension as a contender, in the official Python build."""

import duckdb
import protocol


def main() -> None:
    job = protocol.read_job()
    database = duckdb.connect(config={"allow_unsigned_extensions": True})
    database.load_extension(job["extension"])
    if job["preparation_sql"]:
        database.execute(job["preparation_sql"])

    def work() -> None:
        database.execute(job["extension_sql"])

    protocol.run(job, database, work)


if __name__ == "__main__":
    main()
