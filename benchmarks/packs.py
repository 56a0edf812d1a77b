"""The built-in term packs and the assertion engine.

python benchmarks/packs.py DATA_FOLDER

The packs were written against the reports whose text has a CRC-32 not divisible by 3. The rest is scored.
"""

import json
import zlib
from pathlib import Path

import numpy as np
from common import data_folder, print_table, read_set
from sklearn.metrics import f1_score, precision_score, recall_score

import radsift

CASES = Path(__file__).with_name("cases")
POSITIVE = {"present or uncertain": ("present", "uncertain"), "present only": ("present",)}


def read_cases(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def score_pack(pack, name, texts, truth, findings):
    results = radsift.load(pack).classify(texts)
    labels = np.array([[result[finding].label for finding in findings] for result in results])
    for rule, statuses in POSITIVE.items():
        answers = np.isin(labels, statuses)
        scores = [
            measure(truth, answers, average="micro") for measure in (precision_score, recall_score, f1_score)
        ]
        scores += [f1_score(truth, answers, average="macro", zero_division=0), results.needs_review.mean()]
        yield [pack, name, len(texts), rule, *(f"{score:.3f}" for score in scores)]


def main():
    rows = []
    for pack, name in (("chest-xray", "openi/findings13"), ("chest-ct", "ctrate/findings18")):
        texts, labels = read_set(name)
        aside = [row for row, text in enumerate(texts) if zlib.crc32(text.encode()) % 3 == 0]
        truth = np.array(list(labels.values())).T[aside] == "1"
        rows += score_pack(pack, name, [texts[row] for row in aside], truth, list(labels))
    cases = read_cases(CASES / "chest-xray-ja.jsonl")
    findings = sorted({finding for case in cases for finding in case["positive"]})
    truth = np.array([np.isin(findings, case["positive"]) for case in cases])
    rows += score_pack(
        "chest-xray", "model-written, Japanese", [case["text"] for case in cases], truth, findings
    )
    print_table(
        ["Pack", "Set", "Reports", "Positive", "Precision", "Recall", "Micro F1", "Macro F1", "Flagged"], rows
    )

    rows = []
    for path in [*data_folder().glob("../cases/assertions.jsonl"), *sorted(CASES.glob("assertions-*.jsonl"))]:
        cases = read_cases(path)
        truth = np.array([case["expected"] for case in cases])
        answers = np.array([radsift.find(case["text"], case["finding"]).label for case in cases])
        negation = f1_score(truth == "absent", answers == "absent")
        rows.append([path.stem, len(cases), f"{(truth == answers).mean():.3f}", f"{negation:.3f}"])
    print_table(["Cases", "Count", "Accuracy", "F1 of absent"], rows)


if __name__ == "__main__":
    main()
