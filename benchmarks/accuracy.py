"""The default method beside TF-IDF and fastText, by grouped 5-fold cross-validation.

python benchmarks/accuracy.py DATA_FOLDER [--encoder] [SET...]

--encoder scores a fine-tuned all-MiniLM-L6-v2 on the same folds instead, which takes about half an hour.
"""

import sys

from common import SETS, measure, one_core, print_table, read_set

one_core()

import numpy as np
from peers import FastText, fit_tfidf

from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.evaluation import evaluate_results
from radsift.selection.cross_validation import cross_validate

MEASURES = SETS | {"birads/findings": "macro F1"}


def labelled(name):
    """BI-RADS 4 to 6 are pooled, as 5 and 6 have only a few reports."""
    texts, labels = read_set(name)
    return texts, {"label": [min(each, "4") for each in labels["label"]]} if "birads" in name else labels


def cross_validated(name, method):
    settings = make_settings(method)
    data = prepare(settings, *labelled(name))
    found = evaluate_results(cross_validate(settings, data, 5), data.labels(), clusters=data.clusters)
    own = {
        "accuracy": found.targets[0].accuracy,
        "macro F1": found.macro_f1 or found.targets[0].macro.f1,
        "micro F1": found.micro_f1,
    }[MEASURES[name]]
    return data, found, [name, MEASURES[name], f"{own.value:.3f} [{own.low:.3f}, {own.high:.3f}]"]


def main():
    scores, reviews, names = [], [], [each for each in sys.argv[2:] if each != "--encoder"] or MEASURES
    if "--encoder" in sys.argv:
        print_table(["Set", "Measure", "encoder"], (cross_validated(name, "encoder")[2] for name in names))
        return
    for name in names:
        data, found, row = cross_validated(name, "evidence")
        texts, truth = np.array(data.examples.corpus.texts, dtype=object), data.examples.codes
        for fit in (fit_tfidf, FastText):
            answers = np.zeros_like(truth)
            for training, testing in data.folds(5, make_settings().seed):
                answers[testing] = (
                    fit(texts[training], truth[training]).predict(texts[testing]).reshape(len(testing), -1)
                )
            row.append(f"{measure(MEASURES[name], truth, answers):.3f}")
        scores.append(row)
        pooled = (found.unflagged_error, found.missed_positives or found.targets[0].missed_positives)
        shares = [
            1 - (found.flagged_answers or found.needs_review).value,
            max(target.calibration_error.value for target in found.targets),
            *(each and each.value for each in pooled),
        ]
        reviews.append([name, *("-" if share is None else f"{share:.3f}" for share in shares)])
    print_table(["Set", "Measure", "radsift", "TF-IDF", "fastText"], scores)
    print_table(
        ["Set", "Answers unflagged", "Calibration error", "Wrong among unflagged", "Positives missed"],
        reviews,
    )


if __name__ == "__main__":
    main()
