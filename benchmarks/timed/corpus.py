"""Any number of distinct reports, recombined from the model-written ones in cases/."""

import json
import random
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "ja", "de", "es", "fr", "pt", "zh")
# English reports with categories and follow-ups; on lung cancer; and many reports' findings as one report.
ADVICE, LUNG, LONG = "advice", "lung", "long"
TEXTS = (*LANGUAGES, ADVICE, LUNG, LONG)
# The shares of sentences swapped for another report's, of sentences made unique by an image number,
# and of labels flipped so that calibration and evaluation have errors to work on.
SWAPPED, CITING, FLIPPED = 0.4, 0.6, 0.05

_FILES = {"en": "timing-en", "ja": "timing-ja", ADVICE: "reports-unseen", LUNG: "staging-final1"}
_OTHER_LANGUAGES = "languages-studied2"
_CITATIONS = {
    "en": " (series {}, image {})",
    "ja": "（シリーズ{}、画像{}）",
    "de": " (Serie {}, Bild {})",
    "es": " (serie {}, imagen {})",
    "fr": " (série {}, image {})",
    "pt": " (série {}, imagem {})",
    "zh": "（序列{}，图像{}）",
}
_OTHER_LABEL = {"normal": "abnormal", "abnormal": "normal"}
_FINDINGS = re.compile(
    r"(?s)(.*(?:FINDINGS:|REPORT:|【所見】|所見：)\s?)(.*)(\n(?:[A-Z]+:|【診断】|診断：|印象：).*)"
)
_SENTENCE = re.compile(r"(\w+[:：] ?)?(.+?)(\.(?:\s|$)|。\n?)")
_SENTENCE_OR_LINE = re.compile(r"(?s)()(.+?)(\.(?:\s+|$)|[。\n]\s*|$)")
_MEASUREMENT = re.compile(r"(\d+(?:\.\d)?)(?= ?(?:mm|cm|ｍｍ|x |×|%))")


def make_reports(language, count, seed):
    """The columns id, text, label and category. No two texts have the same findings."""
    if language == LONG:
        parts = [_FINDINGS.fullmatch(text)[2].rstrip() for text in make_reports("en", count, seed)["text"]]
        text = "FINDINGS:\n" + "\n".join(parts)
        return {"id": ["R1"], "text": [text], "label": ["abnormal"], "category": [None]}
    rng, (originals, pools) = random.Random(f"{language} {seed}"), _originals(language)
    columns, seen = {"id": [], "text": [], "label": [], "category": []}, set()
    while len(seen) < count:
        category, label, before, sentences, after = rng.choice(originals)
        findings = "".join(
            heading + _varied(rng.choice(pools[category, label]) if swap else own, language, rng) + stop
            for heading, own, stop in sentences
            for swap in [rng.random() < SWAPPED and category]
        )
        if findings in seen:
            continue
        seen.add(findings)
        label = _OTHER_LABEL[label] if rng.random() < FLIPPED else label
        cells = (f"R{len(seen)}", before + findings + after, label, category)
        for column, cell in zip(columns.values(), cells, strict=True):
            column.append(cell)
    return columns


def _varied(pieces, language, rng):
    """`pieces` are a sentence's words and measurements in turn."""
    text = pieces[0]
    for number, words in zip(pieces[1::2], pieces[2::2], strict=True):
        text += f"{float(number) * rng.uniform(0.7, 1.3):.{int('.' in number)}f}{words}"
    if rng.random() < CITING and not text.endswith((":", "：")):
        text += _CITATIONS.get(language, _CITATIONS["en"]).format(rng.randrange(1, 20), rng.randrange(1, 900))
    return text


@cache
def _originals(language):
    """The reports in parts, and the sentences of their findings by category and label.

    Only the timing files have categories and a set layout. A report of another swaps with no other.
    """
    originals, pools = [], defaultdict(list)
    path = Path(__file__).parents[1] / "cases" / f"{_FILES.get(language, _OTHER_LANGUAGES)}.jsonl"
    for case in map(json.loads, path.read_text("utf-8").splitlines()):
        if language in LANGUAGES and case.get("language", language) != language:
            continue
        if category := case.get("category"):
            before, findings, after = _FINDINGS.fullmatch(case["text"]).groups()
            sentences = _SENTENCE.findall(findings)
        else:
            before, sentences, after = "", _SENTENCE_OR_LINE.findall(case["text"]), ""
        label = case.get("label", "abnormal")
        sentences = [(head, _MEASUREMENT.split(own), stop) for head, own, stop in sentences]
        originals.append((category, label, before, sentences, after))
        pools[category, label] += [own for _, own, _ in sentences]
    return originals, pools
