"""The benchmark's object, as Arrow and as SQL."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

KEY = "Key__c"


@dataclass(frozen=True)
class Type:
    sql: str
    arrow: pa.DataType
    sample: str = ""
    """SQL for a value to write, made of the pseudo-random number `$n`."""


TEXT = Type(
    "VARCHAR", pa.string(), "['north', 'Zürich', 'annual \"pilot\"'][1 + $n % 3] || $n % 997"
)
LONG_TEXT = "repeat('Überprüfung \"urgent\" 契約の更新,' || chr(10) || 'договор 👍', 1 + $n % 79)"
MONEY = Type("DECIMAL(38, 6)", pa.decimal128(38, 6), "$n % 10000000 * 0.01")
TYPES = {
    "boolean": Type("BOOLEAN", pa.bool_(), "$n % 2 = 0"),
    "int": Type("BIGINT", pa.int64(), "$n % 100000"),
    "double": Type("DOUBLE", pa.float64(), "$n % 1000000 / 4"),
    "currency": MONEY,
    "date": Type("DATE", pa.date32(), "DATE '2020-01-01' + ($n % 2000)::INT"),
    "datetime": Type(
        "TIMESTAMP",
        pa.timestamp("us", "+00:00"),
        "make_timestamp((16e8 + $n % 1e8)::BIGINT * 1000000)",
    ),
    "base64": Type("BLOB", pa.binary()),
}


@dataclass(frozen=True)
class Table:
    columns: dict[str, Type]
    """By field name, or by a path through one parent."""

    def flat_schema(self) -> pa.Schema:
        return pa.schema((name, type.arrow) for name, type in self.columns.items())

    def nested_schema(self) -> pa.Schema:
        return pa.schema(
            (name, pa.struct((member, type.arrow) for member, type in value.items()))
            if isinstance(value, dict)
            else (name, value.arrow)
            for name, value in self._nested().items()
        )

    def select_list(self) -> str:
        """Reads the columns of a relation that holds parents as structs."""
        return ", ".join(f'{name} AS "{name}"' for name in self.columns)

    def checksum_sql(self, relation: str, nested: bool = False) -> str:
        """The row count and a sum of the rows' hashes, which no order of rows changes."""
        values = ", ".join(
            f"{name}::{type.sql}" if nested else f'"{name}"::{type.sql}'
            for name, type in self.columns.items()
        )
        return f"SELECT count(*) || ' rows, sum ' || sum(hash({values})) FROM {relation}"

    def load_csv_sql(self, folder: Path, parallel: bool) -> str:
        types = ", ".join(f"'{name}': '{type.sql}'" for name, type in self.columns.items())
        options = f"columns = {{{types}}}, header = true, auto_detect = false, escape = '\"'"
        files = f"read_csv('{folder}/*.csv', {options}, parallel = {parallel})"
        return f"CREATE TABLE result AS FROM {files}"

    def load_json_sql(self, folder: Path) -> str:
        def sql(value: Type | dict[str, Type]) -> str:
            if isinstance(value, Type):
                return value.sql
            return f"STRUCT({', '.join(f'{name} {type.sql}' for name, type in value.items())})"

        types = ", ".join(f"'{name}': '{sql(value)}'" for name, value in self._nested().items())
        pages = f"read_json('{folder}/*.json', format = 'array', columns = {{{types}}})"
        return f"CREATE OR REPLACE TABLE result AS SELECT {self.select_list()} FROM {pages}"

    def source_sql(self, rows: int, shape: str) -> str:
        """Makes the table `source` of rows to write. Usually a fifth of its cells are null."""
        is_null = "$n % 20 > 0" if shape == "sparse" else "$n % 5 = 0"

        def cell(index: int, name: str, type: Type) -> str:
            nullable = "false" if type.sql == "BOOLEAN" else is_null
            sample = LONG_TEXT if shape == "text" and name == "Description__c" else type.sample
            value = f"if({nullable}, NULL, {sample})".replace("$n", f"n{index}")
            return f"'K' || i AS {KEY}" if name == KEY else f"{value}::{type.sql} AS {name}"

        indexes = range(len(self.columns))
        numbers = ", ".join(f"(hash(i * 1000 + {at}) >> 8)::BIGINT AS n{at}" for at in indexes)
        cells = ", ".join(cell(at, *column) for at, column in enumerate(self.columns.items()))
        rows_sql = f"SELECT i, {numbers} FROM range({rows}) AS rows(i)"
        return f"CREATE TABLE source AS SELECT {cells} FROM ({rows_sql})"

    def _nested(self) -> dict[str, Type | dict[str, Type]]:
        nested: dict[str, Type | dict[str, Type]] = {}
        for path, type in self.columns.items():
            name, _, member = path.partition(".")
            value = nested.setdefault(name, {} if member else type)
            if isinstance(value, dict):
                value[member] = type
        return nested
