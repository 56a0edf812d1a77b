import io
import re

import pytest
from rich.cells import cell_len
from rich.console import Console

from radsift.evaluation import compare_results, evaluate_results
from radsift.render import print_card, print_comparison, print_evaluation


def printed(print_it, subject, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_it(subject, console)
    return console.file.getvalue()


@pytest.mark.parametrize("width", [60, 80, 200])
def test_no_name_or_figure_is_cut_off(make_results, width):
    names = [f"coronary_calcification_{number}" for number in range(17)] + ["右肺上葉の結節"]
    evaluation = evaluate_results(*make_results(dict.fromkeys(names, ("no", "yes"))), resamples=20)
    text = printed(print_evaluation, evaluation, width)
    assert max(map(cell_len, text.splitlines())) <= width
    for target in evaluation.targets:
        words = [
            word for line in text.splitlines() if line.startswith(f"{target.name} ") for word in line.split()
        ]
        measures = (target.sensitivity, target.specificity, target.f1, target.auroc, target.missed_positives)
        assert {"yes", f"[{target.f1.low:.3f},", *(f"{each.value:.3f}" for each in measures)} <= set(words)


def test_labels_and_ids_are_neither_markup_nor_control_codes(make_results):
    results, labels = make_results({"[/label]": ("[red]a", ":smile:")})
    ids = [f"[b]\x1b[2J{row}" for row in range(60)]
    evaluation = evaluate_results(
        results, labels, ids=ids, second_reader=labels, notes=["[/x]"], resamples=20
    )
    text = printed(print_evaluation, evaluation)
    for expected in (
        "[/label] (positive class: :smile:)",
        "[red]a",
        "[b] [2J",
        "Note: [/x]",
        "Second reader",
    ):
        assert expected in text
    assert "\x1b" not in text
    assert "effusion" not in text


def test_many_classes_show_the_commonest_confusions(make_results):
    evaluation = evaluate_results(*make_results({"site": tuple("abcdefghij")}), resamples=20)
    text = printed(print_evaluation, evaluation)
    assert "Commonest confusions" in text
    assert "Sensitivity" not in text


def test_a_comparison_leads_with_the_best_method(make_results):
    results, labels = make_results({"label": ("no", "yes")})
    perfect = make_results({"label": ("no", "yes")})[0]
    perfect.codes[:, 0] = labels["label"] == "yes"
    comparison = compare_results({"chance": results, "perfect": perfect}, labels, resamples=50)
    text = printed(print_comparison, comparison)
    assert text.index("perfect") < text.index("chance")
    assert f"{comparison.methods[1].difference.value:.3f} [" in text


def test_one_class_and_all_classes_have_tables_of_their_own(make_results):
    evaluation = evaluate_results(*make_results({"site": tuple("abc")}), positive="b", resamples=20)
    one, rest = printed(print_evaluation, evaluation).split("site (all 3 classes)")
    (target,) = evaluation.targets
    assert "site (positive class: b, against the rest)" in one
    assert re.search(rf"Accuracy +{target.accuracy.value:.3f}", one)
    assert re.search(rf"Accuracy +{target.all_classes.accuracy.value:.3f}", rest)


def test_only_exact_intervals_are_marked(make_results):
    results, labels = make_results({"label": ("no", "yes")})
    results.codes[labels["label"] == "yes"] = 1
    text = printed(print_evaluation, evaluate_results(results, labels, resamples=20))
    assert re.findall(r"(?m)^(Accuracy|Sensitivity|Specificity) .*\]\*", text) == ["Sensitivity"]


def test_a_card(card):
    text = printed(print_card, card)
    for expected in (card.title, "3,000", "2e-05", "結節", "-1.000", "[/examples]"):
        assert expected in text
