"""The built-in term packs and the assertion engine.

python benchmarks/packs.py DATA_FOLDER

The packs were written against the reports whose text has a CRC-32 not divisible by 3. The rest is scored.
"""

import json
from pathlib import Path

import numpy as np
from common import data_folder, is_held_aside, print_table, read_set, share
from sklearn.metrics import f1_score, precision_score, recall_score

import radsift
from radsift.evaluation.statuses import UNCERTAIN_RULES
from radsift.text.language import BUILT_IN_LANGUAGES, languages_apart

ENGLISH_SETS = ("openi/normal", "openi/findings13", "ctrate/findings18", "medpix/categories")
CASES = Path(__file__).with_name("cases")


def read_cases(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def score_pack(pack, name, texts, truth, findings):
    results = radsift.load(pack).classify(texts)
    grades = np.array([[each[name].certainty or each[name].label for name in findings] for each in results])
    for rule, certainties in UNCERTAIN_RULES.items():
        answers = np.isin(grades, ["present", *certainties])
        scores = [
            measure(truth, answers, average="micro") for measure in (precision_score, recall_score, f1_score)
        ]
        scores += [f1_score(truth, answers, average="macro", zero_division=0), results.needs_review.mean()]
        yield [pack, name, len(texts), rule, *(f"{score:.3f}" for score in scores)]


def main():
    rows = []
    for pack, name in (("chest-xray", "openi/findings13"), ("chest-ct", "ctrate/findings18")):
        texts, labels = read_set(name)
        aside = [row for row, text in enumerate(texts) if is_held_aside(text)]
        truth = np.array(list(labels.values())).T[aside] == "1"
        rows += score_pack(pack, name, [texts[row] for row in aside], truth, list(labels))
    cases = read_cases(CASES / "chest-xray-ja.jsonl")
    findings = sorted({finding for case in cases for finding in case["positive"]})
    truth = np.array([np.isin(findings, case["positive"]) for case in cases])
    rows += score_pack(
        "chest-xray", "model-written, Japanese", [case["text"] for case in cases], truth, findings
    )
    print_table(
        ["Pack", "Set", "Reports", "--uncertain", "Precision", "Recall", "Micro F1", "Macro F1", "Flagged"],
        rows,
    )

    rows = []
    for path in [*data_folder().glob("../cases/assertions.jsonl"), *sorted(CASES.glob("assertions-*.jsonl"))]:
        cases = read_cases(path)
        truth = np.array([case["expected"] for case in cases])
        answers = np.array([radsift.find(case["text"], case["finding"]).label for case in cases])
        negation = f1_score(truth == "absent", answers == "absent")
        rows.append([path.stem, len(cases), share(truth == answers, [1] * len(cases)), f"{negation:.3f}"])
    print_table(["Cases", "Count", "Accuracy", "F1 of absent"], rows)

    rows = []
    for path in sorted(CASES.glob("kinds-*.jsonl")):
        cases = read_cases(path)
        is_right = np.array(
            [radsift.find(case["text"], case["term"]).label in case["accept"] for case in cases]
        )
        kinds = np.array([case["kind"] for case in cases])
        names = list(dict.fromkeys(kinds))
        by_kind = (f"{is_right[kinds == kind].mean():.3f}" for kind in names)
        rows.append([path.stem, len(cases), share(is_right, [1] * len(cases)), *by_kind])
    print_table(["Cases", "Count", "All", *names], rows)

    rows = []
    for path in sorted(CASES.glob("foreign-*.jsonl")):
        for is_english in (False, True):
            cases = [case for case in read_cases(path) if (case["language"] == "en") == is_english]
            covered = (*BUILT_IN_LANGUAGES, *languages_apart())
            cases = [case for case in cases if is_english or case["language"] not in covered]
            refused = sum(radsift.find(case["text"], case["term"]).label is None for case in cases)
            rows.append([path.stem, "English" if is_english else "not covered", len(cases), refused])
    texts = [text for name in ENGLISH_SETS for text in read_set(name)[0]]
    refused = sum(
        "language" in (problem or "") for problem in radsift.load("chest-xray").classify(texts).problems
    )
    print_table(
        ["Cases", "Language", "Count", "Refused"], [*rows, ["public reports", "English", len(texts), refused]]
    )


if __name__ == "__main__":
    main()
