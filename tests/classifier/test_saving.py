import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import radsift
from radsift import InputError, ModelError, ReportClassifier

MANIFEST = "radsift-model.json"


@pytest.fixture
def folder(trained, tmp_path):
    trained.save(tmp_path / "saved")
    return tmp_path / "saved"


def test_a_model_holds_no_report_text_and_no_rare_word(examples, tmp_path):
    texts = [f"Zyxqkv called. {text}" if row < 2 else text for row, text in enumerate(examples.texts)]
    model = ReportClassifier().fit(texts, examples.labels)
    model.save(tmp_path / "model")
    content = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir()).lower()
    assert b"zyxqkv" not in content
    assert b"the lungs are clear" not in content
    seen, unseen = model.predict_proba(["Zyxqkv.", "Qwvjkzq."])
    assert seen == pytest.approx(unseen, abs=1e-3)


def test_a_model_reads_with_the_tables_it_was_trained_with(examples, tmp_path):
    table = tmp_path / "local.toml"
    table.write_text(
        '[language]\nname = "en"\ncommon_words = ["the"]\n[headings]\nindication = ["ward note"]'
    )
    ReportClassifier(languages=[table]).fit(examples.texts, examples.labels).save(tmp_path / "model")
    table.unlink()
    assert radsift.load(tmp_path / "model").classify(["WARD NOTE: Large pneumothorax."])[0].problem


def test_saving_replaces_a_model_and_keeps_the_users_files(examples, folder):
    (folder / "notes.txt").write_text("mine")
    ReportClassifier("bow").fit(examples.texts, examples.labels).save(folder)
    assert radsift.load(folder).method == "bow"
    assert len(list(folder.glob("[!.]*"))) == 3


@pytest.mark.parametrize("failing_rename", [1, 2])
def test_an_interrupted_save_leaves_the_earlier_model(examples, folder, monkeypatch, failing_rename):
    other, renames, rename = ReportClassifier("bow").fit(examples.texts, examples.labels), [], Path.replace

    def interrupt(source, target):
        renames.append(source)
        if len(renames) == failing_rename:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        other.save(folder)
    assert radsift.load(folder).method == "evidence"


def test_saves_and_loads_at_once_always_find_a_whole_model(examples, trained, tmp_path):
    models = [trained, ReportClassifier("bow").fit(examples.texts, examples.labels)]

    def save_and_load(model, folder):
        model.save(folder)
        return radsift.load(folder).method

    with ThreadPoolExecutor(4) as pool:
        for folder in (tmp_path / str(number // 2) for number in range(12)):
            assert set(pool.map(save_and_load, models * 2, [folder] * 4)) <= {"evidence", "bow"}
            assert len(list(folder.glob("weights*"))) == 1


def test_a_changed_model_is_replaced_only_on_request(trained, folder):
    (folder / MANIFEST).write_text("{}")
    (folder / "weights-mine.safetensors").write_text("mine")
    with pytest.raises(InputError, match="overwrite=True"):
        trained.save(folder)
    trained.save(folder, overwrite=True)
    assert radsift.load(folder).method == "evidence"
    assert (folder / "weights-mine.safetensors").exists()


def test_a_first_save_that_was_cut_short_can_be_repeated(trained, folder):
    (folder / MANIFEST).unlink()
    trained.save(folder)
    assert radsift.load(folder).method == "evidence"


def test_only_a_model_is_replaced(trained, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for target in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(InputError, match="not a radsift model"):
            trained.save(target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("weights*", lambda path: path.write_bytes(path.read_bytes()[:-9])),
        ("weights*", Path.unlink),
        (MANIFEST, lambda path: path.write_text("{")),
        (MANIFEST, lambda path: path.write_text("[]")),
        (MANIFEST, lambda path: path.write_bytes(path.read_bytes().replace(b'"abnormal"', b'"other"'))),
        (MANIFEST, Path.unlink),
    ],
)
def test_a_damaged_model_is_refused_by_name(folder, pattern, damage):
    damage(next(folder.glob(pattern)))
    with pytest.raises(ModelError, match=r"saved is (damaged|not a radsift model)"):
        radsift.load(folder)


def test_a_newer_format_is_refused_by_name(folder):
    (folder / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="saved has format 99"):
        radsift.load(folder)
