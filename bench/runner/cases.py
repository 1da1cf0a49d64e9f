"""What is measured, and who takes part."""

from dataclasses import dataclass, replace

from .features import FEATURES


@dataclass(frozen=True)
class Contender:
    label: str
    program: str
    into: str
    """What it ends with: Arrow, DuckDB, Salesforce or nothing."""
    ours: bool = False
    syncs: bool = False
    fetches_ids: bool = False
    """Whether it goes on to ask for the Id of each row that it wrote, as no peer does."""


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
    *(replace(each, label=f"{each.label}, with Ids", fetches_ids=True) for each in WRITERS[:2]),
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
    """bulk, rest, files, write or a feature."""
    rows: int
    contenders: tuple[Contender, ...] = READERS
    shape: str = "mixed"
    """The object that the emulator serves."""
    wan: bool = False
    gzip: bool = False
    limit: int | None = None
    keyed: bool = True
    """Whether a write is an upsert, and not an insert."""
    repeats: int = 1
    """How often a REST read is made on one connection."""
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
    Case("upsert", "write", 1_000_000, BULK_WRITERS, title="Upsert, {rows:,} rows, no delay"),
    Case(
        "wan-upsert",
        "write",
        2_000,
        WRITERS,
        wan=True,
        title="Upsert, {rows:,} rows, wan (modelled)",
    ),
    Case("insert", "write", 1_000_000, WRITERS, keyed=False),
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
    *(
        Case(f"shape-{shape}-upsert", "write", rows, WRITERS, shape=shape)
        for shape, rows in SHAPES.items()
        if shape != "parent"
    ),
    Case("small-first", "rest", 10),
    Case("small-crowded", "rest", 10, shape="crowded"),
    Case("small-repeated", "rest", 10, repeats=100),
    Case("small-upsert", "write", 10, WRITERS),
    Case("wan-small-upsert", "write", 10, WRITERS, wan=True),
    *(
        Case(f"feature-{name}", name, feature.rows, STREAMERS, shape=feature.shape)
        for name, feature in FEATURES.items()
    ),
)
