"""Prediction speed on one core, beside TF-IDF and fastText. No two timed reports are the same.

python benchmarks/speed.py DATA_FOLDER
"""

from common import one_core, print_table, rates, read_set

one_core()

import numpy as np
from peers import FastText, fit_tfidf

from radsift import ReportClassifier


def main():
    rows = []
    for name in ("openi/normal", "openi/patterns", "openi/findings13", "ctrate/findings18"):
        texts, labels = read_set(name)
        codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in labels.values()])
        model = ReportClassifier().fit(texts, labels)
        contenders = {
            "predict_proba": model.predict_proba,
            "fastText": FastText(texts, codes).predict_proba,
            "classify": model.classify,
            "TF-IDF": fit_tfidf(texts, codes).predict_proba,
        }
        own, fast, explained, tfidf = rates(contenders, list(dict.fromkeys(texts)), rounds=15).values()
        speeds = [f"{round(rate, -2):,.0f}" for rate in (own, fast, explained, tfidf)]
        rows.append([name, *speeds[:2], f"{own / fast:.1f}", *speeds[2:], f"{explained / tfidf:.1f}"])
    print_table(["Set", "`predict_proba`", "fastText", "Ratio", "`classify`", "TF-IDF", "Ratio"], rows)


if __name__ == "__main__":
    main()
