"""A seeded generator of SQL."""

import re
from dataclasses import dataclass
from random import Random

from differential.org import TEXTS, Column, Table

OPERATORS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
ODD_TEXTS = ["", " ", " abc", "abc ", "%", "_", "\\", "nothing"]
ODD_LITERALS = {
    "int": ["1.5", "-0.5", "1e2", "3000000000", "99999999999999999999", "2.0", "1e-300"],
    "double": ["1e300", "'nan'::DOUBLE", "'inf'::DOUBLE", "-0.0", "1.00000045"],
    "decimal": ["1.00000045", "1.000001", "1e-1", "3e-1", "1.005e0", "1e30", "1200.0000001"],
    "date": [
        *["DATE '1600-01-01'", "DATE '9999-12-31'", "DATE 'infinity'", "current_date"],
        *["TIMESTAMP '2024-01-01 00:00:00.5'", "TIMESTAMP '2024-01-01'", "now()"],
        *["TIMESTAMPTZ '2024-01-01 00:00:00+00'", "TIMESTAMPTZ '2024-01-01 00:00:00'"],
    ],
    "datetime": [
        *["TIMESTAMP '2024-01-01 00:00:00.5'", "TIMESTAMP '2023-12-31 23:59:59.999999'"],
        *["DATE '2024-01-01'", "TIMESTAMP '1500-01-01'", "TIMESTAMP '-infinity'", "current_date"],
        "«TIMESTAMPTZ '2024-01-01 02:00:00+02'¦TIMESTAMP '2024-01-01 00:00:00'»",
        "«TIMESTAMPTZ '2024-03-10 02:00:00.5-08'¦TIMESTAMP '2024-03-10 10:00:00.5'»",
    ],
    "time": ["TIME '09:30:00.2505'", "TIME '24:00:00'", "TIME '09:30:00.1'"],
}


@dataclass(frozen=True)
class Query:
    """SQL in which «a¦b» is `a` for the org and `b` for the copy."""

    text: str
    # Whether the order of the rows is defined.
    ordered: bool = False
    # A limit that may keep any of the rows.
    limit: str = ""

    def remote(self) -> str:
        return re.sub("«(.*?)¦.*?»", r"\1", self.text)

    def local(self) -> str:
        return re.sub("«.*?¦(.*?)»", r"\1", self.text)


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def source(table: Table, alias: str) -> str:
    return f"«sf¦memory».{table.name} {alias}"


