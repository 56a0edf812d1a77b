"""The default method with few labels, and its review flags where they are strained.

python benchmarks/few_labels.py DATA_FOLDER [curve|screening|reviewed|slow]...
"""

import sys

from common import SETS, measure, one_core, print_table, read_set

one_core()

from functools import cache

import numpy as np

from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.selection import train

SAMPLES = 6
ABNORMAL_SHARE = 0.05


@cache
def labelled(name):
    return prepare(make_settings(), *read_set(name))


def halves(data, seed):
    """The rows to draw labels from, in random order, and the rows to test on. No text is in both."""
    pool, test = data.folds(2, seed // 2)[seed % 2]
    return np.random.default_rng(seed).permutation(pool), test


def answer(data, rows, test, method="evidence", **options):
    model = train(make_settings(method, options), data.take(rows)).model
    return model.classify(data.examples.corpus.take(test).texts, evidence=False)


def trial(data, count, seed, **settings):
    pool, test = halves(data, seed)
    return answer(data, pool[:count], test, **settings), test


def curve():
    table = []
    for name in ("ctrate/findings18", "openi/findings13", "openi/normal"):
        data = labelled(name)
        for count in (30, 100):
            scores = np.zeros((2, SAMPLES))
            for way, seed in np.ndindex(scores.shape):
                results, rest = trial(data, count, seed, known_findings=not way)
                scores[way, seed] = measure(SETS[name], data.examples.codes[rest], results.codes)
            table.append(
                [name, SETS[name], count, *(f"{own.mean():.3f} ± {own.std():.3f}" for own in scores)]
            )
    print_table(["Set", "Measure", "Labels", "Default", "known_findings=false"], table)


def promises(title, trials):
    """The unflagged share and its error, as the reports are mixed and as a screening archive would be."""
    data, figures = labelled("openi/normal"), []
    for results, rest in trials:
        truth = data.examples.codes[rest, 0]
        is_abnormal = truth == data.examples.task.targets[0].positive
        passes, is_wrong = ~results.needs_review, results.codes[:, 0] != truth
        screening = np.where(is_abnormal, ABNORMAL_SHARE, 1 - ABNORMAL_SHARE) / np.bincount(truth)[truth]
        figures.append([])
        for weights in (np.full(len(rest), 1 / len(rest)), screening):
            figures[-1] += [weights @ passes, weights @ (passes & is_wrong) / max(weights @ passes, 1e-9)]
    spreads = zip(np.mean(figures, axis=0), np.min(figures, axis=0), np.max(figures, axis=0), strict=True)
    columns = ["Labels", "Unflagged", "Wrong among them", "Unflagged at 5% abnormal", "Wrong among them"]
    print_table(columns, [[title, *("{:.3f} ({:.3f} to {:.3f})".format(*each) for each in spreads)]])


def screening():
    data = labelled("openi/normal")
    promises("300 at random", (trial(data, 300, seed) for seed in range(2 * SAMPLES)))


def slow():
    data = labelled("openi/normal")
    promises("300 at random, encoder", (trial(data, 300, seed, method="encoder") for seed in range(4)))


def reviewed():
    data = labelled("openi/normal")

    def retrained(seed, kept):
        pool, test = halves(data, seed)
        first, rest = pool[:100], pool[100:]
        hardest = rest[np.argsort(answer(data, first, rest).confidence[:, 0])[:200]]
        return answer(data, np.r_[first[:kept], hardest], test), test

    promises("100 at random and the 200 least certain", (retrained(seed, 100) for seed in range(SAMPLES)))
    promises("Those 200 alone", (retrained(seed, 0) for seed in range(SAMPLES)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (curve, screening, reviewed, slow)}
    for name in sys.argv[2:] or parts:
        parts[name]()
