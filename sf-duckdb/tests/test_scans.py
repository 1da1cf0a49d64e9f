"""What a SQL file cannot say: threads, parameters, two orgs and very long queries."""

import multiprocessing
import os
import select
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import duckdb
import pytest
from harness.emulator import PATIENCE_SECONDS, Emulator, wait_until
from harness.engines import Cli, connect


def generate(emulator, rows):
    emulator.define("Big__c", [{"name": "Count__c", "type": "int"}])
    emulator.post("generate", {"object": "Big__c", "rows": rows})


def test_a_list_of_50000_ids_is_sliced(db, emulator):
    generate(emulator, 150_000)
    ids = [id_ for (id_,) in db.execute("SELECT Id FROM sf.Big__c").fetchall()[::3]]
    emulator.clear_log()
    listed = ", ".join(f"'{id_}'" for id_ in ids)
    rows = db.execute(f"SELECT Id, Name FROM sf.Big__c WHERE Id IN ({listed})").fetchall()
    assert sorted(id_ for id_, _ in rows) == sorted(ids)
    stats = emulator.get("stats")
    assert stats["rows_moved"] == len(ids) == 50_000
    assert 1 < stats["api_calls"] <= 30
    assert stats["peak_in_flight"] > 1


def test_parameters_are_pushed_at_each_execution(db, emulator):
    generate(emulator, 100)
    rows = db.execute("SELECT Id, CreatedDate FROM sf.Big__c ORDER BY 2 LIMIT 3").fetchall()
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    for id_, created in rows:
        instant = datetime.replace(created, tzinfo=UTC)
        tests = [("Id = ?", id_[:15]), ("Id IN ?", [id_[:15]]), ("CreatedDate = ?", instant)]
        for condition, parameter in tests:
            emulator.clear_log()
            found = db.execute(f"SELECT Id FROM sf.Big__c WHERE {condition}", [parameter])
            assert found.fetchall() == [(id_,)]
            assert emulator.get("stats")["rows_moved"] == 1


def test_two_orgs_are_kept_apart(db, emulator):
    with closing(Emulator()) as other:
        db.execute(other.attach("other"))
        generate(emulator, 3)
        other.define("Big__c", [{"name": "Only__c", "type": "int"}])
        other.insert("Big__c", [{"Only__c": 7}])
        both = "SELECT (SELECT count(Id) FROM sf.Big__c), (SELECT max(Only__c) FROM other.Big__c)"
        assert db.execute(both).fetchall() == [(3, 7)]


def test_concurrent_connections_share_one_describe_and_keep_their_diagnostics(db, emulator):
    generate(emulator, 5000)
    emulator.clear_log()

    def read(limit):
        with db.cursor() as connection:
            rows = connection.execute(f"FROM sf.Big__c LIMIT {limit}").fetchall()
            cost = connection.execute("SELECT rows_emitted FROM salesforce_query_cost()")
            return len(set(rows)), cost.fetchone()[0]

    limits = list(range(500, 4500, 500))
    with ThreadPoolExecutor(len(limits)) as pool:
        assert list(pool.map(read, limits)) == [(limit, limit) for limit in limits]
    assert emulator.get("stats")["routes"]["describe"] == 1


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize("transport", ["rest", "bulk"])
def test_every_row_arrives_once_on_any_number_of_threads(db, emulator, threads, transport):
    generate(emulator, 30_000)
    emulator.post("switches", {"bulk_chunk_rows": 7000})
    emulator.post("inject", {"fault": {"stall": 200}, "skip": 2, "times": 3})
    db.execute(f"SET threads = {threads}; SET sf_force_transport = '{transport}'")
    db.execute("CREATE TABLE copied AS FROM sf.Big__c")
    counts = db.execute("SELECT count(*), count(DISTINCT Id) FROM copied").fetchone()
    assert counts == (30_000, 30_000)


def test_the_progress_bar_moves_while_a_page_is_awaited(db, emulator):
    generate(emulator, 8000)
    emulator.post("inject", {"fault": {"stall": 600_000}, "on": "query_more", "skip": 1})
    db.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    db.execute("SET progress_bar_time = 0; SET sf_parallel_pages = false")
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(db.execute, "CREATE TABLE copied AS FROM sf.Big__c")
        try:
            wait_until(lambda: 25 < db.query_progress() < 100, "half of the rows show as progress")
        finally:
            db.interrupt()
        with pytest.raises(duckdb.InterruptException):
            query.result()


def test_a_data_frame_is_found_after_use(db):
    db.execute("USE sf")
    frame = db.sql("SELECT 42")  # noqa: F841
    assert db.execute("FROM frame").fetchall() == [(42,)]


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_a_certificate_is_trusted_only_through_a_variable(tmp_path, variable):
    certificate = tmp_path / "emulator.pem"
    with closing(Emulator(certificate)) as secure:
        with closing(Cli()) as cli:
            assert "SSL_CERT_FILE" in cli.run(secure.attach()).error
        os.environ[variable] = str(certificate if variable.endswith("FILE") else tmp_path)
        with closing(Cli()) as cli:
            assert cli.run(secure.attach()).error is None
            assert cli.run("SELECT count(*) > 0 FROM sf.Account").rows == ["true"]


def test_an_empty_trust_store_trusts_no_server_and_leaves_plain_http_alone(emulator, tmp_path):
    (empty := tmp_path / "empty.pem").touch()
    os.environ["SSL_CERT_FILE"] = str(empty)
    os.environ.pop("SSL_CERT_DIR", None)
    with closing(Emulator(tmp_path / "emulator.pem")) as secure, closing(Cli()) as cli:
        error = cli.run(secure.attach()).error
        assert "No CA certificates" in error and "SSL_CERT_FILE" in error
        assert cli.run(emulator.attach()).error is None


def test_proxy_url_carries_every_request(tmp_path):
    certificate, tunnels = tmp_path / "emulator.pem", []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            tunnels.append(self.request.recv(4096).split()[1].decode())
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(("127.0.0.1", int(secure.url.split(":")[2]))) as org:
                other = {org: self.request, self.request: org}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with (
        closing(Emulator(certificate)) as secure,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        os.environ["SSL_CERT_FILE"] = str(certificate)
        with closing(Cli()) as cli:
            option = f"proxy_url 'http://127.0.0.1:{proxy.server_address[1]}'"
            assert cli.run(secure.attach(options=option)).error is None
            assert cli.run("SELECT count(*) > 0 FROM sf.Account").rows == ["true"]
        proxy.shutdown()
    assert set(tunnels) == {secure.url.removeprefix("https://")}


def test_a_persistent_secret_serves_the_next_process(emulator):
    with closing(Cli()) as cli:
        cli.run(f"CREATE PERSISTENT SECRET demo (TYPE salesforce, {emulator.login()})")
    with connect() as db:
        db.execute("ATTACH 'salesforce://demo' AS sf (TYPE salesforce)")
        assert db.execute("SELECT count(*) > 0 FROM sf.Account").fetchall() == [(True,)]
        assert "refresh_token=redacted" in str(db.execute("FROM duckdb_secrets()").fetchall())


def test_a_forked_child_can_attach_after_its_parent(db, emulator):
    [(expected,)] = db.execute("SELECT count(*) FROM sf.Account").fetchall()

    def count():
        with connect() as own:
            own.execute(emulator.attach())
            assert own.execute("SELECT count(*) FROM sf.Account").fetchall() == [(expected,)]

    child = multiprocessing.get_context("fork").Process(target=count, daemon=True)
    child.start()
    child.join(PATIENCE_SECONDS)
    assert child.exitcode == 0
