"""Reports from a query and answers in a table, on SQLite and on the PostgreSQL of RADSIFT_TEST_POSTGRES."""

import os
import secrets
import signal
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa

import radsift
from radsift.batch.updating import Copying, update_table
from radsift.core.databases import as_place
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch

QUERY = "SELECT * FROM reports"
REPORTS = {
    "007": "Left pleural effusion. A 6 mm nodule in the right upper lobe.",
    "7": "No pleural effusion.",
    "0012": None,
}


class Place:
    def __init__(self, url):
        self.url = url.render_as_string(hide_password=False)
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)

    def __call__(self, statement, *values):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement), list(values) or None)
            return sorted(map(tuple, result), key=repr) if result.returns_rows else None

    def add(self, *reports):
        self("INSERT INTO reports VALUES (:id, :text)", *({"id": a, "text": b} for a, b in reports))

    def into(self, table="answers", query=QUERY):
        return self.url, "--query", query, "--out", self.url, "--table", table


@pytest.fixture
def postgres():
    if not (given := os.environ.get("RADSIFT_TEST_POSTGRES")):
        pytest.skip("No PostgreSQL: set RADSIFT_TEST_POSTGRES to the URL that .ci/postgres prints.")
    url, name = sa.make_url(given), f"radsift_{secrets.token_hex(4)}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        yield filled(url.set(database=name))
        server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def sqlite(tmp_path):
    return filled(sa.make_url(f"sqlite:///{tmp_path}/ris.db"))


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    return request.getfixturevalue(request.param)


def filled(url):
    place = Place(url)
    place("CREATE TABLE reports (accession text, report_text text)")
    place.add(*REPORTS.items())
    return place


@pytest.fixture
def find(run_cli, db):
    def run(*more, term="effusion", code=0, **where):
        done = run_cli("find", *db.into(**where), "--term", term, *more)
        assert done.code == code, done.err
        return done.err

    return run


def batch(*reports):
    return ReportBatch([each[0] for each in reports], [each[1] for each in reports], [None] * len(reports))


@pytest.mark.parametrize("command", ["predict chest-xray", "find --term effusion", "extract", "read"])
def test_a_table_has_the_rows_and_types_of_a_file(run_cli, db, command):
    pl.DataFrame({"id": list(REPORTS), "text": list(REPORTS.values())}).write_csv("reports.csv")
    assert run_cli(*command.split(), "reports.csv", "--out", "file.parquet").code == 0
    assert run_cli(*command.split(), *db.into()).code == 0
    file, table = pl.read_parquet("file.parquet"), sa.Table("answers", sa.MetaData(), autoload_with=db.engine)
    with db.engine.connect() as connection:
        assert connection.execute(sa.select(table.c[*file.columns])).all() == file.rows()
    types = {name: table.c[name].type.python_type for name in file.columns}
    assert types == {name: kind.to_python() for name, kind in file.schema.items()}


@pytest.mark.parametrize("more", [(), ("--group", "patient", "--as-of", "2025-01-01")])
def test_follow_ups_have_real_dates(run_cli, db, more):
    db("UPDATE reports SET report_text = 'Nodule. Recommend CT in 6 months.' WHERE accession = '007'")
    query = "SELECT reports.*, '2024-02-01' AS seen, 'P' || accession AS patient FROM reports"
    for count in (3, 0):
        assert (
            f"Reports: {count}." in run_cli("followups", *db.into(query=query), "--date", "seen", *more).err
        )
    table = sa.Table("answers", sa.MetaData(), autoload_with=db.engine)
    with db.engine.connect() as connection:
        due = connection.execute(sa.select(table.c.id, table.c.due).where(table.c.test.is_not(None))).all()
    assert due == [("007", date(2024, 8, 1))]


def test_only_new_and_changed_reports_are_labelled(db, find):
    assert "Reports: 3." in find()
    again = find()
    assert "unchanged: 3." in again
    assert "Reports: 0." in again
    db("UPDATE reports SET report_text = 'Large effusion.' WHERE accession = '7'")
    db("DELETE FROM reports WHERE accession = '007'")
    db.add(("8", "Possible effusion."))
    assert "Reports: 2." in find()
    now = [("0012", None), ("007", "present"), ("7", "present"), ("8", "uncertain")]
    assert db("SELECT id, effusion FROM answers") == now


def test_a_changed_report_loses_all_its_old_rows(run_cli, db):
    run_cli("extract", *db.into())
    assert db("SELECT count(*) FROM answers WHERE id = '007'") == [(2,)]
    db("UPDATE reports SET report_text = 'Pneumothorax.' WHERE accession = '007'")
    run_cli("extract", *db.into())
    assert db("SELECT finding FROM answers WHERE id = '007'") == [("pneumothorax",)]


