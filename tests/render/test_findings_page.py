import polars as pl
import pytest

from radsift.render import reports

REPORTS = {
    "<b>2": "The right upper lobe nodule measures 12 mm, previously 9 mm. New 4 mm nodule in the lingula.",
    "hostile": "𠮷 <script>alert(1)</script> &amp; </mark>.\nPossible small left pleural effusion.",
    "clear": "The lungs are clear.",
    "empty": "",
}


@pytest.fixture
def write_page(run_cli, tmp_path):
    pl.DataFrame({"id": list(REPORTS), "text": list(REPORTS.values())}).write_csv(tmp_path / "in.csv")
    return lambda: run_cli("extract", "in.csv", "--out", "page.html")


def test_the_text_is_whole_and_each_attribute_is_marked(write_page, read_page, tmp_path):
    assert "Reports: 4. Findings: 3. Reports needing review: 1. With a problem: 1." in write_page().err
    articles = read_page(tmp_path / "page.html").all("article")
    texts = [article.all("div", "text")[0] for article in articles]
    assert [text.text for text in texts] == list(REPORTS.values())
    assert not any(article.all("script") for article in articles)

    def marked(report, kind):
        return "".join(mark.text for mark in texts[report].all("mark", kind))

    assert [marked(0, kind) for kind in ("side", "site", "size_mm", "prior_size_mm")] == [
        "rightlingula",
        "right upper lobelingula",
        "12 mm4 mm",
        "9 mm",
    ]
    assert (marked(1, "status"), marked(1, "severity")) == ("Possible", "small")
    assert "uncertain (possible)" in articles[1].all("li")[0].text
    assert "No finding listed" in articles[2].text
    assert "Not judged" in articles[3].text
    assert "No finding listed" not in articles[3].text


def test_too_many_reports_are_refused(write_page, tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "MAX_PAGE_REPORTS", 3)
    assert "at most 3 reports" in write_page().err
    assert not (tmp_path / "page.html").exists()


def test_a_reader_filters_and_points(write_page, browser, tmp_path):
    write_page()
    faults = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda message: faults.append(message.text))
        tab.goto((tmp_path / "page.html").as_uri())
        tab.locator("li").nth(1).hover()
        assert tab.locator(".pointed").all_text_contents() == ["New", "4 mm", "nodule", "lingula"]
        tab.focus("#answer")
        tab.keyboard.type("pleural")
        assert tab.locator("article:visible h3 span").all_text_contents() == ["hostile"]
        tab.keyboard.press("Tab")
        tab.keyboard.press("Tab")
        assert tab.locator(".pointed").all_text_contents()[:3] == ["Possible", "small", "left"]
    assert not faults
