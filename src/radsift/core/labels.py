"""From labels as people type them to class codes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.errors import InputError
from radsift.core.task import NO_LABEL, Label, Target, Task

MAX_CLASSES = 500
MAX_LABEL_LENGTH = 120
EIGHTH_EDITION = {"n2a": "n2", "n2b": "n2", "m1c1": "m1c", "m1c2": "m1c"}
"""By label key: the TNM categories that the 9th edition split, as the 8th has them."""

_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0+|(?:[.,]0+)?[eE][+-]?0+)")
_SAME_AS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_DISEASE = {"1", "y", "abnormal", "positive", "pos", "present", "malignant", "異常", "あり", "有", "陽性"}
_NO_DISEASE = {
    *("0", "n", "normal", "negative", "neg", "absent", "none", "benign", "no finding", "healthy"),
    *("正常", "異常なし", "なし", "無", "陰性"),
}


@dataclass(frozen=True)
class Labelling:
    """A task, the class codes of shape (reports, targets), and what the user should know about them."""

    task: Task
    codes: Ints
    notes: tuple[str, ...]


def is_missing(value: object) -> bool:
    """None, NaN, or one of pandas' own marks."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT"))


def label_key(value: object) -> str | None:
    """What all spellings of a label share (`Yes`, ` yes`, `TRUE`, `1.0`), or None for a missing one."""
    spelling = _tidy(value)
    if spelling is None:
        return None
    key = unicodedata.normalize("NFKC", str(spelling)).casefold()
    key = whole[1] if (whole := _WHOLE_NUMBER.fullmatch(key)) else key
    return _SAME_AS.get(key, key)


def healthy_class(target: Target) -> int | None:
    """The code of the class that says "nothing here", whose wrong use is a missed finding."""
    if target.positive is not None:
        return 1 - target.positive
    return next((code for code, label in enumerate(target.classes) if label_key(label) in _NO_DISEASE), None)


def learn_labels(columns: Mapping[str, Sequence[Any]], positive: Label | None = None) -> Labelling:
    """Find each column's classes. `positive` names the disease class of two-class columns."""
    notes: list[str] = []
    targets = [_learn_target(name, values, positive, notes) for name, values in columns.items()]
    if positive is not None and not any(
        len(target.classes) == 2 and label_key(positive) in map(label_key, target.classes)
        for target in targets
    ):
        raise InputError(f"The positive class {positive!r} is not a label of any column with two classes.")
    codes = [encode_labels(target, columns[target.name])[1] for target in targets]
    return Labelling(Task(tuple(targets)), np.column_stack(codes), tuple(notes))


def encode_labels(target: Target, values: Sequence[Any]) -> tuple[Target, Ints]:
    """Class codes for `values`, and the target with any classes that it lacked added at the end."""
    classes = list(target.classes)
    code_of_key = {label_key(label): code for code, label in enumerate(classes)} | {None: NO_LABEL}
    code_of_value = {}
    for value in dict.fromkeys(values):
        key, spelling = label_key(value), _tidy(value)
        if spelling is not None and key not in code_of_key:
            code_of_key[key] = len(classes)
            classes.append(spelling)
        code_of_value[value] = code_of_key[key]
    _refuse_free_text(target.name, classes)
    codes = np.array([code_of_value[value] for value in values], dtype=np.int32)
    return Target(target.name, tuple(classes), target.positive), codes


def _learn_target(name: str, values: Sequence[Any], positive: Label | None, notes: list[str]) -> Target:
    spellings: dict[str, list[Any]] = {}
    sizes: Counter[str] = Counter()
    for value, count in Counter(values).most_common():
        if (key := label_key(value)) is not None:
            spellings.setdefault(key, []).append(value)
            sizes[key] += count
    classes = [label for same in spellings.values() if (label := _tidy(same[0])) is not None]
    _refuse_free_text(name, classes)
    if len(classes) < 2:
        found = f"only the label {classes[0]!r}" if classes else "no labels"
        raise InputError(f"Column {name!r} has {found}. Training needs reports of at least two classes.")
    for label, same in zip(classes, spellings.values(), strict=True):
        if len(same) > 1:
            notes.append(f"{name}: {', '.join(map(repr, same))} are read as one label, {label!r}.")
    classes.sort(key=lambda label: (isinstance(label, str), label))
    if len(classes) > 2:
        return Target(name, tuple(classes))
    keys = [str(label_key(label)) for label in classes]
    disease = _named_disease(keys, label_key(positive))
    if disease is None:
        disease = int(sizes[keys[1]] <= sizes[keys[0]])
        notes.append(f"{name}: the rarer label, {classes[disease]!r}, is taken as positive. See --positive.")
    return Target(name, tuple(classes), disease)


def _named_disease(keys: list[str], chosen: str | None) -> int | None:
    for named in ({chosen}, _DISEASE, set(keys) - _NO_DISEASE):
        codes = [code for code, key in enumerate(keys) if key in named]
        if len(codes) == 1:
            return codes[0]
    return None


def _tidy(value: object) -> Label | None:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        text = " ".join(value.split())
        # Question marks are how people say that they could not label a report.
        if not text.strip("?？ "):
            return None
        return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text
    if is_missing(value):
        return None
    return value if isinstance(value, bool | int | float) else str(value)


def _refuse_free_text(name: str, classes: Sequence[Label]) -> None:
    """Classes are printed and saved, so a column of report text must never become classes."""
    if len(classes) > MAX_CLASSES or any(len(str(label)) > MAX_LABEL_LENGTH for label in classes):
        raise InputError(
            f"Column {name!r} looks like free text or ids, not labels: a target has at most "
            f"{MAX_CLASSES} classes of at most {MAX_LABEL_LENGTH} characters."
        )
