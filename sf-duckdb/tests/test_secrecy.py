"""No credential shows in an error, a plan, a diagnostic or a catalog view."""

from contextlib import closing

from harness.engines import Wheel

# Every secret that the emulator knows or issues contains it too.
MARKER = "S3CR3T"
VIEWS = [
    "FROM duckdb_databases()",
    "FROM duckdb_secrets()",
    "FROM duckdb_settings()",
    "PRAGMA database_list",
    "EXPLAIN FROM sf.Account",
    "EXPLAIN ANALYZE FROM sf.Account",
    "FROM salesforce_query_cost()",
    "FROM salesforce_query_explain()",
]
WORK = [
    "FROM sf.Account",
    "FROM ready.Account",
    "FROM salesforce_scan('sf', 'Account', transport := 'bulk')",
    "CALL salesforce_sync('sf', 'Account')",
    "INSERT INTO sf.Account (Name) VALUES ('New')",
]
DIAGNOSTICS = [
    "FROM salesforce_query_cost()",
    "FROM salesforce_last_quota()",
    "FROM salesforce_last_write('sf')",
    "FROM salesforce_write_results('sf')",
]
FAULTS = [
    "reset",
    "expire_session",
    "daily_limit",
    {"html": 500},
    {"truncate": 0.5},
    {"reply": {"status": 302, "headers": [["location", "/elsewhere"]]}},
]


def bad_logins(url):
    app = f"login_url '{url}', client_id 'app'"
    return [
        f"{app}, client_secret '{MARKER}', refresh_token '{MARKER}'",
        f"{app}, refresh_token '{MARKER}', transport 'soap'",
        f"{app}, refresh_tokn '{MARKER}'",
        f"{app}, refresh_token 'x', proxy_url 'not a url {MARKER}'",
        f"{app}, auth_source 'client_credentials', client_secret '{MARKER}'",
        f"{app}, username 'u', password '{MARKER}', security_token '{MARKER}'",
        f"{app}, username 'u', private_key '{MARKER}'",
        f"sfdx_auth_url 'force://app:{MARKER}:{MARKER}@{url}'",
        f"sfdx_auth_url 'force://{MARKER}'",
        f"access_token '{MARKER}', instance_url 'ftp://user:{MARKER}@127.0.0.1'",
    ]


def test_a_failed_attach_shows_no_credential(emulator, capfd):
    with closing(Wheel()) as db:
        statements = [f"ATTACH 'force://app::{MARKER}@{emulator.url}' AS sf (TYPE salesforce)"]
        for options in bad_logins(emulator.url):
            statements.append(f"ATTACH 'salesforce://x' AS sf (TYPE salesforce, {options})")
            statements.append(
                f"CREATE OR REPLACE SECRET bad (TYPE salesforce, {options});"
                "ATTACH 'salesforce://bad' AS sf (TYPE salesforce)"
            )
        for statement in statements:
            error = db.run(statement).error
            assert error and MARKER not in error
    assert MARKER not in str(capfd.readouterr())


def test_an_attached_org_shows_no_credential(emulator, capfd):
    token = emulator.get("access_token")
    assert MARKER in token
    ready = f"access_token '{token}', instance_url '{emulator.url}'"
    with closing(Wheel()) as db:
        setup = [
            emulator.attach(options="allow_writes true"),
            f"CREATE SECRET ready (TYPE salesforce, {ready})",
            "ATTACH 'salesforce://ready' AS ready (TYPE salesforce)",
            "SET sf_retry_max = 1",
        ]
        outcomes = [db.run(statement) for statement in setup + VIEWS]
        assert [outcome.error for outcome in outcomes if outcome.error] == []
        for fault in FAULTS:
            emulator.post("inject", {"fault": fault, "times": 1000})
            for statement in WORK:
                outcomes.append(db.run(statement))
                assert outcomes[-1].error, (fault, statement)
            emulator.post("clear_faults")
            outcomes += [db.run(statement) for statement in DIAGNOSTICS]
    assert MARKER not in str(outcomes) + str(capfd.readouterr())