class Generator:
    def __init__(self, rng: Random, tables: list[Table], zoned: bool = False) -> None:
        """`zoned` says that datetime columns are TIMESTAMPTZ."""
        self.rng, self.tables, self.zoned = rng, tables, zoned

    def query(self) -> Query:
        shapes = [self.rows, self.limited, self.top, self.totals, self.joined, self.keyed]
        shapes += [self.bounded, self.nested, self.sliced]
        shape = self.rng.choices(shapes, [4, 1, 3, 5, 2, 1, 1, 3, 0.1])[0]
        return shape(self.rng.choices(self.tables, [1, 4, 2])[0])

    def rows(self, table: Table) -> Query:
        return Query(f"SELECT t.Id, {self.selection(table)} FROM {self.filtered(table, 1.0)}")

    def limited(self, table: Table) -> Query:
        return Query(self.rows(table).text, limit=self.limit())

    def top(self, table: Table) -> Query:
        keys = [f"t.{self.column(table).name}" for _ in range(self.rng.randint(1, 2))]
        # Rows that tie may come in any order, so they must either be equal or not tie.
        keys += ["t.Id"] * self.rng.randint(0, 1)
        order = ", ".join(
            f"{key} {self.rng.choice(['ASC', 'DESC'])} NULLS {self.rng.choice(['FIRST', 'LAST'])}"
            for key in keys
        )
        rows = f"SELECT {', '.join(keys)} FROM {self.filtered(table, 0.6)}"
        return Query(f"{rows} ORDER BY {order} {self.limit()}", ordered=True)

    def totals(self, table: Table) -> Query:
        keys = [f"t.{self.column(table).name}" for _ in range(self.rng.choice([0, 0, 1, 1, 2]))]
        rows = self.filtered(table, 0.7)
        if keys and self.rng.random() < 0.15:
            return Query(f"SELECT DISTINCT {', '.join(keys)} FROM {rows}")
        totals = [self.aggregate(table) for _ in range(self.rng.choice([1, 1, 2, 3]))]
        grouping = self.rng.choice(["ALL"] * 8 + [f"ROLLUP ({', '.join(keys)})"] * bool(keys))
        return Query(f"SELECT {', '.join(keys + totals)} FROM {rows} GROUP BY {grouping}")

    def joined(self, table: Table) -> Query:
        other = self.rng.choice(self.tables)
        own = self.column(table)
        if self.rng.random() < 0.6:
            own = self.rng.choice([it for it in table.columns if it.kind == "id"])
        pairs = [it for it in other.columns if it.kind == own.kind and it.values == own.values]
        if not pairs:
            return self.joined(self.rng.choice(self.tables))
        key, narrow = f"o.{self.rng.choice(pairs).name}", self.condition(other, "o", 1)
        others = source(other, "o")
        if self.rng.random() < 0.5:
            others, narrow = Query(others).local(), Query(narrow).local()
        subquery, tested = f"FROM {others} WHERE {narrow}", f"t.{own.name}"
        join = self.rng.choice(["", "", "LEFT", "RIGHT", "FULL"])
        forms = [
            f"{join} JOIN (SELECT * {subquery}) o ON {tested} = {key}",
            f"JOIN {others} ON {tested} IS NOT DISTINCT FROM {key} WHERE {narrow}",
            f"WHERE {tested} {self.negation()}IN (SELECT {key} {subquery})",
            f"WHERE {self.negation()}EXISTS (SELECT 1 {subquery} AND {tested} = {key})",
        ]
        selected = self.rng.choice([f"t.Id, {self.selection(table)}", "count(*)"])
        form = self.rng.choices(forms, [4, 1, 2, 2])[0]
        return Query(f"SELECT {selected} FROM {source(table, 't')} {form}")

    def keyed(self, table: Table) -> Query:
        """A join with values that are data, which are neither widened nor checked as Ids."""
        column = self.rng.choice([it for it in table.columns if it.kind in ("id", "text")])
        values = self.rng.choices(column.values, k=self.rng.randint(1, 8))
        values = [self.rng.choice([it, it, it[:15], it.upper(), "?", ""]) for it in values]
        keys = ", ".join(f"({quoted(value)})" for value in values)
        rows = f"{source(table, 't')} JOIN (VALUES {keys}, (NULL)) v(k) ON t.{column.name} = v.k"
        return Query(f"SELECT t.Id, v.k FROM {rows}")

    def bounded(self, table: Table) -> Query:
        """A comparison with values that are known only once the query runs."""
        column, operator = self.column(table), self.rng.choice(OPERATORS[1:7])
        tested, key = f"t.{column.name} {operator}", f"o.{column.name}"
        others = f"FROM {source(table, 'o')} WHERE {self.condition(table, 'o', 1)}"
        others = self.rng.choice([others, Query(others).local()])
        join = self.rng.choice(["", "LEFT", "RIGHT", "SEMI", "ANTI"])
        forms = [
            f"WHERE {tested} (SELECT {self.rng.choice(['min', 'max'])}({key}) {others})",
            f"WHERE {tested} {self.rng.choice(['ANY', 'ALL'])} (SELECT {key} {others})",
            f"{join} JOIN (SELECT {key} AS k {others}) ON {tested} k",
        ]
        return Query(f"SELECT t.Id FROM {source(table, 't')} {self.rng.choice(forms)}")

    def nested(self, table: Table) -> Query:
        """A scan under the operators that DuckDB rewrites, and that a pushed step may not pass."""
        a, b = (f"t.{self.column(table).name}" for _ in range(2))
        rows, more = self.filtered(table, 0.6), self.filtered(table, 0.6)
        test, total = self.condition(table, "t", 1), self.aggregate(table)
        combined = self.rng.choice(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
        kept = self.rng.choice(["", "MATERIALIZED", "NOT MATERIALIZED"])
        first = f"ORDER BY {a}, t.Id {self.limit()}"
        forms = [
            f"SELECT t.Id FROM (FROM {rows} {first}) t WHERE {test}",
            f"SELECT {total} FROM (FROM {rows} {first}) t",
            f"SELECT count(*) FROM (SELECT {a} FROM {rows} {self.limit()})",
            f"SELECT {a}, {total} FROM {rows} GROUP BY 1 ORDER BY 2 DESC, 1 {self.limit()}",
            f"SELECT {a}, {total} FROM {rows} GROUP BY 1 HAVING count(*) > 2",
            f"SELECT DISTINCT {a} FROM {rows} ORDER BY 1 {self.limit()}",
            f"SELECT DISTINCT ON ({a}) t.Id FROM {rows} ORDER BY {a}, {b}, t.Id",
            f"SELECT t.Id, count(*) OVER (PARTITION BY {b}) FROM {rows} {first}",
            f"SELECT t.Id FROM {rows} QUALIFY row_number() OVER (PARTITION BY {a} ORDER BY Id) = 1",
            f"SELECT {a} FROM {rows} {combined} SELECT {a} FROM {more}",
            (
                f"WITH c AS {kept} (FROM {rows}) "
                f"SELECT (SELECT {total} FROM c t), (SELECT count(*) FROM c t WHERE {test})"
            ),
            f"WITH c AS {kept} (SELECT {total} AS n FROM {rows}) FROM c, c again",
            (
                f"SELECT k, n FROM (SELECT {a} AS k, {total} AS n FROM {rows} GROUP BY 1) "
                f"WHERE k IN (SELECT {a} FROM {more})"
            ),
        ]
        return Query(self.rng.choice(forms))

    def sliced(self, table: Table) -> Query:
        """A list too long for one query, in which spellings of one text fall in two slices."""
        column = self.rng.choice([it for it in table.columns if it.values is TEXTS])
        filler = [f"{letter}{number:0200}" for letter in "Bb" for number in range(150)]
        listed = ", ".join(map(quoted, self.rng.sample(TEXTS, 20) + filler))
        selected = self.rng.choice(["t.Id", "count(*)", self.aggregate(table)])
        rows = f"{source(table, 't')} WHERE t.{column.name} IN ({listed})"
        return Query(f"SELECT {selected} FROM {rows}")

    def column(self, table: Table) -> Column:
        is_parent = table.parents and self.rng.random() < 0.25
        return self.rng.choice(table.parents if is_parent else table.columns)

    def selection(self, table: Table) -> str:
        names = [self.column(table).name for _ in range(self.rng.randint(1, 3))]
        if self.rng.random() < 0.1:
            names = [name.rpartition(".")[0] or name for name in names]
        return ", ".join(f"t.{name}" for name in names)

    def filtered(self, table: Table, chance: float) -> str:
        where = f" WHERE {self.condition(table, 't', 2)}" if self.rng.random() < chance else ""
        return source(table, "t") + where

    def limit(self) -> str:
        return f"LIMIT {self.rng.choice([1, 3, 10, 100])}" + self.rng.choice(["", "", " OFFSET 2"])

    def negation(self) -> str:
        return self.rng.choice(["", "", "NOT "])

    def aggregate(self, table: Table) -> str:
        column = self.column(table)
        forms = ["count(*)", "count(*)", "count({})", "count(DISTINCT {})", "min({})", "max({})"]
        forms += ["sum({})", "sum({})"] * (column.kind in ("int", "decimal"))
        forms += ["round(avg({}), 3)"] * (column.kind == "int")
        call = self.rng.choice(forms).format(f"t.{column.name}")
        is_filtered = self.rng.random() < 0.05 and not call.startswith("round")
        return call + (f" FILTER ({self.test(table, 't')})" if is_filtered else "")

    def condition(self, table: Table, alias: str, depth: int) -> str:
        if depth == 0 or self.rng.random() < 0.55:
            return f"{self.rng.choice([''] * 5 + ['NOT '])}({self.test(table, alias)})"
        parts = [self.condition(table, alias, depth - 1) for _ in range(self.rng.choice([2, 2, 3]))]
        return f"{self.negation()}({self.rng.choice([' AND ', ' OR ']).join(parts)})"

    def test(self, table: Table, alias: str) -> str:
        column = self.column(table)
        name, operator = f"{alias}.{column.name}", self.rng.choice(OPERATORS)
        values = [self.literal(column) for _ in range(self.rng.choice([2, 3, 8]))]
        parent = name.rpartition(".")[0] if "." in column.name else name
        tests = [
            *[f"{name} {operator} {values[0]}"] * 4,
            f"{values[0]} {operator} {name}",
            f"{self.rng.choice([name, name, parent])} IS {self.negation()}NULL",
            f"{name} {self.negation()}BETWEEN {values[0]} AND {values[-1]}",
            *[f"{name} {self.negation()}IN ({', '.join(values)})"] * 2,
        ]
        return self.rng.choice(tests + self.tests_of_kind(column, name, operator))

    def tests_of_kind(self, column: Column, name: str, operator: str) -> list[str]:
        if column.kind == "boolean":
            return [name, f"NOT {name}", f"{name} IS {self.negation()}TRUE", f"{name} IS FALSE"]
        if column.kind in ("date", "datetime"):
            return [
                f"year({name}) {operator} {self.rng.choice([1969, 2023, 2024, 0, 123456])}",
                f"year({name}) {self.negation()}IN (2023, 3999)",
                f"{name}::DATE {operator} DATE '2024-01-01'",
                f"{name}::DATE {operator} TIMESTAMPTZ '2024-01-01 00:00:00+00'",
                f"date_trunc('month', {name}) {operator} DATE '2024-01-01'",
            ]
        if column.kind in ("int", "decimal", "double"):
            type_ = self.rng.choice(["TINYINT", "UBIGINT", "HUGEINT", "DOUBLE", "DECIMAL(38, 2)"])
            cast = f"TRY_CAST({name} AS {type_})"
            return [
                *[f"{cast} {operator} 1", f"{cast} IS {self.negation()}NULL"],
                *[f"{name} + 1 {operator} 2", f"coalesce({name}, 0) = 0"],
            ]
        if column.kind != "text":
            return []
        text = self.rng.choice(column.values + ODD_TEXTS[:3])
        part = text[: self.rng.randint(1, 3)]
        pattern = self.rng.choice([f"{part}%", f"%{part}", f"%{part}%", f"_{text[1:]}", text])
        like = self.negation() + self.rng.choice(["LIKE", "ILIKE"])
        function = self.rng.choice(["starts_with", "ends_with", "contains"])
        return [
            *[f"{name} {like} {quoted(pattern)}"] * 3,
            f"{name} {like} {quoted(escaped(text) + '%')} ESCAPE '!'",
            f"{function}({name}, {quoted(part)})",
            f"lower({name}) {operator} {quoted(self.rng.choice([text, text.lower()]))}",
            f"{name} COLLATE NOCASE {operator} {quoted(text)}",
            f"length({name}) {operator} 3",
        ]

    def literal(self, column: Column) -> str:
        roll, value = self.rng.random(), self.rng.choice(column.values)
        if roll < 0.03:
            return "NULL"
        if roll < 0.3 and column.kind in ODD_LITERALS:
            odd = self.rng.choice(ODD_LITERALS[column.kind])
            return Query(odd).remote() if self.zoned else odd
        match column.kind:
            case "id" if roll < 0.3:
                return f"«'{value[:15]}'¦'{value}'»"
            case "id" if roll < 0.35:
                return quoted(value[:15] + "999")
            case "text" if roll < 0.3:
                return quoted(self.rng.choice([*ODD_TEXTS, value.upper(), value.lower()]))
            case "id" | "text":
                return quoted(value)
            case "date" | "datetime" | "time":
                return f"{column.kind} '{value.rstrip('Z')}'"
            case _:
                return str(value)


def escaped(text: str) -> str:
    return re.sub("([%_!])", r"!\1", text)
