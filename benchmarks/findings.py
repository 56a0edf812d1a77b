"""Accuracy of `radsift.extract` from head to foot, by region.

Usage: python benchmarks/findings.py [CASES.jsonl ...] [--data DATA_FOLDER] [--misses] [--language CODE]

A case has `text`, `findings` ({name: {status, side, size_mm, change}}) and perhaps `unsure` and `language`.
Without files, it scores cases/reports-*.jsonl, which are model-written and model-labelled. With `--data`, it
also scores the real notes, of which a third is held out. Their labels are a model's too.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from common import one_core, print_table, share

one_core()

import numpy as np

import radsift
from radsift.extraction.concepts import finding_entries

# The findings that the cases are labelled for. Each takes in its finer kinds.
LABELLED = """
intracranial_hemorrhage cerebral_infarct brain_mass hydrocephalus midline_shift cerebral_atrophy
white_matter_disease sinus_disease thyroid_nodule lung_nodule lung_mass consolidation ground_glass_opacity
atelectasis pneumonia pulmonary_edema emphysema bronchiectasis pulmonary_fibrosis pleural_effusion
pleural_thickening pneumothorax pulmonary_embolism cardiomegaly pericardial_effusion hiatal_hernia aneurysm
dissection atherosclerosis venous_thrombosis breast_mass breast_calcification liver_lesion hepatic_steatosis
cirrhosis hepatomegaly splenomegaly gallstone cholecystitis bile_duct_dilatation pancreatitis
pancreatic_lesion adrenal_nodule kidney_cyst kidney_mass urinary_stone hydronephrosis appendicitis
diverticulosis diverticulitis bowel_obstruction pneumoperitoneum ascites abdominal_hernia
prostate_enlargement ovarian_cyst uterine_fibroid disc_herniation disc_bulge spinal_stenosis
foraminal_stenosis spondylolisthesis scoliosis fracture dislocation joint_effusion osteomyelitis tendon_tear
ligament_tear meniscal_tear lymphadenopathy metastasis abscess
"""
ATTRIBUTES = ("status", "side", "size_mm", "change")
WORST_LAST = ("resolved", "better", "stable", "worse", "new")


def read_cases(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def summarise(own):
    """As the labels have it: both sides, the largest size, the worst change."""
    sides = {each.side for each in own} - {None}
    return {
        "status": "present" if any(each.status == "present" for each in own) else "uncertain",
        "side": "bilateral" if len(sides) > 1 else next(iter(sides), None),
        "size_mm": max(each.size_mm or 0 for each in own) or None,
        "change": max(filter(None, (each.change for each in own)), key=WORST_LAST.index, default=None),
    }


def compare(cases, languages):
    """Each case and name with its label and its answer, either of which may be None, and the rows found."""
    reports = radsift.extract([case["text"] for case in cases], LABELLED.split(), languages=languages)
    for case, report in zip(cases, reports, strict=True):
        for name in sorted(
            {*case["findings"], *(each.finding for each in report)} - {*case.get("unsure", ())}
        ):
            own = [each for each in report if each.finding == name]
            yield (
                case,
                name,
                case["findings"].get(name),
                summarise(own) if own else None,
                own or report.problem,
            )


def outcomes(label, answer):
    """An attribute is scored for the findings that were found, wherever the label or the answer has it."""
    if not (label and answer):
        return ["missed" if label else "extra"]
    scored = [key for key in ATTRIBUTES if label.get(key) or answer[key]]
    return ["found", *scored, *(f"wrong {key}" for key in scored if label.get(key) != answer[key])]


def figures(reports):
    """From each report's counts."""
    found, missed, extra = (np.array([each[key] for each in reports]) for key in ("found", "missed", "extra"))
    shares = [f"{found.sum() / max((found + other).sum(), 1):.3f}" for other in (extra, missed)]
    shares.append(share(2 * found, 2 * found + missed + extra))
    for key in ATTRIBUTES:
        scored, wrong = (np.array([each[name] for each in reports]) for name in (key, f"wrong {key}"))
        shares.append(f"{share(scored - wrong, scored, 2)} of {scored.sum()}" if scored.any() else "")
    return [(found + missed).sum(), *shares]


def score(title, cases, options):
    parts = defaultdict(lambda: {id(case): Counter() for case in cases})
    is_mixed = len({case.get("language") for case in cases}) > 1
    for case, name, label, answer, own in compare(cases, options.language):
        results = outcomes(label, answer)
        for part in ("All", case["language"] if is_mixed else finding_entries()[name]["region"]):
            parts[part][id(case)].update(results)
        if options.misses and (faults := [each for each in results if each not in ("found", *ATTRIBUTES)]):
            print(f"{case.get('id', '')} {name}: {', '.join(faults)}. Label {label}, answer {answer}")
            texts = dict.fromkeys(each.evidence.text for each in own) if answer else [own or case["text"]]
            print(*(f"    {text!r}" for text in texts), sep="\n")
    rows = [[name, *figures(parts[name].values())] for name in sorted(parts)]
    print_table([f"{title}, {len(cases)} reports", "Labels", "Precision", "Recall", "F1", *ATTRIBUTES], rows)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--data", type=Path, help="the folder that holds body/notes.jsonl")
    parser.add_argument("--misses", action="store_true", help="print each wrong answer, with its text")
    parser.add_argument("--language", action="append", default=[], help="settle the language, or add one")
    options = parser.parse_args()
    for path in options.cases or sorted(Path(__file__).with_name("cases").glob("reports-*.jsonl")):
        score(path.stem, read_cases(path), options)
    if options.data:
        notes = read_cases(options.data / "body" / "notes.jsonl")
        for title, is_held in (("Real notes, studied", False), ("Real notes, held out", True)):
            score(
                title,
                [note for note in notes if (zlib.crc32(note["text"].encode()) % 3 == 0) == is_held],
                options,
            )


if __name__ == "__main__":
    main()
