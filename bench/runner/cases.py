"""What is measured, and who takes part."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Contender:
    label: str
    program: str
    into: str
    """What it ends with: Arrow, DuckDB, Salesforce or nothing."""
    ours: bool = False
    syncs: bool = False
    return_ids: bool = True
    """No peer downloads the Id of each row that it wrote."""


LIBRARY = Contender("salesforce-arrow", "library", "Arrow", ours=True)
EXTENSION = Contender("our extension", "extension", "DuckDB", ours=True)
PYARROW = Contender("simple-salesforce + pyarrow", "simple", "Arrow")
READ_CSV = Contender("simple-salesforce + DuckDB", "simple", "DuckDB")
FORCE = Contender("force + arrow-rs", "force", "Arrow")
JSFORCE = Contender("jsforce + DuckDB", "jsforce", "DuckDB")

READERS = (LIBRARY, EXTENSION, FORCE, PYARROW, READ_CSV, JSFORCE)
DOWNLOADERS = (LIBRARY, EXTENSION, FORCE, PYARROW, JSFORCE)
WRITERS = tuple(
    replace(contender, into="Salesforce")
    for contender in (LIBRARY, EXTENSION, FORCE, READ_CSV, JSFORCE)
)
BULK_WRITERS = (
    *(replace(each, label=f"{each.label}, no Ids", return_ids=False) for each in WRITERS[:2]),
    *WRITERS,
)
STREAMERS = (replace(LIBRARY, into="nothing"), replace(EXTENSION, into="nothing"))
SYNCERS = (
    replace(EXTENSION, label="salesforce_sync", syncs=True),
    replace(EXTENSION, label="our CREATE TABLE AS", ours=False),
)


@dataclass(frozen=True)
class Case:
    name: str
    task: str
    """bulk, rest, files or upsert."""
    rows: int
    contenders: tuple[Contender, ...] = READERS
    shape: str = "mixed"
    """The object that the emulator serves."""
    wan: bool = False
    gzip: bool = False
    limit: int | None = None
    cached: bool = True
    """Whether the emulator keeps its pages, which a first, untimed run renders."""

    title: str = ""
    """Its label in the chart, if it has a place there."""

    def scaled(self, scale: float) -> "Case":
        return replace(self, rows=max(10, round(self.rows * scale)))


# Each shape with as many rows as make about 100 MB of CSV.
SHAPES = {"narrow": 1_500_000, "wide": 10_000, "sparse": 300_000, "text": 50_000, "parent": 500_000}

CASES = (
    Case("bulk", "bulk", 2_000_000, title="Bulk, {rows:,} rows, no delay"),
    Case("bulk-gzip", "bulk", 500_000, gzip=True),
    Case("rest", "rest", 40_000, title="REST, {rows:,} rows, no delay"),
    Case(
        "wan-rest", "rest", 40_000, wan=True, gzip=True, title="REST, {rows:,} rows, wan (modelled)"
    ),
    Case(
        "wan-bulk",
        "bulk",
        1_000_000,
        wan=True,
        gzip=True,
        title="Bulk, {rows:,} rows, wan (modelled)",
    ),
    Case(
        "wan-files",
        "files",
        500,
        DOWNLOADERS,
        shape="files",
        wan=True,
        title="{rows:,} files, wan (modelled)",
    ),
    Case("upsert", "upsert", 1_000_000, BULK_WRITERS, title="Upsert, {rows:,} rows, no delay"),
    Case(
        "wan-upsert",
        "upsert",
        2_000,
        WRITERS,
        wan=True,
        title="Upsert, {rows:,} rows, wan (modelled)",
    ),
    Case("sync", "bulk", 2_000_000, SYNCERS),
    Case("wan-attach", "rest", 100_000, (EXTENSION,), wan=True, gzip=True, limit=10),
    *(
        Case(f"memory-{label}", "bulk", rows, STREAMERS, cached=False)
        for label, rows in (("200k", 200_000), ("2m", 2_000_000), ("20m", 20_000_000))
    ),
    *(Case(f"shape-{shape}-bulk", "bulk", rows, shape=shape) for shape, rows in SHAPES.items()),
    *(
        Case(f"shape-{shape}-rest", "rest", rows // 5, shape=shape)
        for shape, rows in SHAPES.items()
    ),
    Case("shape-tiny-rest", "rest", 10),
    Case("shape-crowded-rest", "rest", 10, shape="crowded"),
)
