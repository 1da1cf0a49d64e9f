"""Pushdown never changes an answer.

DIFFERENTIAL_QUERIES sets how many queries are compared, and DIFFERENTIAL_SEED which.
"""

import json
import os
import subprocess
from pathlib import Path
from random import Random

import pytest
from differential import org
from differential.compare import Unanswerable, copy, difference
from differential.queries import Generator, quoted

QUERIES = int(os.environ.get("DIFFERENTIAL_QUERIES", "3000"))
SEED = os.environ.get("DIFFERENTIAL_SEED", "0")

# Each behaviour of Salesforce that is not known for certain, and that bears on a query's answer.
UNCERTAIN = [
    "absent_parent_is_null",
    "csv_absent_boolean_is_false",
    "csv_header_when_empty",
    "csv_quotes_nulls",
    "empty_sum_is_null",
    "empty_text_is_null",
    "fold_non_ascii",
    "group_keys_keep_path",
    "groups_merge_case",
    "id_extremes_follow_order",
    "ignore_accents",
    "ints_as_doubles",
    "less_than_keeps_nulls",
    "negations_keep_nulls",
    "null_in_list_matches",
    "nulls_first_when_descending",
    "shuffle_rows",
    "strict_number_literals",
    "trim_literals",
]
ZONES = ["UTC", "America/Los_Angeles", "Asia/Kolkata"]
MODES = [(flips, how) for flips in ["none", "all", "some"] for how in ["auto", "rest", "bulk"]]
ZONED = "sf_datetime_type = 'timestamptz'"
SETTINGS = ["threads = 1", ZONED, "threads = 4", "sf_decimal_scale = 0"]
# Each round has data of its own.
PER_ROUND = 200
ROUNDS = [
    (number, *MODES[number % len(MODES)], SETTINGS[number % len(SETTINGS)])
    for number in range(-(-QUERIES // PER_ROUND))
]


def refused_by_salesforces_parser(queries):
    script = Path(__file__).parent / "soql-parser" / "check.js"
    given = json.dumps(sorted(queries))
    return json.loads(subprocess.check_output(["node", script], input=given, text=True))


@pytest.mark.parametrize(("round_", "flips", "transport", "setting"), ROUNDS)
def test_the_org_answers_as_its_copy_does(db, emulator, round_, flips, transport, setting):
    rng = Random(f"{SEED} {round_}")
    tables = org.build(emulator, rng)
    db.execute(f"SET {setting}")
    copy(db, tables)
    db.execute(f"SET sf_force_transport = '{transport}'; SET sf_bulk_poll_interval_ms = 1")
    emulator.post("switches", {"daily_query_jobs": 10**9, "daily_api_limit": 10**9})
    usual, generator = emulator.get("switches"), Generator(rng, tables, setting == ZONED)

    differences, unanswerable = [], 0
    for number in range(PER_ROUND):
        if number % 20 == 0:
            chance = {"none": 0, "all": 1, "some": 0.5}[flips]
            switches = {name: usual[name] != (rng.random() < chance) for name in UNCERTAIN}
            if flips == "some":
                # Small pages and refusals bring out paging and the fallbacks.
                switches["page_size"] = rng.choice([2000, 2000, 25])
                switches["max_conditions"] = rng.choice([None, None, 3])
            emulator.post("switches", switches)
            db.execute(f"SET TimeZone = '{rng.choice(ZONES)}'")
        while True:
            try:
                found = difference(db, generator.query())
                break
            except Unanswerable:
                unanswerable += 1
                assert unanswerable <= PER_ROUND / 5
        if found:
            flipped = {name: value for name, value in switches.items() if value != usual[name]}
            differences.append(f"{found}\n  under {flipped if flips == 'some' else flips}")

    if differences:
        pytest.fail(f"{len(differences)} differ:\n" + "\n".join(differences[:8]), pytrace=False)
    sent = set(emulator.soql())
    assert sum(" WHERE " in soql for soql in sent) >= PER_ROUND / 5
    assert refused_by_salesforces_parser(sent) == []


class Inequalities(Generator):
    def condition(self, table, alias, depth):
        return f"{alias}.Name <> {quoted(self.rng.choice(org.TEXTS))}"


def test_pushing_text_inequality_as_exact_trips_the_comparison(db, emulator):
    rng = Random(0)
    tables = org.build(emulator, rng)
    copy(db, tables)
    generator, items = Inequalities(rng, tables), tables[1]
    queries = [shape(items) for shape in [generator.rows, generator.totals] * 20]

    def trips():
        emulator.clear_log()
        differences = [difference(db, query) for query in queries]
        was_sent = any("Name != '" in soql for soql in emulator.soql())
        return was_sent, any("lacks" in found for found in differences if found)

    assert trips() == (False, False)

    # Told that Name heeds case, the planner takes `<>` for exact. The org goes on ignoring case.
    name = {"name": "Name", "type": "string"}
    heeds_case = name | {"unique": True, "caseSensitive": True}
    emulator.post("retype_field", {"object": items.name, "field": heeds_case})
    db.execute(f"CALL salesforce_refresh_metadata('sf'); DESCRIBE sf.{items.name}")
    emulator.post("retype_field", {"object": items.name, "field": name})
    assert trips() == (True, True)


def test_salesforces_parser_refuses_what_is_only_sql():
    wrong = ["SELECT Id FROM A WHERE Name = 'O''Neil'", "SELECT Id FROM A WHERE Id IN ()"]
    assert len(refused_by_salesforces_parser([*wrong, "SELECT Id FROM A"])) == len(wrong)
