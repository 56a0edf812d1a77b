import csv
import json
from pathlib import Path

import numpy as np
import pytest

import radsift
from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.selection import prepare_unlabelled, train


def write(name, columns, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([columns, *rows])


def test_the_student_learns_what_the_teacher_knows_and_needs_no_encoder(world, tmp_path):
    labelled, test = world.reports(120, 1), world.reports(300, 3)
    model = radsift.ReportClassifier("embedding", options={"encoder": world.encoder})
    model.fit(*labelled, unlabelled=world.reports(4000, 2)[0]).save(tmp_path / "model")
    assert radsift.ReportClassifier().fit(*labelled).score(*test) < 0.6
    student = radsift.load(tmp_path / "model")
    assert student.score(*test) > 0.9
    assert (student.method, student.card().facts["teacher"]) == ("evidence", "embedding")
    assert world.encoder not in (tmp_path / "model" / "radsift-model.json").read_text()


def test_held_out_labels_never_reach_the_student_through_the_teacher(world):
    """The teacher can only learn these labels by heart, and the archive has near copies of every report."""
    texts, labels = world.reports(90, 1)
    texts = [f"{text} {text}" for text in texts]
    copies = [f"{text} Copy {number}." for text in texts for number in range(6)]
    settings = make_settings("tfidf", {"c": 1000})
    data = prepare(settings, texts * 3, {"label": labels[::-1] * 3})
    trained = train(settings, data, prepare_unlabelled(settings, data, ((text, None) for text in copies)))
    assert (trained.model.classify(texts * 3).codes == data.examples.codes).mean() > 0.9
    assert (trained.results.codes == trained.held_out.examples.codes).mean() < 0.55


def test_on_the_command_line_a_large_archive_is_sampled_and_counted(run_cli, world):
    texts, labels = world.reports(60, 1)
    write("labelled.csv", ["text", "label"], zip(texts, labels, strict=True))
    write("archive.csv", ["id", "text"], enumerate([*texts, "", *world.reports(400, 2)[0]]))
    command = ["train", "labelled.csv", "--label", "label", "--unlabelled", "archive.csv", "--out", "model"]
    run = run_cli(*command, "--method", "tfidf", "--sample", "200")
    assert run.code == 0
    assert "Of 461 unlabelled reports" in run.out
    assert "random sample of 200" in run.out
    assert "were empty or had a labelled text" in run.out
    assert json.loads(run_cli("inspect", "model", "--json").out)["facts"]["method"] == "evidence"
    refused = run_cli(*command)
    assert (refused.code, "slower method" in refused.err) == (2, True)


def test_a_name_in_one_patients_unlabelled_reports_is_not_kept(world):
    texts, labels = world.reports(60, 1)
    settings = make_settings("tfidf")
    data = prepare(settings, texts, {"label": labels})
    archive = [(f"{text} Quexbury.", "patient 1") for text in world.reports(40, 2)[0]]
    model = train(settings, data, prepare_unlabelled(settings, data, archive)).model
    named, unknown = (model.probabilities([f"{texts[0]} {name}."]) for name in ("Quexbury", "Zandovik"))
    np.testing.assert_array_equal(named, unknown)


def test_several_targets_with_missing_labels(examples):
    fluid = [answer.label == "present" for answer in radsift.find(examples.texts, "effusion")]
    labels = {"label": examples.labels[:150], "fluid": [None] * 20 + fluid[20:150]}
    model = radsift.ReportClassifier("tfidf").fit(examples.texts[:150], labels, unlabelled=examples.texts)
    assert model.score(examples.texts[150:], {"fluid": fluid[150:], "label": examples.labels[150:]}) > 0.6


def test_nothing_new_to_learn_from(examples):
    with pytest.raises(radsift.InputError, match="none has a text"):
        radsift.ReportClassifier("tfidf").fit(
            examples.texts, examples.labels, unlabelled=[*examples.texts, ""]
        )


def test_when_auto_chooses_evidence_there_is_nothing_to_distil(examples):
    model = radsift.ReportClassifier("auto", options={"methods": "evidence"})
    model.fit(examples.texts[:100], examples.labels[:100], unlabelled=examples.texts[100:])
    assert any("not needed" in note for note in model.card().notes)


def test_a_teacher_that_misleads_is_not_followed(world):
    texts, labels = world.reports(90, 1)
    texts = [f"Signs of {label}, case {row}." for row, label in enumerate(labels)]
    archive = [f"Signs of {label}, case {row + 90}." for row, label in enumerate(labels * 20)]
    model = radsift.ReportClassifier("embedding", options={"encoder": world.encoder})
    model.fit(texts, labels, unlabelled=archive)
    assert any("evidence alone, which is kept" in note for note in model.card().notes)
    assert model.score(archive, labels * 20) == 1


def test_a_student_of_auto_still_says_what_was_chosen(world):
    model = radsift.ReportClassifier("auto", options={"methods": "embedding", "encoder": world.encoder})
    card = model.fit(*world.reports(120, 1), unlabelled=world.reports(2000, 2)[0]).card()
    assert "embedding" in card.facts["teacher"]
    assert "Methods tried" in [table.title for table in card.tables]
    assert any(note.startswith("auto chose") for note in card.notes)
