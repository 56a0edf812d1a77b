"""The methods that suit a task and its language, in the order in which `auto` tries them."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from radsift.classifier.settings import Settings
from radsift.embeddings.encoders import DEFAULT_ENCODER
from radsift.methods import parse_options
from radsift.methods.base import Examples
from radsift.methods.blend import Member
from radsift.text.coverage import Coverage

_LARGE_ENCODER = "sentence-transformers/all-mpnet-base-v2"
_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TNM_CATEGORY = re.compile(r"[cp]?(T([0-4X]|is)|N[0-3X]|M[01X])(mi|[a-c][12]?)?", re.IGNORECASE)
_LANGUAGE_SAMPLE = 200
_FASTEST_FIRST = (
    *("evidence", "bow", "tfidf", "glove", "cbow", "skipgram", "kbmwe", "fasttext", "keyterms"),
    *("lstm", "embedding", "encoder", "sgmoe", "embedding-large"),
)


@dataclass(frozen=True)
class Candidate:
    name: str
    settings: Settings
    encoder: str | None

    @property
    def slowness(self) -> int:
        """Its rank by the time to label a report. Timings would make a tie depend on the computer's load."""
        return _FASTEST_FIRST.index(self.name)

    @property
    def member(self) -> Member:
        options = self.settings.options.model_dump(mode="json")
        return Member(name=self.name, method=self.settings.method, options=options)


def find_candidates(settings: Settings, examples: Examples) -> list[Candidate]:
    """`evidence` comes first, and then those that promise most for their time."""
    asked: Any = settings.options
    is_english, is_staging = _is_english(settings, examples), _is_staging(examples)
    encoder = asked.encoder or (DEFAULT_ENCODER if is_english else _MULTILINGUAL_ENCODER)
    is_single = len(examples.task.targets) == 1
    adapted = "sgmoe" if is_single else "encoder"
    suits = {"tfidf": True, "keyterms": is_staging, "embedding": True, "kbmwe": is_english, adapted: True}
    names = ["evidence", *(asked.methods or filter(suits.get, suits))]
    # A mean over sentences blurs a list of findings, which a larger encoder does not mend.
    if "embedding" in names and is_english and is_single and not asked.encoder:
        names.insert(names.index("embedding") + 1, "embedding-large")
    options: dict[str, dict[str, Any]] = {
        **{name: {"encoder": encoder} for name in ("embedding", "encoder", "sgmoe")},
        "embedding-large": {"encoder": _LARGE_ENCODER},
        "kbmwe": {"knowledge": encoder},
        "keyterms": {"facts": is_staging},
    }

    def candidate(name: str) -> Candidate:
        method, own = name.partition("-")[0], options.get(name, {})
        checked = replace(settings, method=method, options=parse_options(method, own))
        return Candidate(name, checked, own.get("encoder") or own.get("knowledge"))

    return list(map(candidate, dict.fromkeys(names)))


def _is_english(settings: Settings, examples: Examples) -> bool:
    texts = examples.corpus.texts
    sample = settings.analyser.read(texts[:: max(len(texts) // _LANGUAGE_SAMPLE, 1)])
    coverage = Coverage(["en"], settings.analyser.languages)
    return bool(coverage.covers(sample, np.zeros(len(sample), dtype=bool)).mean() >= 0.8)


def _is_staging(examples: Examples) -> bool:
    return any(
        all(_TNM_CATEGORY.fullmatch(str(label)) for label in target.classes)
        for target in examples.task.targets
    )
