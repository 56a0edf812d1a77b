import re
import shutil
from pathlib import Path

import pytest

import radsift

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_python_example_runs(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(examples.path, "labelled.csv")
    exec(block("python.md", "python"), {})
    assert radsift.load("model").task.names == ["label"]


def test_the_example_pack_and_language_work(tmp_path):
    (tmp_path / "pack.toml").write_text(block("term-packs.md", "toml"))
    result = radsift.load(tmp_path / "pack.toml").classify(
        ["No renal calculi. The renal pelvis is dilated."]
    )[0]
    assert (result["stone"].label, result["dilatation"].label) == ("absent", "present")
    (tmp_path / "de.toml").write_text(block("languages.md", "toml"))
    assert (
        radsift.find("Befund: Erguss nicht nachweisbar.", "Erguss", languages=[tmp_path / "de.toml"]).label
        == "absent"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
