import os
import pickle
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pandas as pd
import polars as pl
import pytest

import radsift
from radsift import label_frame
from radsift.batch.destination import File
from radsift.batch.frames import Columns
from radsift.batch.labelling import Labelling
from radsift.batch.parts import Counts
from radsift.batch.pipeline import run_job
from radsift.batch.report_table import copy_reports
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.rules.term_pack import TermPack

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and file modes")

# Labels with each model named, and stops itself at the fifteenth batch in the way given.
INTERRUPTED = """
import os, pickle, resource, signal, sys
from pathlib import Path
from radsift.batch.destination import File
from radsift.batch.frames import Columns
from radsift.batch.labelling import Labelling
from radsift.batch.pipeline import run_job
from radsift.loading import load_labeller

def until_stopped():
    for number, batch in enumerate(pickle.loads(Path("batches").read_bytes())):
        if number == 15 and sys.argv[1] == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if number == 15 and sys.argv[1] == "full":
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
        if number == 15 and sys.argv[1] == "raise":
            raise OSError
        yield batch

for out, name in zip(sys.argv[2::2], sys.argv[3::2]):
    try:
        run_job(Labelling(load_labeller(name), Columns()), until_stopped(), File(Path(out)), cores=2)
    except OSError:
        print(out)
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
"""


def in_another_process(folder, batches, how, *outputs_and_models):
    (folder / "batches").write_bytes(pickle.dumps(batches))
    command = [sys.executable, "-c", INTERRUPTED, how, *map(str, outputs_and_models)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    (folder / "batches").unlink()
    return done


def label_reports(model, batches, file, columns=None, **where):
    return run_job(Labelling(model, columns or Columns()), batches, file, **where)


def interrupt(model, batches, output, columns=None):
    def until_stopped():
        yield from batches[:15]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        label_reports(model, until_stopped(), output, columns, cores=2)


def clean_run(model, batches, output, columns=None):
    path = output.path.parent.with_name(f"{output.path.parent.name}-clean") / output.path.name
    label_reports(model, batches, replace(output, path=path), columns, cores=1)
    return path.read_bytes()


def test_rows_keep_their_order_when_later_batches_finish_first(batches, tmp_path):
    second_is_done = threading.Event()

    class Overtaken(TermPack):
        def classify(self, texts, *, evidence=True):
            assert texts != batches[0].texts or second_is_done.wait(60)
            results = super().classify(texts)
            second_is_done.set()
            return results

    counts = label_reports(Overtaken.from_terms(["effusion"]), batches, File(tmp_path / "a.csv"), cores=2)
    rows = pl.read_csv(tmp_path / "a.csv")
    assert rows["id"].to_list() == ReportBatch.join(batches).ids
    assert rows["effusion"].to_list() == ["present", "absent", "not_mentioned", "uncertain", None] * 20
    assert counts == Counts(reports=100, needing_review=rows["needs_review"].sum(), problems=20)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".a.csv.radsift", "a.csv"]


@posix_only
def test_a_killed_run_resumes_and_leaves_the_earlier_output_whole(model, model_folder, batches, tmp_path):
    output = File(tmp_path / "a.parquet", overwrite=True)
    output.path.write_bytes(b"earlier")
    assert (
        in_another_process(tmp_path, batches, "kill", output.path, model_folder).returncode == -signal.SIGKILL
    )
    assert output.path.read_bytes() == b"earlier"
    (saved,) = set(tmp_path.iterdir()) - {output.path}
    assert saved.stat().st_mode & 0o777 == 0o700

    counts = label_reports(model, batches, output)
    assert (counts.reports, counts.problems, counts.resumed) == (100, 20, 55)
    assert counts.labels.sum() == 80
    assert output.path.read_bytes() == clean_run(model, batches, output)
    assert not saved.exists()


