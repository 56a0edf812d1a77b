"""Accuracy of `radsift.extract`. Usage: python benchmarks/extraction.py DATA_FOLDER

cases/extract-*.jsonl are model-written and model-labelled reports. A third of Open-I is held out: the rules
were not studied on it.
"""

import csv
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from common import data_folder, is_held_aside, print_table, share

import radsift

try:
    from openmed.clinical.radiology_finding import extract_radiology_findings
except ImportError:
    extract_radiology_findings = None

# Open-I's headings that take a side: the finding or term for each, and a pattern for its words.
FINDINGS = {
    "Pleural Effusion": ("pleural_effusion", "effusion"),
    "Pulmonary Atelectasis": ("atelectasis", "atelecta"),
    "Pneumothorax": ("pneumothorax", "pneumothora"),
    "Pneumonia": ("pneumonia", "pneumonia"),
    "Consolidation": ("consolidation", "consolidat"),
    "Nodule": ("lung_nodule", "nodul"),
    "Calcified Granuloma": ("lung_nodule", "granuloma"),
    "Granuloma": ("lung_nodule", "granuloma"),
    "Mass": ("lung_mass", "mass"),
    "Cicatrix": ("pulmonary_fibrosis", "scar"),
    "Fractures, Bone": ("fracture", "fracture"),
}
TERMS = {
    "Opacity": ("opacity", "opacit"),
    "Infiltrate": ("infiltrate", "infiltrat"),
    "Airspace Disease": ("airspace disease", "air ?space disease"),
    "Density": ("density", "densit"),
}
SIDE_WORDS = {"left": "left|lingula", "right": "right", "bilateral": "bilateral|both|bibas|biapical"}
WORST_LAST = {
    "change": ("resolved", "better", "stable", "worse", "new"),
    "severity": ("mild", "moderate", "severe"),
}
ATTRIBUTES = ("side", "size_mm", "prior_size_mm", "change", "severity")
# The findings that the cases are labelled for.
LABELLED = """
    aneurysm atelectasis atherosclerosis bronchiectasis cardiomegaly consolidation emphysema fracture
    ground_glass_opacity hiatal_hernia lung_mass lung_nodule lymphadenopathy metastasis pericardial_effusion
    pleural_effusion pleural_thickening pneumonia pneumothorax pulmonary_edema pulmonary_embolism
    pulmonary_fibrosis
"""


def one_side(sides):
    sides = set(filter(None, sides))
    return "bilateral" if len(sides) > 1 else next(iter(sides), None)


def read_openi():
    """Each distinct text, with the side that its coders gave each finding."""
    reports = {}
    with (data_folder() / "openi" / "reports.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            sides = defaultdict(list)
            for heading, *qualifiers in (code.strip().split("/") for code in row["mesh"].split(";")):
                if heading in FINDINGS | TERMS:
                    sides[(FINDINGS | TERMS)[heading][0]] += [
                        each for each in qualifiers if each in SIDE_WORDS
                    ]
            text = f"FINDINGS: {row['findings']}\nIMPRESSION: {row['impression']}"
            reports[text] = {name: one_side(found) for name, found in sides.items() if found}
    return reports


def words_for(name):
    return "|".join(pattern for own, pattern in (FINDINGS | TERMS).values() if own == name)


def sides_by_radsift(texts):
    names = [[name for name, _ in table.values()] for table in (FINDINGS, TERMS)]
    for report in radsift.extract(texts, *names):
        yield lambda name, report=report: [each.side for each in report if each.finding == name]


def sides_by_sentence(texts):
    for text in texts:
        yield lambda name, text=text: [
            one_side(side for side, words in SIDE_WORDS.items() if re.search(words, sentence))
            for sentence in text.lower().split(".")
            if re.search(words_for(name), sentence)
        ]


def sides_by_openmed(texts):
    for found in map(extract_radiology_findings, texts):
        yield lambda name, found=found: [
            each["laterality"] if each["laterality"] in SIDE_WORDS else None
            for each in found
            if re.search(words_for(name), each["finding"].lower())
        ]


def score_sides(reports, reader):
    answers = [
        (find(name), side)
        for find, sides in zip(reader(list(reports)), reports.values(), strict=True)
        for name, side in sides.items()
    ]
    is_right = [one_side(found) == side for found, side in answers if found]
    return [
        len(answers),
        f"{len(is_right) / len(answers):.3f}",
        f"{sum(is_right) / len(is_right):.3f}",
        share([one_side(found) == side for found, side in answers], [1] * len(answers)),
    ]


def summarise(report):
    """One entry for each name, as the labels have it: both sides, the largest size, the worst change."""
    entries = {}
    for name in {each.finding for each in report}:
        own = [each for each in report if each.finding == name]
        largest = max(own, key=lambda each: each.size_mm or 0)
        entries[name] = {"side": one_side(each.side for each in own)}
        entries[name] |= {"size_mm": largest.size_mm, "prior_size_mm": largest.prior_size_mm}
        for key, order in WORST_LAST.items():
            entries[name][key] = max(
                filter(None, (getattr(each, key) for each in own)), key=order.index, default=None
            )
    return entries


def score_cases(rows):
    """An attribute is scored for the findings that were found, wherever the label or the answer has it."""
    counts = Counter()
    reports = radsift.extract((row["text"] for row in rows), LABELLED.split())
    for row, report in zip(rows, reports, strict=True):
        found = summarise(report)
        for name in (found.keys() | row["findings"].keys()) - set(row["unsure"]):
            label, answer = row["findings"].get(name), found.get(name)
            counts["both" if label and answer else "one"] += 1
            for key in ATTRIBUTES if label and answer else ():
                if label.get(key) or answer[key]:
                    counts[key] += 1
                    counts[key, "right"] += label.get(key) == answer[key]
    shares = (f"{counts[key, 'right'] / max(counts[key], 1):.2f} of {counts[key]}" for key in ATTRIBUTES)
    return [len(rows), f"{2 * counts['both'] / (2 * counts['both'] + counts['one']):.3f}", *shares]


def main():
    reports = read_openi()
    held_out = {text: sides for text, sides in reports.items() if is_held_aside(text)}
    readers = {"radsift": sides_by_radsift, "Side words in the sentence": sides_by_sentence}
    readers |= {"openmed": sides_by_openmed} if extract_radiology_findings else {}
    print_table(
        ["Open-I", "Reader", "Codes with a side", "Found", "Side right, of those found", "Of all"],
        [
            [part, name, *score_sides(own, reader)]
            for part, own in (("Held out", held_out), ("All", reports))
            for name, reader in readers.items()
        ],
    )

    table = []
    for path in sorted(Path(__file__).with_name("cases").glob("extract-*.jsonl")):
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        for language in sorted({row["language"] for row in rows}):
            table.append(
                [path.stem, language, *score_cases([row for row in rows if row["language"] == language])]
            )
    print_table(["Batch", "Language", "Reports", "Findings, F1", *ATTRIBUTES], table)


if __name__ == "__main__":
    main()
