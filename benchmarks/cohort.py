"""How often `cohort`'s intervals hold the truth, and their width, beside the sample alone and ppi-python.

python benchmarks/cohort.py DATA_FOLDER
"""

import zlib

import numpy as np
from common import print_table, read_set
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

import radsift
from radsift.cohort.prevalence import corrected, exact_interval

DRAWS = 1000


def simulate(name, truth, answers, size):
    random, rows = np.random.default_rng(0), []
    for _ in range(DRAWS):
        is_sampled = random.permutation(len(truth)) < size
        own = corrected(answers, is_sampled, truth)
        given = [
            each.astype(float) for each in (truth[is_sampled], answers[is_sampled], answers[~is_sampled])
        ]
        (low,), (high,) = ppi_mean_ci(*given, alpha=0.05)
        share = truth[is_sampled].mean()
        # The narrower of the two usual intervals, so as not to flatter ours.
        alone = 2 * 1.96 * np.sqrt(share * (1 - share) / size) or np.ptp(exact_interval(0, size))
        covers = [own.low <= truth.mean() <= own.high, low <= truth.mean() <= high]
        rows.append(
            [
                *covers,
                own.high - own.low,
                high - low,
                alone,
                abs(own.estimate - ppi_mean_pointestimate(*given)[0]),
            ]
        )
    return [name, f"{truth.mean():.3f}", size, *(f"{value:.3f}" for value in np.nanmean(rows, axis=0))]


def main():
    texts, labels = read_set("openi/normal")
    texts, (labels,) = np.array(texts, dtype=object), map(np.array, labels.values())
    answers, half = labels.copy(), np.array([zlib.crc32(text.encode()) % 2 == 0 for text in texts])
    for own in (half, ~half):
        answers[own] = radsift.ReportClassifier().fit(texts[~own], labels[~own]).predict(texts[own])
    rows = [
        simulate("openi/normal", labels == "abnormal", answers == "abnormal", size) for size in (100, 300)
    ]
    random = np.random.default_rng(1)
    for share, size in ((0.3, 100), (0.05, 100), (0.01, 100), (0.01, 500), (0.002, 300)):
        truth = random.random(20_000) < share
        answers = random.random(len(truth)) < np.where(truth, 0.85, 0.02)
        rows.append(simulate("simulated", truth, answers, size))
    print_table(
        [
            "Archive",
            "Prevalence",
            "Sample",
            "Covers",
            "ppi-python covers",
            "Width",
            "ppi-python's width",
            "Sample's width",
            "Estimates differ by",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