def test_each_answer_names_its_model_and_a_new_model_labels_again(run_cli, db, trained, examples):
    trained.save("old")
    radsift.ReportClassifier().fit(examples.texts[5:], examples.labels[5:]).save("new")
    run_cli("predict", "old", *db.into())
    assert "Reports: 1." in run_cli("predict", "new", *db.into(query=f"{QUERY} WHERE accession = '7'")).err
    stored = dict(db("SELECT id, model_fingerprint FROM answers"))
    assert stored["7"] != stored["007"]
    for model, report in (("old", "007"), ("new", "7")):
        assert f'"{stored[report]}"' in run_cli("inspect", model, "--json").out


def test_reports_that_share_an_id_are_all_kept_once(db):
    def run(*texts):
        batches = [batch(("1", text)) for text in texts]
        done = update_table(Copying(), batches, as_place(db.url), "copies", cores=1).reports
        assert db("SELECT text FROM copies") == [(text,) for text in sorted(set(texts))]
        return done

    assert run(*"aabcdefa") == 6
    assert run(*"fedcba") == 0
    assert run(*"abcdefg") == 1
    assert run(*"bdf") == 0
    run(*"xbyyzwvuf")
    run(*"qf")


KILLED = """
import os, signal, sys
from radsift.cli import main
from radsift.formats import reading
from radsift.formats.sql.own_tables import OwnTable

def dying(write, left=[1, 2]):
    def written(*arguments):
        write(*arguments)
        left.pop() if left else os.kill(os.getpid(), signal.SIGKILL)
    return written

reading.BATCH_ROWS = 10
OwnTable._copy, OwnTable._insert = dying(OwnTable._copy), dying(OwnTable._insert)
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="There is no SIGKILL.")
def test_a_run_killed_within_a_batch_leaves_each_report_once(run_cli, db):
    db("DELETE FROM reports")
    db.add(*((str(number), "old") for number in range(50)))
    run_cli("read", *db.into())
    db("UPDATE reports SET report_text = 'new'")
    assert subprocess.run([sys.executable, "-c", KILLED, "read", *db.into()]).returncode == -signal.SIGKILL
    tally = "SELECT text, count(*), count(DISTINCT id) FROM answers GROUP BY text"
    assert db(tally) == [("new", 20, 20), ("old", 30, 30)]
    assert "Reports: 30." in run_cli("read", *db.into()).err
    assert db(tally) == [("new", 50, 50)]


def test_of_two_runs_at_once_the_earlier_stops(db):
    def overtaken():
        yield batch(("1", "a"))
        update_table(Copying(), [batch(("1", "a"))], as_place(db.url), "copies")

    with pytest.raises(InputError, match="taken over"):
        update_table(Copying(), overtaken(), as_place(db.url), "copies")
    assert db("SELECT id FROM copies") == [("1",)]


def test_a_table_that_radsift_did_not_make_is_never_changed(db, find):
    find()
    db("CREATE VIEW seen AS SELECT * FROM reports")
    db("ALTER TABLE answers RENAME TO earlier")
    db("CREATE TABLE answers AS SELECT * FROM earlier")
    for table in ("reports", "seen", "earlier", "answers"):
        before = db(f"SELECT * FROM {table}")
        assert "no record of making" in find("--overwrite", table=table, code=2)
        assert db(f"SELECT * FROM {table}") == before
    assert "cannot be named" in find("--overwrite", table="radsift_tables", code=2)
    db("DROP TABLE answers")
    assert "Reports: 3." in find()


def test_other_columns_need_overwrite(db, find):
    find()
    assert "other columns" in find(term="nodule", code=2)
    db("ALTER TABLE answers ADD COLUMN checked_by text")
    assert "'checked_by'" in find(code=2)
    find("--overwrite", query="SELECT nothing_here FROM reports", code=2)
    assert len(db("SELECT checked_by FROM answers")) == 3
    find("--overwrite", term="nodule")
    db("CREATE VIEW nodules AS SELECT id, nodule FROM answers")
    find("--overwrite", term="nodule", query=f"{QUERY} WHERE accession = '007'")
    assert db("SELECT * FROM nodules") == [("007", "present")]


def test_reports_without_ids_cannot_replace_others(db, find):
    assert "no id" in find(query="SELECT report_text FROM reports", code=2)
    db.add((None, "Effusion."))
    assert "no id" in find(code=2)
    assert "Reports: 4." in find("--overwrite")


def test_no_reports_still_give_the_columns(db, find):
    find(query=f"{QUERY} WHERE 1 = 0")
    assert db("SELECT id, effusion, needs_review FROM answers") == []
    assert "Reports: 3." in find()


def test_names_and_text_stay_data(run_cli, db):
    odd = "a\"b'; DROP TABLE reports; -- 100%s %(x)s :y ?"
    texts = [odd, "one\n\\.\ntwo\r\n", "\\N", '"', "胸水なし。", ""]
    pl.DataFrame({"id": [odd, *"12345"], "text": texts, odd: texts}).write_parquet("odd.parquet")
    for _ in range(2):
        done = run_cli("read", "odd.parquet", "--keep", odd, "--out", db.url, "--table", odd)
        assert done.code == 0, done.err
    quoted = '"{}"'.format(odd.replace('"', '""'))
    back = radsift.read_reports(db.url, query=f"SELECT * FROM {quoted} WHERE id LIKE '%';", keep=odd)
    assert [each.text for each in back] == texts
    assert back[0].id == back[0].columns[odd] == odd
    assert len(db(QUERY)) == 3


def test_a_problem_survives_a_copy(run_cli, db):
    Path("a.csv").write_text("id,text,problem\n1,Effusion.,withdrawn: cancelled\n2,a\0b c d e f,\n")
    assert run_cli("read", "a.csv", "--out", db.url, "--table", "copies").code == 0
    back = radsift.read_reports(db.url, query="SELECT * FROM copies")
    assert [each.problem for each in back] == ["withdrawn: cancelled", None]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM reports",
        "DELETE FROM reports RETURNING *",
        "DROP TABLE reports",
        f"{QUERY}; COMMIT; DELETE FROM reports",
    ],
)
def test_a_query_cannot_write(run_cli, db, query):
    assert run_cli("read", db.url, "--query", query, "--out", "a.csv").code == 2
    assert len(db(QUERY)) == 3


def test_a_query_cannot_write_through_a_function(run_cli, postgres):
    postgres("CREATE SEQUENCE numbers")
    done = run_cli("read", postgres.url, "--query", "SELECT nextval('numbers') AS text", "--out", "a.csv")
    assert "read-only transaction" in done.err


def test_a_mistyped_query_is_explained(find):
    assert "reprots" in find(query="SELECT * FROM reprots", code=2)
    assert "syntax error" in find(query="SELEKT 1", code=2)
    assert "'accession'" in find(query="SELECT accession FROM reports", code=2)


def test_an_error_quotes_no_report(db, find):
    failing = {"sqlite": "json_extract('{}', report_text)", "postgresql": "CAST(report_text AS int)"}
    told = find(query=f"SELECT {failing[db.engine.name]} AS text FROM reports", code=2)
    assert "withheld" in told
    assert "pleural" not in told


def test_a_refused_row_is_not_quoted(run_cli, postgres):
    run_cli("read", *postgres.into(query=f"{QUERY} WHERE false"))
    postgres("ALTER TABLE answers ADD CHECK (id <> '7')")
    done = run_cli("read", *postgres.into())
    assert done.code == 2
    assert "CheckViolation" in done.err
    assert "pleural" not in done.err


def test_cells_of_other_types_become_text(postgres):
    postgres(
        "CREATE TABLE typed (id numeric(12, 2), text bytea, seen date, sick bool, size float, code char(6))"
    )
    row = {"id": Decimal(1200), "text": rb"{\rtf1 No effusion.}", "seen": date(2024, 2, 1), "size": 2.5}
    postgres(
        "INSERT INTO typed VALUES (:id, :text, :seen, true, :size, NULL)", row, row | {"text": b"\x89PNG"}
    )
    first, picture = radsift.read_reports(
        postgres.url, query="TABLE typed", keep=["seen", "sick", "size", "code"]
    )
    assert (first.id, first.text) == ("1200", "No effusion.")
    assert first.columns == {"seen": "2024-02-01", "sick": "true", "size": "2.5", "code": None}
    assert "picture" in picture.problem


def test_bad_bytes_cost_one_report(sqlite):
    sqlite("INSERT INTO reports VALUES ('9', CAST(x'4e6f20e9' AS text))")
    problems = [each.problem for each in radsift.read_reports(sqlite.url, query=QUERY)]
    assert problems[:3] == [None] * 3
    assert problems[3].startswith("unreadable")


def test_rows_are_written_while_the_query_still_runs(run_cli, postgres):
    query = "SELECT n AS id, CAST(1 / (45000 - n) AS text) AS text FROM generate_series(1, 50000) n"
    assert "DivisionByZero" in run_cli("read", *postgres.into(query=query)).err
    assert postgres("SELECT count(*) FROM answers")[0][0] > 10_000


def test_a_lost_connection_is_no_success(run_cli, postgres):
    query = "SELECT n AS id, CAST(n = 900 AND pg_terminate_backend(pg_backend_pid()) AS text) AS text"
    done = run_cli("read", *postgres.into(query=f"{query} FROM generate_series(1, 2000) n"))
    assert done.code == 1
    assert "connection was lost" in done.err


def test_schemas_and_long_names(run_cli, postgres):
    postgres("CREATE SCHEMA research")
    assert run_cli("read", *postgres.into("research.reports")).code == 0
    assert len(postgres("SELECT * FROM research.reports")) == 3
    assert "63 bytes" in run_cli("find", *postgres.into(), "--term", "long " * 12).err


def test_the_password_comes_from_the_environment(run_cli, postgres, monkeypatch):
    right = postgres.engine.url.password
    bare = postgres.url.replace(f":{right}@", "@")
    command = ("read", bare, "--query", QUERY, "--out", bare, "--table", "answers")
    assert "RADSIFT_DB_PASSWORD" in run_cli(*command).err
    monkeypatch.setenv("RADSIFT_DB_PASSWORD", right)
    assert run_cli(*command).code == 0
    monkeypatch.setenv("RADSIFT_OUT_DB_PASSWORD", "hunter2")
    done = run_cli(*command)
    assert done.code == 2
    assert "hunter2" not in done.err


@pytest.mark.parametrize(
    "form", ["radsift:hunter2@{}", "radsift:hun@ter2/#@{}", "radsift@{}?password=hun@ter2"]
)
def test_no_message_has_the_password(run_cli, postgres, form):
    url = "postgresql://" + form.format(postgres.url.rpartition("@")[2])
    for command in (
        ("read", url, "--query", QUERY, "--out", "a.csv"),
        ("read", url, "--out", "a.csv"),
        ("read", url.replace("postgresql", "postgress"), "--query", QUERY, "--out", "a.csv"),
        ("read", "a.csv", f"--out={url}"),
        ("read", "a.csv", "--labels", url, "--out", "b.csv"),
        ("predict", url, "chest-xray", "--out", "a.csv"),
        ("train", "a.csv", "--label", "label", "--out", url),
        ("inspect", "chest-xray", url),
    ):
        done = run_cli(*command)
        assert done.code == 2
        assert "ter2" not in done.out + done.err
    assert list(Path().iterdir()) == []


def test_every_command_reads_a_query_and_keeps_no_password(run_cli, postgres, examples):
    db = postgres
    run_cli("read", examples.path, "--keep", "label", "--out", db.url, "--table", "labelled")
    data, printed = (db.url, "--query", "SELECT * FROM labelled"), ""
    unlabelled = (
        "--unlabelled",
        db.url,
        "--unlabelled-query",
        "SELECT text || ' Seen.' AS text FROM labelled",
    )
    for command in (
        ("train", *data, "--label", "label", "--method", "bow", "--out", "model", *unlabelled),
        ("evaluate", "model", *data, "--html", "scores.html"),
        ("compare", *data, "--label", "label", "--method", "bow", "--folds", 2, "--json"),
        ("predict", "model", *data, "--out", "answers.html"),
    ):
        done = run_cli(*command)
        assert done.code == 0, done.err
        printed += done.out + done.err
    assert f"the database {Path(db.engine.url.database).name}" in Path("answers.html").read_text("utf-8")
    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert not any(db.engine.url.password.encode() in each for each in [printed.encode(), *files])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sqlite:///ris.db --out a.csv", "--query"),
        ("ris.db --query x --out a.csv", "sqlite:///ris.db"),
        ("sqlite:///rsi.db --query x --out a.csv", "There is no file rsi.db"),
        ("sqlite://ris.db --query x --out a.csv", "names no file"),
        ("ris.db --out sqlite:///a.db", "--table"),
        ("ris.db --out a.csv --table a", "database's URL as --out"),
        ("ris.db --out sqlite:// --table a", "names no file"),
        ("sqlite:///ris.db --query x --out ris.db --overwrite", "would replace the input"),
    ],
)
def test_slips_are_named(run_cli, sqlite, arguments, message):
    done = run_cli("read", *arguments.split())
    assert done.code == 2
    assert message in done.err
    assert [path.name for path in Path().iterdir()] == ["ris.db"]


def test_a_missing_extra_is_named(run_cli, sqlite, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("radsift.formats.sql")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    assert "radsift[sql]" in run_cli("read", sqlite.url, "--query", QUERY, "--out", "a.csv").err
