"""radsift's packs beside medspaCy and openmed, on real reports. It needs Python 3.12 or --peer-python.

    python benchmarks/rivals.py DATA_FOLDER [--peer-python PATH] [--studied]

Both peers look for the expressions in synonyms.toml, and judge them by their own rules of context.
benchmarks/README.md has the method.
"""

import argparse
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
from common import is_held_aside, print_table, read_set, resamples, with_interval

# By pack: its set, and the average of F1.
SETS = {
    "chest-xray": ("openi/findings13", "micro"),
    "chest-ct": ("ctrate/findings18", "macro"),
    "whole-body": ("body/notes", "micro"),
}
ABSENT, HEDGED, PROBABLE, PRESENT = range(4)
# By the least grade that counts as positive, as `--uncertain` names it. Only radsift grades its hedges.
RULES = {HEDGED: "positive", PRESENT: "negative", PROBABLE: "probable"}
UNGRADED = "radsift, hedges ungraded"
# Radiologists often deny after the finding, which neither peer's rules expect.
_DENYING = ("seen", "observed", "detected", "identified", "visualized", "found", "present")
_DENIAL = rf"\bnot (?:{'|'.join(_DENYING)})\b"
_READ = f"""
import json, sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from rivals import READERS
print(json.dumps(list(READERS[sys.argv[1]](sys.argv[2], json.load(sys.stdin)))))
"""


def expressions(pack):
    table = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text("utf-8"))[pack]
    return {
        name: rf"(?i)\b(?:{words})\b".replace(" ~", r"(?:,? \w+){0,4}?").replace(" ", r"[\s-]")
        for name, words in table.items()
    }


def by_radsift(pack, texts):
    import radsift

    grades = {
        "present": PRESENT,
        "probable": PROBABLE,
        "differential": PROBABLE,
        "possible": HEDGED,
        "unlikely": HEDGED,
    }
    names = expressions(pack)
    for result in radsift.load(pack).classify(texts):
        yield [(name, grades.get(result[name].certainty or result[name].label, ABSENT)) for name in names]


def by_medspacy(pack, texts):
    """Its sentences, ConText and sections. A match is kept even where it overlaps another finding's."""
    import medspacy
    from loguru import logger
    from medspacy.context import ConTextRule

    logger.disable("PyRuSH")  # It logs every sentence.
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
    spans = {"input_span_type": "group"}
    context = nlp.create_pipe("medspacy_context", config=spans | {"rules": None})
    stages = context, nlp.create_pipe("medspacy_sectionizer", config=spans)
    # Its rule for ": no" looks backwards, and so takes the denial out of "FINDINGS: No effusion".
    context.add(
        [rule for rule in ConTextRule.from_json(context.DEFAULT_RULES_FILEPATH) if rule.literal != ": no"]
    )
    phrases = (f"{verb}not {word}" for word in _DENYING for verb in ("", "was "))
    context.add([ConTextRule(phrase, "NEGATED_EXISTENCE", direction="BACKWARD") for phrase in phrases])
    patterns = expressions(pack)
    for doc in nlp.pipe(texts):
        found = (
            doc.char_span(*span, name, alignment_mode="expand")
            for name, *span in _matches(patterns, doc.text)
        )
        doc.spans["medspacy_spans"] = list(found)
        for stage in stages:
            stage(doc)
        yield [
            (
                span.label_,
                ABSENT
                if any(map(span._.get, ("is_negated", "is_historical", "is_hypothetical", "is_family")))
                else HEDGED
                if span._.is_uncertain
                else PRESENT,
            )
            for span in doc.spans["medspacy_spans"]
        ]


