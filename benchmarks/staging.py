"""The guideline stager's accuracy. Usage: python benchmarks/staging.py DATA_FOLDER

cases/staging*.jsonl are model-written and model-labelled reports, with categories for both editions.
"""

import csv
import json
import time
from pathlib import Path

from common import data_folder, one_core, print_table, read_set

one_core()

import numpy as np

from radsift.evaluation.radnlp import score_radnlp
from radsift.rules.staging import LungStager

LANGUAGES = {"ja": "Japanese", "en": "English"}


def read_radnlp(language):
    folder = data_folder() / "radnlp" / language / "main_task" / "train"
    rows = csv.DictReader((folder / "label.csv").read_text("utf-8").splitlines())
    return [row | {"text": (folder / f"{row['id']}.txt").read_text("utf-8")} for row in rows]


def score(rows, edition, columns=("t", "n", "m")):
    """RadNLP's fine measures, its coarse joint one, and how well `needs_review` catches the errors.

    Those measures know only the 8th edition's categories. The exact one tells N2a from N2b, and TX from T0.
    """
    results = LungStager(edition).classify(row["text"] for row in rows)
    labels = {name: [row[column] for row in rows] for name, column in zip("tnm", columns, strict=True)}
    scores = score_radnlp(results, labels)
    fine, joint = scores.fine, scores.fine.joint
    is_wrong = (
        np.array([[each[name].label for name in "tnm"] for each in results]) != np.array([*labels.values()]).T
    )
    is_wrong = is_wrong.any(axis=1)
    figures = (fine.t, fine.n, fine.m, scores.coarse.joint)
    return [
        len(rows),
        f"{joint.value:.3f} [{joint.low:.2f}, {joint.high:.2f}]",
        *(f"{each.value:.3f}" for each in figures),
        f"{results.needs_review.mean():.2f}",
        f"{1 - is_wrong.mean():.3f}",
        f"{results.needs_review[is_wrong].sum()} of {is_wrong.sum()}",
    ]


def main():
    measures = ["Reports", "Joint", "T", "N", "M", "Coarse joint", "Flagged", "Exact", "Inexact, flagged"]
    radnlp = {name: read_radnlp(language) for language, name in LANGUAGES.items()}
    print_table(
        ["RadNLP training set", *measures], [[name, *score(rows, 8)] for name, rows in radnlp.items()]
    )

    table = []
    for path in sorted(Path(__file__).with_name("cases").glob("staging*.jsonl")):
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        parts = {"all": rows}
        if "final" in path.stem:
            for code in sorted({row["language"] for row in rows}):
                parts[LANGUAGES[code]] = [row for row in rows if row["language"] == code]
        for edition in (8, 9):
            columns = ("t", f"n{edition}", f"m{edition}")
            table += [
                [path.stem, name, edition, *score(part, edition, columns)] for name, part in parts.items()
            ]
    print_table(["Batch", "Language", "Edition", *measures], table)

    results = LungStager().classify(read_set("ctrate/findings18")[0])
    staged = [each for each in results if not each.problem]
    print_table(
        ["Unselected chest CT reports", "Staged", "Staged and unflagged"],
        [[len(results), len(staged), sum(not each.needs_review for each in staged)]],
    )


def time_stager():
    """One pass over reports that the process has not met, since the stager remembers its rules' wording."""
    stager = LungStager(9)
    stager.classify(["A 25 mm carcinoma in the right upper lobe. cT1cN0M0. ADDENDUM: No effusion."])
    paths = Path(__file__).with_name("cases").glob("staging?.jsonl")
    sets = {
        "Model-written": [
            json.loads(line)["text"] for path in paths for line in path.read_text("utf-8").splitlines()
        ],
        "RadNLP": [row["text"] for language in LANGUAGES for row in read_radnlp(language)],
        "CT-RATE": read_set("ctrate/findings18")[0],
    }
    table = []
    for name, texts in sets.items():
        start = time.process_time()
        stager.classify(texts)
        table.append([name, len(texts), f"{len(texts) / (time.process_time() - start):,.0f}"])
    print_table(["One core", "Reports", "Reports a second"], table)


if __name__ == "__main__":
    time_stager()
    main()
