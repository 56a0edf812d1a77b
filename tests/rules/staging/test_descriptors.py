from pathlib import Path

import pytest

from radsift.rules.staging import LungStager

ENGLISH = "A 25 mm carcinoma in the right upper lobe."
JAPANESE = "右上葉に25mmの肺癌を認めます。"
LINES = Path(__file__).with_name("descriptors.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_each_descriptor_gives_its_categories(line):
    *expected, text = line.replace("⏎", "\n").split(" ", 3)
    text = text.replace("@", ENGLISH if text.isascii() else JAPANESE)
    [ninth], [eighth] = (LungStager(edition).classify([text]) for edition in (9, 8))
    assert [ninth[name].label for name in "tnm"] == expected
    assert [eighth[name].label for name in "tnm"] == [expected[0], expected[1][:2], expected[2][:3]]


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("Three new liver lesions, up to 2 cm.", "m"),
        ("Innumerable tiny nodules in both lungs.", "tm"),
        ("An 11 mm nodule in the right lower lobe.", "t"),
        ("Conglomerate soft tissue beneath the carina, 28 mm.", "n"),
        ("A 2 cm liver cyst. A 3 mm nodule in the lingula. Ascending aorta 4.2 cm.", ""),
    ],
)
def test_an_unexplained_lesion_that_would_raise_the_stage_is_flagged(text, flagged):
    [result] = LungStager().classify([f"{ENGLISH} {text}"])
    assert [result[name].label for name in "tnm"] == ["T1c", "N0", "M0"]
    assert "".join(name for name in "tnm" if result[name].needs_review) == flagged