@posix_only
def test_a_full_disk_loses_and_doubles_no_row(model, model_folder, batches, tmp_path):
    names = ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"]
    done = in_another_process(tmp_path, batches, "full", *(x for name in names for x in (name, model_folder)))
    assert done.stdout.split() == names, done.stderr
    for output in (File(tmp_path / name) for name in names):
        assert not output.path.exists()
        assert label_reports(model, batches, output).resumed == 55
        if output.path.suffix == ".xlsx":  # It holds the time of writing.
            assert pl.read_excel(output.path)["id"].to_list() == ReportBatch.join(batches).ids
        else:
            assert output.path.read_bytes() == clean_run(model, batches, output)


@posix_only
def test_rules_are_recognised_in_another_process(batches, tmp_path):
    names = ["chest-xray", "lung-tnm8"]
    in_another_process(tmp_path, batches, "raise", *(x for name in names for x in (f"{name}.csv", name)))
    for name in names:
        assert label_reports(radsift.load(name), batches, File(tmp_path / f"{name}.csv")).resumed == 55


@pytest.mark.parametrize("change", ["model", "terms", "options", "input", "kept column"])
def test_a_change_is_noticed(model, batches, tmp_path, change):
    output, notes, columns = File(tmp_path / "a.csv"), [], Columns(evidence=change != "options")
    model = TermPack.from_terms(["effusion"]) if change == "terms" else model
    interrupt(model, batches, output)
    if change == "model":
        model = replace(model, thresholds=model.thresholds + 1)
    elif change == "terms":
        model = TermPack.from_terms(["lungs"])
    elif change == "input":
        batches[3].texts[0] = batches[3].texts[0].replace("Small left", "No sign of")
    elif change == "kept column":
        batches = [replace(batch, columns={"site": ["A"] * 5}) for batch in batches]
    counts = label_reports(model, batches, output, columns, notify=notes.append)
    assert counts.resumed == (50 if change == "input" else 0)
    named = {"terms": "model", "kept column": "input"}.get(change, change)
    assert sum(f"Changed since the interrupted run: the {named}" in note for note in notes) == 1
    assert output.path.read_bytes() == clean_run(model, batches, output, columns)


def test_a_method_that_uses_all_cores_gets_small_batches_on_one_thread(model, tmp_path, monkeypatch):
    calls, classify = [], type(model).classify

    def noted(self, texts, **options):
        calls.append((threading.get_ident(), len(texts)))
        return classify(self, texts, **options)

    monkeypatch.setattr(type(model.method), "uses_all_cores", True)
    monkeypatch.setattr(type(model), "classify", noted)
    batch = ReportBatch(list(map(str, range(600))), ["Effusion."] * 600, [None] * 600)
    label_reports(model, [batch], File(tmp_path / "a.csv"), cores=2)
    assert calls == [(calls[0][0], size) for size in (256, 256, 88)]
    assert pl.read_csv(tmp_path / "a.csv")["id"].to_list() == list(range(600))


def test_many_targets_get_small_batches_and_each_label_is_counted(tmp_path, monkeypatch):
    model, sizes = TermPack.from_terms(["effusion", *(f"term{at}" for at in range(999))]), []
    classify = model.classify
    monkeypatch.setattr(
        TermPack, "classify", lambda _, texts, **kept: sizes.append(len(texts)) or classify(texts, **kept)
    )
    batch = ReportBatch(list(map(str, range(300))), ["Effusion.", "No effusion.", ""] * 100, [None] * 300)
    counts = label_reports(model, [batch], File(tmp_path / "a.csv"))
    assert sizes == [250, 50]
    assert pl.read_csv(tmp_path / "a.csv")["effusion"].to_list() == ["present", "absent", None] * 100
    first, last = (
        dict(zip(model.task.targets[at].classes, counts.labels[model.task.columns[at]], strict=True))
        for at in (0, -1)
    )
    assert (first["present"], first["absent"], last["not_mentioned"]) == (100, 100, 200)


