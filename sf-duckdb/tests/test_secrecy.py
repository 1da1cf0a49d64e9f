"""No credential shows in an error, a plan, a log or a catalog view."""

from contextlib import closing

from harness.engines import Wheel

MARKER = "s3cr3tMARKER"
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
        for statement in statements:
            error = db.run(statement).error
            assert error and MARKER not in error
    assert MARKER not in str(capfd.readouterr())


def test_an_attached_org_shows_no_credential(emulator, capfd):
    token = emulator.get("access_token")
    secrets = [token, emulator.credentials["client_secret"], emulator.credentials["refresh_token"]]
    ready = f"access_token '{token}', instance_url '{emulator.url}'"
    with closing(Wheel()) as db:
        setup = [
            emulator.attach(),
            f"CREATE SECRET ready (TYPE salesforce, {ready})",
            "ATTACH 'salesforce://ready' AS ready (TYPE salesforce)",
            "SET sf_retry_max = 1",
        ]
        outcomes = [db.run(statement) for statement in setup + VIEWS]
        assert [outcome.error for outcome in outcomes if outcome.error] == []
        for fault in FAULTS:
            emulator.post("inject", {"fault": fault, "times": 1000})
            for catalog in ["sf", "ready"]:
                outcomes.append(db.run(f"FROM {catalog}.Account"))
                assert outcomes[-1].error
            emulator.post("clear_faults")
    shown = str(outcomes) + str(capfd.readouterr())
    assert [secret for secret in secrets if secret in shown] == []
