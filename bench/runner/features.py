"""The features that no peer has, in SQL. `ours/src/features.rs` does the same in Rust."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    rows: int
    query: str
    preparation: str = "SELECT 1"
    """Runs before the clock starts."""
    shape: str = "mixed"
    change: str | None = None
    """A command for the emulator, between the two."""


SYNC = "FROM salesforce_sync('sf', '{object}', target := 'copy')"
UPSERTED = f"SELECT unnest(range(rows_upserted)) {SYNC}"

FEATURES = {
    "filter": Feature(200_000, "FROM sf.{object} WHERE contains(Description__c, 'e')"),
    "top": Feature(200_000, "FROM sf.{object} ORDER BY Description__c DESC LIMIT 100"),
    "groups": Feature(500_000, "SELECT Field0__c, sum(Field1__c) FROM sf.{object} GROUP BY ALL"),
    "keys": Feature(
        100_000,
        "FROM sf.{object} SEMI JOIN wanted USING (Id)",
        "CREATE TABLE wanted AS"
        " SELECT Id FROM sf.{object} QUALIFY row_number() OVER (ORDER BY Id) % 20 = 1",
    ),
    "soql": Feature(
        100_000,
        "FROM salesforce_soql('sf', 'SELECT Id, Name, Field1__c, Field2__r.Name FROM {object}')",
    ),
    "report": Feature(
        200,
        "SET VARIABLE report = (SELECT min(Id) FROM salesforce_reports('sf'));"
        "FROM salesforce_report('sf', getvariable('report'), typed := true)",
    ),
    "deleted": Feature(
        20_000,
        "FROM salesforce_deleted_ids('sf', '{object}', since := (now() - INTERVAL 1 DAY)::TIMESTAMP)",
        shape="deleted",
    ),
    "objects": Feature(2_000, "SHOW TABLES FROM sf", shape="objects"),
    "sync": Feature(200_000, UPSERTED),
    "resync": Feature(200_000, UPSERTED, SYNC, change="change rows"),
}
