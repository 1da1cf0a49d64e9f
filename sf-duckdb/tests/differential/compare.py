"""Runs a query on the org and on its copy."""

from collections import Counter
from typing import Any

import duckdb

from differential.org import Table
from differential.queries import Query


def copy(db: duckdb.DuckDBPyConnection, tables: list[Table]) -> None:
    """Reads each object whole, which involves no pushdown."""
    db.execute("SET sf_relationships = 'parent'; SET sf_relationship_depth = 2")
    for table in tables:
        db.execute(f"CREATE TABLE {table.name} AS FROM sf.{table.name}")
        ids = db.execute(f"SELECT Id FROM {table.name} ORDER BY Id").fetchall()
        assert [id_ for (id_,) in ids] == sorted(table.columns[0].values)


def fetch(db: duckdb.DuckDBPyConnection, sql: str) -> list[Any]:
    return [repr(row) for row in db.execute(sql).fetchall()]


class Unanswerable(Exception):
    """The query fails on the copy too, as when a literal overflows."""


def difference(db: duckdb.DuckDBPyConnection, query: Query) -> str | None:
    try:
        expected = fetch(db, f"{query.local()} {query.limit}")
    except (duckdb.ConversionException, duckdb.OutOfRangeException) as error:
        raise Unanswerable from error
    remote = f"{query.remote()} {query.limit}"
    try:
        actual = fetch(db, remote)
    except duckdb.Error as error:
        return f"{remote}\n  fails: {error}"
    if query.limit:
        agrees = len(actual) == len(expected)
        agrees = agrees and Counter(actual) <= Counter(fetch(db, query.local()))
    else:
        agrees = actual == expected if query.ordered else Counter(actual) == Counter(expected)
    if agrees:
        return None
    missing, extra = Counter(expected) - Counter(actual), Counter(actual) - Counter(expected)
    return f"{remote}\n  lacks {list(missing)[:3]}\n  adds {list(extra)[:3]}"
