"""Three objects whose values are those on which SOQL and SQL disagree."""

from dataclasses import dataclass
from random import Random
from typing import Any

from harness.emulator import Emulator

TEXTS = [
    *["abc", "ABC", "Abc", "abd", "ab", "b", "Z", "a b", "a  b", "10", "9", "null", "true"],
    *["é", "É", "e", "café", "CAFÉ", "cafe", "ß", "SS", "ss"],
    *["İ", "i", "I", "ı", "\u212a", "k", "ΟΔΟΣ", "οδος", "οδοσ"],
    *["50%", "50 %", "a_c", "a%c", "O'Neil", 'say "hi"', "a\\b", "a\\", "\\%", "two\nlines"],
    *["\u00a0abc", "日本", "😀"],
]
NUMBERS = [0, 1, -1, 2, 7, 100, -100, 999_999_999]
DECIMALS = [0, 1, -1, 0.1, 0.3, 1.005, 1.0049999, 1.0000004, 1.0000005, -2.5, 1200, 1199.9999996]
DOUBLES = [*DECIMALS, 0.30000000000000004, 1e-7, 4.25e7, 123456789012.5]
DATES = ["1700-01-02", "1969-12-31", "2023-12-31", "2024-01-01", "2024-02-29", "3999-12-31"]
DATETIMES = [
    *["1969-12-31T23:59:59Z", "2023-12-31T23:59:59Z", "2024-01-01T00:00:00Z"],
    *["2024-01-01T00:00:01Z", "2024-01-01T07:30:00Z", "2024-03-10T10:00:00Z"],
]
TIMES = ["00:00:00.000Z", "09:30:00.000Z", "09:30:00.250Z", "23:59:59.999Z"]
STAGES = ["Won", "Lost", "Open", "asleep"]


@dataclass(frozen=True)
class Column:
    name: str
    # One of text, id, boolean, int, double, decimal, date, datetime and time.
    kind: str
    values: list[Any]


@dataclass
class Table:
    name: str
    columns: list[Column]
    # The members of its parent structs.
    parents: list[Column]


KINDS = {"reference": "id", "long": "int", "currency": "decimal", "percent": "decimal"} | {
    name: name for name in ["boolean", "int", "double", "date", "datetime", "time"]
}


def field(name: str, type_: str, values: list[Any], **more: Any) -> dict[str, Any]:
    return {"name": name, "type": type_, "values": values, **more}


def define(
    emulator: Emulator, rng: Random, name: str, rows: int, fields: list[dict[str, Any]]
) -> Table:
    described = [{key: it[key] for key in it if key != "values"} for it in fields]
    emulator.define(name, described)
    fields = [*fields, field("Name", "string", TEXTS)]

    def cell(of: dict[str, Any], row: int) -> Any:
        if of.get("unique"):
            return of["values"][row] if row < len(of["values"]) else None
        # Even a required custom field is empty in the rows that are older than the requirement.
        is_always_set = of["type"] == "boolean" or of["name"] == "CurrencyIsoCode"
        return rng.choice(of["values"]) if is_always_set or rng.random() > 0.2 else None

    stored = [it for it in fields if "formula" not in it]
    records = [{it["name"]: cell(it, row) for it in stored} for row in range(rows)]
    columns = [Column(it["name"], KINDS.get(it["type"], "text"), it["values"]) for it in fields]
    return Table(name, [Column("Id", "id", emulator.insert(name, records)), *columns], [])


def lookup(name: str, parent: Table) -> dict[str, Any]:
    return field(name, "reference", parent.columns[0].values, referenceTo=[parent.name])


def members(relationship: str, parent: Table) -> list[Column]:
    inherited = [*parent.columns, *parent.parents]
    return [Column(f"{relationship}.{it.name}", it.kind, it.values) for it in inherited]


def build(emulator: Emulator, rng: Random) -> list[Table]:
    shop_fields = [
        field("Open__c", "boolean", [True, False]),
        field("Staff__c", "int", NUMBERS),
        field("Founded__c", "date", DATES),
        field("Visited__c", "datetime", DATETIMES),
        field("Rent__c", "currency", DECIMALS),
    ]
    shop = define(emulator, rng, "Shop__c", 14, shop_fields)
    item_fields = [
        lookup("Shop__c", shop),
        field("Code__c", "string", TEXTS, unique=True, caseSensitive=True),
        field("Notes__c", "textarea", TEXTS, length=32768),
        field("Stage__c", "picklist", STAGES, picklistValues=STAGES, restrictedPicklist=True),
        field("Kind__c", "picklist", ["Big", "big", "Small"], picklistValues=["Small", "Big"]),
        field("Tags__c", "multipicklist", ["a", "a;b", "b;a"], picklistValues=["a", "b"]),
        field("Sold__c", "boolean", [True, False]),
        field("Count__c", "int", NUMBERS),
        field("Rank__c", "int", NUMBERS, nillable=False),
        field("Secret__c", "string", TEXTS, encrypted=True),
        field("Label__c", "string", TEXTS, formula={"copy": "Shop__r.Name"}),
        field("Twice__c", "currency", DECIMALS, formula={"times": ["Price__c", 2]}),
        field("Serial__c", "long", [*NUMBERS, 2**53 + 1]),
        field("Ratio__c", "double", DOUBLES),
        field("Price__c", "currency", DECIMALS),
        field("Share__c", "percent", DECIMALS),
        field("Day__c", "date", DATES),
        field("Seen__c", "datetime", DATETIMES),
        field("Opens__c", "time", TIMES),
    ]
    item = define(emulator, rng, "Item__c", 70, item_fields)
    item.parents = members("Shop__r", shop)
    currencies = ["USD", "EUR", "JPY"]
    deal_fields = [
        lookup("Item__c", item),
        field("CurrencyIsoCode", "picklist", currencies, picklistValues=currencies, nillable=False),
        field("Amount__c", "currency", [*DECIMALS, 100, 150]),
        field("Units__c", "int", NUMBERS),
    ]
    deal = define(emulator, rng, "Deal__c", 40, deal_fields)
    deal.parents = members("Item__r", item)
    return [shop, item, deal]
