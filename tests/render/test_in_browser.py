"""The pages in Chromium, with real keys and clicks."""

import io

import numpy as np
import pytest
from PIL import Image

from radsift.evaluation import compare_results, evaluate_results
from radsift.render import write_card_page, write_comparison_page, write_evaluation_page

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

A4_BETWEEN_MARGINS = {"width": 703, "height": 1000}
LONG = "coronary_artery_wall_calcification_of_any_degree_or_extent"


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if a script does, or if the page's policy refuses anything."""
    faults = []
    with browser.new_context(viewport={"width": 1024, "height": 768}) as context:

        def open_tab(path):
            tab = context.new_page()
            tab.on("pageerror", lambda error: faults.append(error))
            tab.on("console", lambda message: faults.append(message.text))
            tab.goto(path.resolve().as_uri())
            return tab

        yield open_tab
    assert not faults


def search(tab, words):
    tab.click("#search")
    tab.keyboard.press("Control+A")
    tab.keyboard.type(words)
    return tab.locator("article:visible h3 span").all_text_contents()


def download(tab, figure, kind):
    with tab.expect_download() as saved:
        tab.locator("figure").nth(figure).get_by_role("button", name=kind).click()
    return saved.value


def assert_drawn_in_colour(png):
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)
    assert (pixels.max(axis=2) < 60).mean() < 0.03
    assert (np.abs(pixels - (0, 114, 178)).max(axis=2) < 60).any()


def test_nothing_is_wider_than_the_paper(make_results, card, visit, tmp_path):
    many = tuple(f"{LONG}_{number}" for number in range(40))
    results, labels = make_results({LONG: ("no", "yes"), **dict.fromkeys("abc", ("0", "1")), "site": many})
    labels["a"] = [None, *labels["a"][1:]]
    evaluation = evaluate_results(results, labels, second_reader=labels, resamples=20)
    write_evaluation_page(evaluation, results, tmp_path / "evaluation.html")
    methods = dict.fromkeys((f"method_{number}" for number in range(14)), results)
    write_comparison_page(compare_results(methods, labels, resamples=20), tmp_path / "comparison.html")
    write_card_page(card, tmp_path / "card.html")
    for path in tmp_path.glob("*.html"):
        tab = visit(path)
        tab.set_viewport_size(A4_BETWEEN_MARGINS)
        tab.emulate_media(media="print")
        edges = tab.locator("table:visible, figure > svg:visible").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().right)"
        )
        assert max(edges) <= A4_BETWEEN_MARGINS["width"] + 1, path.name
        assert not tab.locator(".target > .beside:not(:visible)").count()


def test_a_plot_keeps_its_look_when_pasted_or_downloaded(make_results, visit, tmp_path):
    results, labels = make_results({"所見": ("正常", "<b>&")})
    write_evaluation_page(evaluate_results(results, labels, resamples=20), results, tmp_path / "page.html")
    tab = visit(tmp_path / "page.html")
    svg, png = download(tab, 0, "SVG"), download(tab, 0, "PNG")
    assert (svg.suggested_filename, png.suggested_filename) == ("roc-所見.svg", "roc-所見.png")
    assert Image.open(png.path()).info["dpi"] == pytest.approx((600, 600), abs=0.01)
    assert_drawn_in_colour(png.path().read_bytes())

    svg.save_as(tmp_path / "saved.svg")
    (tmp_path / "pasted.html").write_text(
        tab.locator("svg").first.evaluate("plot => plot.outerHTML"), "utf-8-sig"
    )
    for name in "saved.svg", "pasted.html":
        plot = visit(tmp_path / name).locator("svg")
        assert "<b>&: AUROC" in plot.text_content()
        assert_drawn_in_colour(plot.screenshot())


def test_search_crosses_line_breaks_and_an_abnormal_report_looks_so(run_cli, visit, tmp_path):
    (tmp_path / "reports.csv").write_text(
        'id,text\nwrapped,"Small pleural\n  effusion. Ground-\nglass opacity."\n'
        'japanese,"右肺に結\n節を認める。"\nhernia,Large hiatal hernia.\nwell,No acute disease.\n',
        "utf-8",
    )
    assert run_cli("predict", "chest-xray", "reports.csv", "--out", "page.html").code == 0
    tab = visit(tmp_path / "page.html")
    assert search(tab, "Pleural effusion") == search(tab, "ground-glass") == ["wrapped"]
    assert search(tab, "結節") == ["japanese"]
    assert search(tab, "smallpleural") == []
    for words, status, marks in (("hernia", "absent", True), ("well", "present", False)):
        assert search(tab, words) == [words]
        expect(tab.locator("article:visible li:visible")).to_have_text(f"no_finding {status}")
        assert bool(tab.locator("article:visible mark.found").count()) == marks


def test_a_packs_disagreements_are_quoted_and_can_be_filtered(run_cli, visit, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "test.csv").write_text(
        "id,text,effusion,pneumothorax\na,Small effusion.,0,0\nb,No effusion.,0,1\nc,No pneumothorax.,0,0\n"
    )
    done = run_cli("evaluate", "chest-xray", tmp_path / "private" / "test.csv", "--html", "page.html")
    assert "0 (not_mentioned)" in done.out
    tab = visit(tmp_path / "page.html")
    origin = tab.locator(".facts").first.inner_text().split()
    assert {"chest-xray", "test.csv"} <= set(origin)
    assert "private" not in tab.content()
    expect(tab.locator("article mark.term")).to_have_text("effusion")
    tab.focus("#answer")
    tab.keyboard.type("effusion")
    expect(tab.locator("article:visible h3 span")).to_have_text("a")


def test_a_stagers_disagreements_give_its_rule(run_cli, visit, tmp_path):
    (tmp_path / "test.csv").write_text("id,text,t\na,A 34 mm carcinoma in the left upper lobe.,T1c\nb,,T3\n")
    run_cli("evaluate", "lung-tnm9", "test.csv", "--html", "page.html")
    tab = visit(tmp_path / "page.html")
    expect(tab.locator("article")).to_contain_text(["so T2a", "(no answer)"])


def test_certainty_is_shown_and_can_be_chosen(run_cli, visit, tmp_path):
    (tmp_path / "reports.csv").write_text("id,text\na,Probable edema.\nb,Possible edema.\nc,Edema.\n")
    run_cli("find", "reports.csv", "--term", "edema", "--out", "page.html")
    tab = visit(tmp_path / "page.html")
    answers = ["edema uncertain probable", "edema uncertain possible", "edema present"]
    expect(tab.locator("article li")).to_have_text(answers)
    tab.focus("#answer")
    for ids in ["c"], ["a", "b"], ["b"], ["a"]:
        tab.keyboard.press("ArrowDown")
        expect(tab.locator("article:visible h3 span")).to_have_text(ids)
