"""What holds for every language, and for a user's own."""

import pytest

import radsift
from radsift.rules.language_check import check_language
from radsift.text.language import BUILT_IN_LANGUAGES, languages_apart

MIXED = [
    "No effusion. A 5 mm lung nodule.",
    "Rundherd der Lunge von 3 bis 4 mm. Kein Erguss.",
    "",
    "右肺に結節あり。",
]


@pytest.mark.parametrize("code", [*BUILT_IN_LANGUAGES, *languages_apart()])
def test_each_language_has_every_file_and_finding(code):
    card = check_language(code)
    assert (card.notes, *(table.rows for table in card.tables)) == ((), (), ())


def test_a_report_reads_the_same_alone_and_among_other_languages():
    assert list(radsift.extract(MIXED)) == [radsift.extract([text])[0] for text in MIXED]
    assert [each.size_mm for report in radsift.extract(MIXED) for each in report] == [5, 4, None]


def test_a_given_language_settles_a_report_that_shows_none():
    assert [len(radsift.extract(["Pneumonie."], languages=[code])[0]) for code in ("de", "en")] == [1, 0]
    with pytest.raises(radsift.ModelError, match="no language xx"):
        radsift.extract(["Pneumonie."], languages=["xx"])


def test_the_stager_refuses_a_language_that_it_does_not_cover():
    assert "language" in radsift.load("lung-tnm9").classify([MIXED[1]])[0].problem


def test_a_users_folder_is_checked(tmp_path, run_cli):
    folder = tmp_path / "it"
    folder.mkdir()
    (folder / "language.toml").write_text('common_words = "il della"')
    (folder / "cues.toml").write_text('[absent]\nforward = ["non"]\n[scope]\nstop = ["non"]')
    (folder / "concepts.toml").write_text('[concept]\npneumothorax = ["pneumotorace"]')
    said = " ".join(run_cli("language", folder).out.split())
    assert all(part in said for part in ("gallstone", "followups.toml", "[absent] forward"))
    assert "pneumothorax" not in said
    other = folder.rename(tmp_path / "nl")
    (other / "concepts.toml").write_text('[concept]\npneumotorax = ["klaplong"]')
    done = run_cli("language", other)
    assert (done.code, "concepts.toml: [concept] pneumotorax" in done.err) == (2, True)
