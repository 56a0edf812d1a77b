import io
import json
import os
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest

WRITERS = [
    "predict model in.csv --out out.csv",
    "predict model in.csv --out out.xlsx",
    "predict model in.csv --out out.html",
    "read in.csv --out out.parquet",
    "inspect model --html out.html",
    "terms guide.txt --out out.toml",
]


@pytest.fixture
def cli(run_cli, trained):
    trained.save("model")
    Path("in.csv").write_text("id,text,label\n1,Effusion ≥ 6 mm.,abnormal\n2,Clear lungs.,normal\n", "utf-8")
    Path("guide.txt").write_text("T3: chest wall invasion.\nT4: invasion of the heart or the carina.\n" * 3)
    return lambda line: run_cli(*line.split())


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("line", WRITERS)
def test_only_an_unchanged_output_is_replaced_without_leave(cli, line):
    out = Path(line.split()[-1])
    out.write_text("mine")
    assert "no record of writing it" in cli(line).err
    assert out.read_text() == "mine"
    assert [cli(each).code for each in (f"{line} --overwrite", line, line)] == [0, 0, 0]

    times = out.stat()
    out.write_bytes(out.read_bytes()[:-1] + b"!")
    os.utime(out, ns=(times.st_atime_ns, times.st_mtime_ns))
    before, done = files(), cli(line)
    assert (done.code, "has been changed" in done.err, "--overwrite" in done.err) == (2, True, True)
    assert files() == before


def test_an_output_is_known_after_its_folder_has_moved_but_a_copy_is_the_users(cli):
    cli("read in.csv --out a/out.csv")
    Path("a").rename("b")
    shutil.copy("b/out.csv", "b/kept.csv")
    assert [cli(f"read in.csv --out b/{name}").code for name in ("out.csv", "kept.csv")] == [0, 2]


def test_an_output_marked_read_only_stays(cli):
    cli("read in.csv --out out.csv")
    Path("out.csv").chmod(0o444)
    assert "read-only" in cli("read in.csv --out out.csv").err


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
@pytest.mark.parametrize(
    "line",
    [
        "read in.csv --out in.csv",
        "read in.csv --out link.csv",
        "read in.csv --labels folder/a.csv --keep label --out folder/a.csv",
        "read folder --out folder/a.csv",
        "read folder --out in.csv",
        "read in.csv --out pipe.csv",
        "inspect model --html model/radsift-model.json",
        "inspect chest-ct --html model/radsift-model.json",
        "inspect pack.toml --html pack.toml",
        "inspect pack.toml --html local.toml",
        "terms pack.toml --out pack.toml",
        "train in.csv --label label --out .",
        "train in.csv --label label --set knowledge=folder/a.csv --out folder",
        "train in.csv --label label --out guide.txt",
        "train in.csv --label label --out -",
        "inspect model --json --html -",
    ],
)
def test_some_outputs_are_refused_even_with_leave(cli, line):
    Path("folder").mkdir()
    shutil.copy("in.csv", "folder/a.csv")
    for link in ("link.csv", "folder/link.csv"):
        Path(link).symlink_to(Path("in.csv").resolve())
    os.mkfifo("pipe.csv")
    Path("local.toml").write_text('[language]\nname = "en"\ncommon_words = ["the"]\n')
    Path("pack.toml").write_text('languages = ["en", "local.toml"]\n[findings.mass]\nterms = ["mass"]\n')
    before, done = files(), cli(f"{line} --overwrite")
    assert done.code == 2
    assert any(advice in done.err for advice in ("Choose", "somewhere else", "Name a file"))
    assert files() == before


def test_a_run_into_its_input_folder_can_be_repeated(cli):
    Path("reports").mkdir()
    Path("reports/1.txt").write_text("Effusion.")
    assert [cli("predict model reports --out reports/out.csv").code for _ in range(2)] == [0, 0]
    assert pl.read_csv("reports/out.csv").height == 1


def test_a_model_may_be_named_after_an_option(cli, examples):
    shutil.copy(examples.path, "all.csv")
    line = "train all.csv --label label --method bow --set classifier=logistic --out logistic"
    assert ["in place of" in cli(line).err for _ in range(2)] == [False, True]


def test_the_demo_keeps_edited_answers(cli):
    Path("radsift-demo").mkdir()
    Path("radsift-demo/predictions.csv").write_text("mine")
    before = files()
    assert cli("demo").code == 2
    assert files() == before


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
def test_standard_output_gets_what_a_file_would(cli, suffix):
    before, done = files(), cli(f"predict model in.csv --keep text --out -{suffix.replace('.csv', '')}")
    assert files() == before
    cli(f"predict model in.csv --keep text --out out{suffix}")
    assert done.out == Path(f"out{suffix}").read_text("utf-8-sig")


def test_other_formats_go_to_standard_output_whole(cli, monkeypatch):
    assert cli("inspect model --html -").out.strip().endswith("</html>")
    assert "[findings" in cli("terms guide.txt --out -").out
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO()))
    cli("read in.csv --out -.parquet")
    assert pl.read_parquet(written.getvalue())["id"].to_list() == ["1", "2"]


def test_labels_beyond_a_windows_code_page_are_printed(cli, examples, monkeypatch):
    labels = [{"normal": "正常", "abnormal": "≥6mm"}[label] for label in examples.labels]
    pl.DataFrame({"text": examples.texts, "size": labels}).write_csv("sizes.csv")

    def printed(line):
        monkeypatch.setattr(
            sys, "stdout", io.TextIOWrapper(out := io.BytesIO(), "cp1252", write_through=True)
        )
        assert cli(line).code == 0
        return out.getvalue()

    for line in ("train sizes.csv --label size --set steps=20 --out m", "inspect m", "evaluate m sizes.csv"):
        assert rb"\u22656mm" in printed(line)
    assert "正常" in str(json.loads(printed("inspect m --json")))
    assert "≥6mm".encode() in printed("predict m sizes.csv --out -")
