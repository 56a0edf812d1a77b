import json

import numpy as np
import pytest

from radsift.core.errors import InputError
from radsift.evaluation import compare_results, evaluate_results


def test_a_paired_difference_shows_what_overlapping_intervals_hide(binary_results):
    labels = {"label": ["abnormal"] * 400}
    good, worse = binary_results([0.9] * 300 + [0.1] * 100), binary_results([0.9] * 288 + [0.1] * 112)
    comparison = compare_results({"worse": worse, "good": good}, labels, seconds={"good": 2.5})
    first, second = comparison.methods
    assert (comparison.measure, comparison.best, first.difference) == ("accuracy", "good", None)
    assert (first.seconds, second.seconds) == (2.5, None)
    assert second.score.high > first.score.low
    assert second.difference.value == pytest.approx(-0.03)
    assert second.difference.high < 0
    assert second.evaluation == evaluate_results(worse, labels)
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["best"] == "good"


def test_several_targets_are_ranked_by_macro_f1(random_results):
    (fitting, labels), (unrelated, _) = random_results([2, 2]), random_results([2, 2], seed=1)
    comparison = compare_results({"unrelated": unrelated, "fitting": fitting}, labels, resamples=50)
    first, second = (each.evaluation.macro_f1.value for each in comparison.methods)
    assert (comparison.measure, comparison.best) == ("macro_f1", "fitting")
    assert comparison.methods[1].difference.value == pytest.approx(second - first)


def test_a_note_about_one_method_names_it(binary_results):
    results = {"whole": binary_results([0.9, 0.1]), "gappy": binary_results([0.9, np.nan])}
    notes = compare_results(results, {"label": ["abnormal", "normal"]}, notes=["Five folds."]).notes
    assert [note.split()[0] for note in notes] == ["Five", "gappy:"]


def test_methods_need_the_same_reports(binary_results):
    with pytest.raises(InputError, match="same reports"):
        compare_results({"a": binary_results([0.9]), "b": binary_results([0.9, 0.1])}, {"label": ["normal"]})
