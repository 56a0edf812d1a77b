import base64
import hashlib
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from radsift.evaluation import compare_results, evaluate_results
from radsift.render import write_card_page, write_comparison_page, write_evaluation_page

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def evaluation_page(tmp_path, read_page):
    def build(results, labels, **options):
        evaluation = evaluate_results(results, labels, resamples=20, **options)
        write_evaluation_page(evaluation, results, tmp_path / "page.html")
        return evaluation, read_page(tmp_path / "page.html")

    return build


def test_an_evaluation_has_plots_a_confusion_matrix_and_highlighted_errors(make_results, evaluation_page):
    results, labels = make_results({"所見": ("正常", "異常", "$\\x <i>")})
    evaluation, page = evaluation_page(results, labels, ids=["<img src=x>"] * 60)
    roc, precision_recall, calibration, matrix = page.all("svg")
    assert len(roc.all(css_class="series")) == len(precision_recall.all(css_class="series")) == 3
    assert "Calibration: 所見" in calibration.text
    for each in evaluation.targets[0].classes:
        assert f"{each.label}: AUROC {each.auroc.value:.3f}" in roc.text
    counts = [int(cell.text) for cell in matrix.all(css_class="count")]
    assert counts == np.ravel(np.array(evaluation.targets[0].confusion)[:, :-1]).tolist()
    assert len(page.all("article")) == len(evaluation.likely_label_errors) > 0
    error = page.all("article")[0]
    assert (error.all("span")[0].text, error.all("mark")[0].text) == ("<img src=x>", "Small effusion.")
    assert error.all(css_class="text")[0].text == results.texts[0]


def test_a_page_loads_nothing_and_its_policy_allows_just_its_own_code(make_results, evaluation_page):
    _, page = evaluation_page(*make_results({"a": ("0", "1"), "b": ("x", "y", "z")}))
    (policy,) = (each.attributes["content"] for each in page.all("meta") if "http-equiv" in each.attributes)
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    for tag in ("style", "script"):
        (code,) = page.all(tag)
        digest = base64.b64encode(hashlib.sha256(code.text.encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}'" in policy
    for element in page.inside:
        assert not {"style", "src", "href"} & set(element.attributes)
        addresses = {name for name, value in element.attributes.items() if "://" in (value or "")}
        assert addresses <= {"xmlns", "xmlns:xlink"}


def test_rules_get_no_curves(make_results, evaluation_page):
    results, labels = make_results({"label": ("no", "yes")})
    _, page = evaluation_page(
        replace(results, probabilities=None, confidence=results.confidence * np.nan), labels
    )
    assert [plot.attributes["aria-label"] for plot in page.all("svg")] == ["Confusion: label"]
    assert "AUROC" not in page.text
    assert "positive class: yes" in page.text


def test_one_report_is_enough(make_results, evaluation_page):
    _, page = evaluation_page(*make_results({"a": ("0", "1"), "b": ("x", "y", "z")}, rows=1))
    assert "Reports scored: 1." in page.text


def test_a_comparison(make_results, tmp_path, read_page):
    results, labels = make_results({"a": ("0", "1"), "b": ("0", "1")})
    comparison = compare_results({"<b>one": results, "two": results}, labels, resamples=20)
    write_comparison_page(comparison, tmp_path / "page.html")
    cells = [cell.text for cell in read_page(tmp_path / "page.html").all("td")]
    score = comparison.methods[0].score
    assert cells[:2] == ["<b>one", f"{score.value:.3f} [{score.low:.3f}, {score.high:.3f}]"]


def test_a_card_draws_bars_and_lines(card, tmp_path, read_page):
    write_card_page(card, tmp_path / "page.html")
    page = read_page(tmp_path / "page.html")
    assert page.all("h1")[0].text == card.title
    rects = page.all("table")[0].all("rect")
    bars = [(float(bar.attributes["x"]), float(bar.attributes["width"])) for bar in rects]
    assert bars == [(25, 75), (0, 25), (25, 0)]
    assert len(page.all(css_class="series")) == 2
    assert json.loads(json.dumps(card.to_dict(), allow_nan=False))["tables"][0]["rows"][2] == ["odd", None]


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, radsift.render; print({'matplotlib', 'jinja2', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
