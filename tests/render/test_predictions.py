from dataclasses import replace

import numpy as np
import pytest

from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.core.task import Task
from radsift.render import MAX_PAGE_REPORTS, open_predictions_page


def batch_of(results):
    ids = [f'"><b>{row:03}' for row in range(len(results))]
    return ReportBatch(ids, list(results.texts), results.problems)


@pytest.fixture
def page_of(tmp_path, read_page):
    def build(*batches, notice=None):
        with open_predictions_page(tmp_path / "page.html", "Predictions", notice) as page:
            for results in batches:
                page.write(batch_of(results), results)
        assert [path.name for path in tmp_path.iterdir()] == ["page.html"]
        return read_page(tmp_path / "page.html")

    return build


def test_every_report_is_shown_whole_and_as_text(make_results, page_of):
    results, _ = make_results({"<u>label": ("<i>no", "yes")}, rows=20)
    page = page_of(results, results, notice="Model-written <reports>.")
    articles = page.all("article")
    assert [each.all(css_class="text")[0].text for each in articles] == [*results.texts] * 2
    assert [each.all("span")[0].text for each in articles] == batch_of(results).ids * 2
    assert ["data-review" in each.attributes for each in articles] == results.needs_review.tolist() * 2
    answer = results[0]["<u>label"]
    assert articles[0].all("li")[0].text == f"<u>label {answer.label} {answer.confidence:.3f}"
    assert f"Needs review ({2 * results.needs_review.sum()})" in page.text
    assert page.all(css_class="notice")[0].text == "Model-written <reports>."
    assert len(page.all("script")) == 1


def test_overlapping_evidence_with_terms_and_cues(make_results, page_of):
    results, _ = make_results({"a": ("absent", "present"), "b": ("absent", "present")}, rows=1)
    results = replace(
        results,
        texts=["No effusion but a nodule. Fine."],
        codes=np.array([[0, 1]]),
        evidence=np.array([[[[0, 15]], [[12, 25]]]]),
        terms=np.array([[[[3, 11]], [[18, 24]]]]),
        cues=np.array([[[[0, 2]], [[-1, -1]]]]),
    )
    page = page_of(results)
    assert page.all(css_class="text")[0].text == results.texts[0]
    for place, evidence in (("0", "No effusion but"), ("1", "but a nodule.")):
        assert "".join(m.text for m in page.all("mark") if place in m.attributes["data-for"]) == evidence
    assert [mark.text for mark in page.all("mark", "term")] == ["effusion", "nodule"]
    assert [mark.text for mark in page.all("mark", "cue")] == ["No"]


def test_many_targets_fold_the_negatives_away(make_results, page_of):
    results, _ = make_results(dict.fromkeys("abcdef", ("present", "absent", "not_mentioned")), rows=1)
    task = Task(tuple(replace(target, is_status=True) for target in results.task.targets))
    (article,) = page_of(replace(results, task=task, codes=np.array([[1, 2, 0, 2, 2, 1]]))).all("article")
    found, folded = ([name.text for name in each.all("span")] for each in article.all("ol"))
    assert (found, folded) == (["c"], list("abdef"))
    assert article.all("summary")[0].text == "5 other answers"


@pytest.mark.parametrize(("code", "kind"), [(0, "found"), (1, "clear")])
def test_a_trained_models_no_finding_is_never_folded_away(make_results, page_of, code, kind):
    results, _ = make_results(dict.fromkeys(["No Finding", *"abcde"], (0, 1)), rows=1)
    (article,) = page_of(replace(results, codes=np.array([[code, 0, 0, 0, 0, 0]]))).all("article")
    assert [name.text for name in article.all("ol")[0].all("span")] == ["No Finding"]
    assert [mark.text for mark in article.all("mark", kind)] == ["Small effusion."]


def test_a_report_that_was_not_judged_shows_its_problem_and_no_answer(make_results, page_of):
    results, _ = make_results({"label": ("normal", "abnormal")}, rows=1)
    results = replace(results, codes=np.array([[-1]]), texts=["\ud800"], problems=["unreadable text"])
    (article,) = page_of(replace(results, evidence=results.evidence * 0 - 1)).all("article")
    assert "unreadable text" in article.text
    assert not article.all("li")


def test_an_open_stage_shows_its_range(make_results, page_of):
    results, _ = make_results({"n": ("N0", "N3"), "stage": ("IIIA", "IIIB", "IIIC")}, rows=1)
    page = page_of(replace(results, codes=np.array([[1, -1]]), ranges=np.array([[[-1, -1], [1, 2]]])))
    assert [answer.text for answer in page.all("b", "found")] == ["N3", "IIIB to IIIC"]
    assert "stage: IIIB to IIIC (1)" in page.all("select")[1].text


def test_no_reports_give_an_empty_page(page_of):
    assert "All reports (0)" in page_of().text


def test_too_many_reports_are_refused_and_the_earlier_page_stays(make_results, page_of, tmp_path):
    (tmp_path / "page.html").write_text("earlier")
    first, rest = (make_results({"label": ("0", "1")}, rows)[0] for rows in (1, MAX_PAGE_REPORTS))
    with pytest.raises(InputError, match="at most 10,000 reports"):
        page_of(first, rest)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
