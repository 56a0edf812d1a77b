"""The guideline stager's accuracy. Usage: python benchmarks/staging.py DATA_FOLDER

cases/staging*.jsonl are model-written and model-labelled reports, with categories for both editions.
"""

import csv
import json
from pathlib import Path

from common import data_folder, one_core, print_table, read_set

one_core()

from radsift.evaluation.radnlp import score_radnlp
from radsift.rules.staging import LungStager

LANGUAGES = {"ja": "Japanese", "en": "English"}


def read_radnlp(language):
    folder = data_folder() / "radnlp" / language / "main_task" / "train"
    rows = csv.DictReader((folder / "label.csv").read_text("utf-8").splitlines())
    return [row | {"text": (folder / f"{row['id']}.txt").read_text("utf-8")} for row in rows]


def score(rows, edition, columns=("t", "n", "m")):
    """The fine measures, the coarse joint one, and how well `needs_review` catches the errors."""
    results = LungStager(edition).classify(row["text"] for row in rows)
    labels = {name: [row[column] for row in rows] for name, column in zip("tnm", columns, strict=True)}
    scores = score_radnlp(results, labels)
    fine, joint = scores.fine, scores.fine.joint
    kept = (~results.needs_review).nonzero()[0]
    unflagged = score_radnlp(
        results.take(kept), {name: [labels[name][row] for row in kept] for name in labels}
    )
    figures = (fine.t, fine.n, fine.m, scores.coarse.joint)
    return [
        len(rows),
        f"{joint.value:.3f} [{joint.low:.2f}, {joint.high:.2f}]",
        *(f"{each.value:.3f}" for each in figures),
        f"{results.needs_review.mean():.2f}",
        f"{unflagged.fine.joint.value:.3f}",
    ]


def main():
    measures = ["Reports", "Joint", "T", "N", "M", "Coarse joint", "Flagged", "Joint, unflagged"]
    radnlp = {name: read_radnlp(language) for language, name in LANGUAGES.items()}
    print_table(
        ["RadNLP training set", *measures], [[name, *score(rows, 8)] for name, rows in radnlp.items()]
    )

    table = []
    paths = sorted(Path(__file__).with_name("cases").glob("staging*.jsonl"))
    for path in paths:
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        parts = {"both": rows}
        if path == paths[-1]:
            parts |= {
                name: [row for row in rows if row["language"] == code] for code, name in LANGUAGES.items()
            }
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


if __name__ == "__main__":
    main()
