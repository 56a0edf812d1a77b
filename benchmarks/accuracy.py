"""The default method beside TF-IDF and fastText, by grouped 5-fold cross-validation.

python benchmarks/accuracy.py DATA_FOLDER [SET...]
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


def main():
    scores, reviews = [], []
    for name in sys.argv[2:] or SETS:
        settings = make_settings()
        data = prepare(settings, *read_set(name))
        texts, truth = np.array(data.examples.corpus.texts, dtype=object), data.examples.codes
        found = evaluate_results(cross_validate(settings, data, 5), data.labels(), clusters=data.clusters)
        own = {"accuracy": found.targets[0].accuracy, "macro F1": found.macro_f1, "micro F1": found.micro_f1}[
            SETS[name]
        ]
        row = [name, SETS[name], f"{own.value:.3f} [{own.low:.3f}, {own.high:.3f}]"]
        for fit in (fit_tfidf, FastText):
            answers = np.zeros_like(truth)
            for training, testing in data.folds(5, settings.seed):
                answers[testing] = (
                    fit(texts[training], truth[training]).predict(texts[testing]).reshape(len(testing), -1)
                )
            row.append(f"{measure(SETS[name], truth, answers):.3f}")
        scores.append(row)
        worst = [
            max(
                (getattr(target, key).value for target in found.targets if getattr(target, key)), default=None
            )
            for key in ("calibration_error", "unflagged_error", "missed_positives")
        ]
        shares = [1 - found.needs_review.value, *worst]
        reviews.append([name, *("-" if share is None else f"{share:.3f}" for share in shares)])
    print_table(["Set", "Measure", "radsift", "TF-IDF", "fastText"], scores)
    print_table(
        ["Set", "Unflagged", "Calibration error", "Wrong among unflagged", "Positives missed"], reviews
    )


if __name__ == "__main__":
    main()