def test_a_second_run_with_the_same_output_is_refused(model, batches, tmp_path):
    output = File(tmp_path / "a.csv")

    def with_a_rival():
        yield from batches[:10]
        with pytest.raises(InputError, match="Another run is writing"):
            copy_reports(batches, output.path)
        yield from batches[10:]

    label_reports(model, with_a_rival(), output)
    assert output.path.read_bytes() == clean_run(model, batches, output)


def test_an_output_that_is_edited_during_a_run_stays_and_so_does_the_work(model, batches, tmp_path):
    output = File(tmp_path / "a.csv")
    label_reports(model, batches, output)

    def with_an_edit():
        yield from batches
        output.path.write_text("typed meanwhile")

    with pytest.raises(InputError, match="has been changed"):
        label_reports(model, with_an_edit(), output)
    assert output.path.read_text() == "typed meanwhile"
    assert label_reports(model, batches, replace(output, overwrite=True)).resumed == 100


def test_a_damaged_checkpoint_is_named(model, batches, tmp_path):
    interrupt(model, batches, File(tmp_path / "a.csv"))
    for path in tmp_path.glob(".*/*"):
        path.write_bytes(b"noise" * 1000)
    with pytest.raises(InputError, match=r"damaged. Delete .*\.a\.csv\.unfinished"):
        label_reports(model, batches, File(tmp_path / "a.csv"))


def test_a_refused_run_leaves_nothing(model, batches, tmp_path):
    with pytest.raises(InputError, match="needs a model with the target"):
        label_reports(model, batches, File(tmp_path / "a.csv"), Columns(layout="radnlp"))
    assert not list(tmp_path.iterdir())


def test_copies_and_pages_are_counted(model, batches, tmp_path):
    assert copy_reports(batches, tmp_path / "a.jsonl") == Counts(reports=100)
    assert pl.read_ndjson(tmp_path / "a.jsonl")["text"].to_list() == ReportBatch.join(batches).texts
    page, table = (label_reports(model, batches, File(tmp_path / name)) for name in ("a.html", "a.csv"))
    assert page == table
    assert page.labels.tolist() == table.labels.tolist()
    assert len(list(tmp_path.glob("[!.]*"))) == 3


def test_a_frame_gets_the_rows_of_the_file(model_folder, batches, tmp_path):
    model = pickle.loads(pickle.dumps(radsift.load(model_folder)))  # As Spark sends it.
    label_reports(model, batches[:1], File(tmp_path / "a.parquet"))
    expected = pl.read_parquet(tmp_path / "a.parquet").with_columns(id=pl.int_range(5))
    cells = {"key": range(5), "body": [*batches[0].texts[:4], None]}
    assert label_frame(model, pl.DataFrame(cells), id="key", text="body").equals(expected)
    answers = label_frame(model, pd.DataFrame(cells, index=list("edcba")), id="key", text="body")
    assert list(answers.index) == list("edcba")
    assert answers.to_dict("records") == expected.to_dicts()
    assert list(label_frame(model, pd.DataFrame({"id": [], "text": []}))) == expected.columns


def test_a_withdrawn_report_in_a_frame_gets_no_label(model):
    reports = pl.DataFrame(
        {"id": [1, 2], "text": ["Effusion."] * 2, "problem": ["withdrawn: cancelled", None]}
    )
    assert label_frame(model, reports)["label"].is_null().to_list() == [True, False]


def test_a_resumed_run_takes_labels_that_changed_meanwhile(model, batches, tmp_path):
    def labelled(first):
        return [
            replace(batch, columns={"label": [first if at == 2 else "normal", *[None] * 4]})
            for at, batch in enumerate(batches)
        ]

    output, columns = File(tmp_path / "a.csv"), Columns(with_labels=True)
    interrupt(model, labelled("normal"), output, columns)
    assert label_reports(model, labelled("abnormal"), output, columns, cores=2).resumed
    given = pl.read_csv(output.path).filter(label_source="given")["label"]
    assert given.to_list() == ["normal", "normal", "abnormal", *["normal"] * 17]
