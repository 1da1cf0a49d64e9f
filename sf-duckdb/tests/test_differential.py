"""Pushdown never changes an answer.

DIFFERENTIAL_QUERIES sets how many queries are generated in all, and DIFFERENTIAL_SEED which.
"""

import json
import os
import subprocess
from pathlib import Path
from random import Random

import pytest
from differential import org
from differential.compare import Unanswerable, copy, difference
from differential.queries import Generator, Query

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
ROUNDS = [(flips, how) for flips in ["none", "all", "some"] for how in ["auto", "rest", "bulk"]]


def refused_by_salesforces_parser(queries):
    script = Path(__file__).parent / "soql-parser" / "check.js"
    given = json.dumps(sorted(queries))
    return json.loads(subprocess.check_output(["node", script], input=given, text=True))


@pytest.mark.parametrize(("flips", "transport"), ROUNDS)
def test_the_org_answers_as_its_copy_does(db, emulator, flips, transport):
    rng = Random(f"{SEED} {flips} {transport}")
    tables = org.build(emulator, rng)
    copy(db, tables)
    db.execute(f"SET sf_force_transport = '{transport}'; SET sf_bulk_poll_interval_ms = 1")
    emulator.post("switches", {"daily_query_jobs": 10**9, "daily_api_limit": 10**9})
    usual, generator = emulator.get("switches"), Generator(rng, tables)

    count, differences, unanswerable, sent = QUERIES // len(ROUNDS), [], 0, set()
    for number in range(count):
        if number % 20 == 0:
            sent |= set(emulator.soql())
            emulator.clear_log()
            chance = {"none": 0, "all": 1, "some": 0.5}[flips]
            switches = {name: usual[name] != (rng.random() < chance) for name in UNCERTAIN}
            if flips == "some":
                # Small pages and refusals bring out paging and the fallbacks.
                switches["page_size"] = rng.choice([2000, 2000, 25])
                switches["max_conditions"] = rng.choice([None, None, 3])
            emulator.post("switches", switches)
            db.execute(f"SET TimeZone = '{rng.choice(ZONES)}'")
        try:
            found = difference(db, generator.query())
        except Unanswerable:
            unanswerable += 1
            continue
        if found:
            flipped = {name: value for name, value in switches.items() if value != usual[name]}
            differences.append(f"{found}\n  under {flipped if flips == 'some' else flips}")

    if differences:
        pytest.fail(f"{len(differences)} differ:\n" + "\n".join(differences[:8]), pytrace=False)
    assert unanswerable <= count / 10
    sent |= set(emulator.soql())
    assert sum(" WHERE " in soql for soql in sent) >= count / 5
    assert refused_by_salesforces_parser(sent) == []


def test_text_inequality_sent_as_it_stands_is_caught(db, emulator):
    copy(db, org.build(emulator, Random(0)))
    unchecked = "salesforce_scan('sf', 'Item__c', filter := 'Name != ''abc'' AND Name != null')"
    local = "Item__c WHERE Name <> 'abc'"
    assert 'lacks ["(' in difference(db, Query(f"SELECT Id FROM «{unchecked}¦{local}»"))
    assert difference(db, Query(f"SELECT Id FROM «sf.¦»{local}")) is None


def test_salesforces_parser_refuses_what_is_only_sql():
    wrong = ["SELECT Id FROM A WHERE Name = 'O''Neil'", "SELECT Id FROM A WHERE Id IN ()"]
    assert len(refused_by_salesforces_parser([*wrong, "SELECT Id FROM A"])) == len(wrong)