def by_openmed(pack, texts):
    """Its ConText rules. Its `assert_context` ends a denial at "or", and its own list has 18 findings."""
    from openmed.clinical.context import apply_context_rules

    patterns = expressions(pack)
    for text in texts:
        spans = [{"label": name, "start": start, "end": end} for name, start, end in _matches(patterns, text)]
        # It takes no rules of a user's, so the added denials are looked for here.
        denied = [found.span() for found in re.finditer(rf"(?i)(?<![^.\n])[^.\n]*{_DENIAL}", text)]
        yield [
            (
                span["label"],
                ABSENT
                if {hit.category for hit in hits} - {"uncertainty"}
                or any(start <= span["start"] < end for start, end in denied)
                else HEDGED
                if hits
                else PRESENT,
            )
            for span, hits in (apply_context_rules(text, spans) if spans else ())
        ]


READERS = {"radsift": by_radsift, "medspaCy": by_medspacy, "openmed": by_openmed}


def _matches(patterns, text):
    return [
        (name, *found.span()) for name, pattern in patterns.items() for found in re.finditer(pattern, text)
    ]


def graded(tool, pack, texts, python):
    """Shape (reports, findings): the firmest mention of each."""
    command = [sys.executable if tool == "radsift" else python, "-c", _READ, tool, pack]
    printed = subprocess.check_output(command, input=json.dumps(texts), text=True)
    names = list(expressions(pack))
    grades = np.full((len(texts), len(names)), ABSENT)
    for row, mentions in zip(grades, json.loads(printed.splitlines()[-1]), strict=True):
        for name, grade in mentions:
            row[names.index(name)] = max(row[names.index(name)], grade)
    return grades


def labelled(data, name, findings):
    """The texts; and by report and finding, the truth and whether it is known."""
    if name != "body/notes":
        texts, labels = read_set(name)
        truth = np.array([labels[finding] for finding in findings]).T == "1"
        return texts, truth, np.ones_like(truth)
    notes = list(map(json.loads, (data / f"{name}.jsonl").read_text("utf-8").splitlines()))
    truth, is_unsure = (
        np.array([np.isin(findings, list(note[key])) for note in notes]) for key in ("findings", "unsure")
    )
    return [note["text"] for note in notes], truth, ~is_unsure


def f1(truth, answers, weights, average):
    """For each row of `weights`, which count the reports."""
    hits, both = weights @ (truth & answers), weights @ (truth.astype(int) + answers)
    if average == "micro":
        return 2 * hits.sum(axis=1) / both.sum(axis=1)
    return (2 * hits / np.maximum(both, 1)).mean(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", default=sys.executable, metavar="PATH")
    parser.add_argument("--studied", action="store_true", help="Score the other two thirds instead.")
    given, rows = parser.parse_args(), []
    for pack, (name, average) in SETS.items():
        texts, truth, is_known = labelled(given.data, name, list(expressions(pack)))
        is_aside, truth = np.array(list(map(is_held_aside, texts))), truth & is_known
        is_scored = is_aside != given.studied
        # Copies of a text are drawn together.
        groups = np.unique(np.array(texts)[is_scored], return_inverse=True)[1]
        weights = resamples(groups.max() + 1)[:, groups]
        grades = {tool: graded(tool, pack, texts, given.peer_python) * is_known for tool in READERS}
        # The peers' choice of rules, for a like comparison.
        grades[UNGRADED] = np.where(grades["radsift"] == PROBABLE, HEDGED, grades["radsift"])
        for tool, own_grades in grades.items():
            studied = {
                least: f1(truth, own_grades >= least, 1.0 * ~is_aside[None], average)[0] for least in RULES
            }
            least = max(studied, key=studied.get)
            right, answers = truth[is_scored], own_grades[is_scored] >= least
            scores = f1(right, answers, weights, average)
            if tool == "radsift":
                own = scores
            shares = (f"{(right & answers).sum() / each.sum():.3f}" for each in (answers, right))
            lead = "" if tool.startswith("radsift") else with_interval(own - scores)
            rows.append(
                [f"{name}, {average}", len(right), tool, RULES[least], *shares, with_interval(scores), lead]
            )
    print_table(["Set", "Reports", "Tool", "Hedges", "Precision", "Recall", "F1", "radsift's lead"], rows)


if __name__ == "__main__":
    main()
