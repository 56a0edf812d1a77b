"""Stated categories and follow-ups: agreement with labelled reports.

python benchmarks/followups.py benchmarks/cases/reports*.jsonl [--errors] [--peers]

`--peers` adds openmed for categories and radreport for follow-ups.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from common import share

import radsift

Listed = list[list[tuple]]
_MONTHS = {"day": 1 / 28, "week": 0.25, "month": 1, "year": 12, "annual": 12, "biannual": 6}
_TESTS = {"US": "ultrasound", "XR": "radiograph", "NM": "imaging"}


def f1(truth: Iterable[Iterable[tuple]], found: Iterable[Iterable[tuple]]) -> str:
    pairs = zip(map(Counter, truth), map(Counter, found), strict=True)
    hits, wanted, given = np.array([((own & new).total(), own.total(), new.total()) for own, new in pairs]).T
    score = share(2 * hits, wanted + given) if (wanted + given).any() else "-"
    return f"F1 {score} ({hits.sum()} right of {wanted.sum()}, {(given - hits).sum()} wrong)"


def categories(texts: list[str]) -> Listed:
    return [
        [
            (name, answer.label)
            for name, answer in result.items()
            if answer.label not in (None, "not_mentioned")
        ]
        for result in radsift.load("rads").classify(texts)
    ]


def follow_ups(texts: list[str]) -> Listed:
    return [
        [(each.test, each.months_min, each.months_max, each.conditional) for each in report]
        for report in radsift.followups(texts)
    ]


def by_radreport(texts: list[str]) -> Listed:
    """It gives an interval as words, with one number, and no condition."""
    from radreport import RecommendationExtractor, ReportParser

    def months(interval: str | None) -> float | None:
        count, _, unit = (interval or "").partition(" ")
        return int(count) * _MONTHS[unit.rstrip("s")] if unit else _MONTHS.get(count)

    def whole(text: str) -> object:
        """It reads only the impression, which many reports lack, and does better if all is called so."""
        report = parser.parse(text)
        for section in report.sections:
            section.name = "impression"
        return report

    parser, extractor = ReportParser(), RecommendationExtractor()
    return [
        [
            (
                _TESTS.get(each.modality, (each.modality or "imaging").lower()),
                *[months(each.interval)] * 2,
                False,
            )
            for each in extractor.extract(whole(text)).recommendations
        ]
        for text in texts
    ]


def by_openmed(texts: list[str]) -> Listed:
    """It knows BI-RADS and Lung-RADS."""
    from openmed.clinical.radiology_report import parse_radiology_report

    return [
        [(system.lower().replace("-", "_"), own["assessment_category"].upper())]
        if (system := own["assessment_system"])
        else []
        for own in map(parse_radiology_report, texts)
    ]


def show_errors(cases: list[dict], truth: Listed, found: Listed) -> None:
    for case, own, answered in zip(cases, truth, found, strict=True):
        if Counter(own) != Counter(answered):
            print(f"\n{case['id']}: wanted {own}, found {answered}\n{case['text']}")


def first(listed: Listed, count: int) -> Listed:
    return [[each[:count] for each in own] for own in listed]


def any_listed(listed: Listed) -> Listed:
    return [[()] if own else [] for own in listed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    for name in ("errors", "peers"):
        parser.add_argument(f"--{name}", action="store_true")
    given = parser.parse_args()
    cases = [
        json.loads(line) for path in given.files for line in path.read_text("utf-8").splitlines() if line
    ]
    texts = [case["text"] for case in cases]
    stated = [list(case.get("categories", {}).items()) for case in cases]
    keys = ("test", "months_min", "months_max", "conditional")
    advised = [[tuple(map(each.get, keys)) for each in case.get("followups", ())] for case in cases]
    print(f"{len(cases)} reports")
    readers = {"radsift": (categories, follow_ups), "peer": (by_openmed, by_radreport)}
    for name in readers if given.peers else ["radsift"]:
        read, listed = (reader(texts) for reader in readers[name])
        print(f"{name}, categories:", f1(stated, read))
        print(f"{name}, has a follow-up:", f1(any_listed(advised), any_listed(listed)))
        for count, what in ((1, "test"), (3, "test and interval"), (4, "test, interval and condition")):
            print(f"{name}, {what}:", f1(first(advised, count), first(listed, count)))
        if given.errors and name == "radsift":
            show_errors(cases, stated, read)
            show_errors(cases, advised, listed)


if __name__ == "__main__":
    main()
