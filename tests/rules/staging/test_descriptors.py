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
