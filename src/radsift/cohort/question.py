"""What a cohort counts: a model's labels, or just some, or the findings that meet a criterion."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from radsift.batch.findings import extract_batch
from radsift.batch.given_labels import answer_columns
from radsift.core.arrays import Flags, Ints
from radsift.core.doubts import any_doubt
from radsift.core.errors import InputError
from radsift.core.labeller import Labeller, label_batch
from radsift.core.reports import ReportBatch
from radsift.core.results import CERTAINTIES
from radsift.core.runs import run_numbers
from radsift.core.task import NO_LABEL, Task
from radsift.evaluation.statuses import UNCERTAIN_RULES, counts_as_present
from radsift.formats.column_names import column_key
from radsift.rules.built_in import PACKS, WHOLE_BODY
from radsift.rules.criterion import Criterion
from radsift.rules.extractor import Extractor, finding_names
from radsift.rules.names import close_names
from radsift.rules.term_pack import TermPack


class Answers(NamedTuple):
    """`codes` are (reports, targets), and a status is 1 or 0. A 0 that `is_open` might meet the criterion."""

    codes: Ints
    is_open: Flags
    needs_review: Flags
    problems: list[str | None]


class Question:
    """`task` has the chosen targets. Their names hold the criterion, so a sample for another cannot pass."""

    def __init__(
        self, model: Labeller, findings: Sequence[str], criterion: Criterion, uncertain: str
    ) -> None:
        self.model, self.criterion, self.uncertain = model, criterion, uncertain
        self._places = _places(model.task, findings)
        targets = [model.task.targets[at] for at in self._places]
        self._names = [target.name for target in targets]
        if criterion:
            if not findings:
                raise InputError(
                    "--side, --change and --over-mm need --finding, such as --finding lung_nodule."
                )
            self._extractor = _extractor(model, self._names)
            suffix = str(criterion).replace(" ", "_")
            targets = [replace(each, name=f"{each.name}_{suffix}") for each in targets]
        self.task = Task(tuple(replace(each, derivation=None) for each in targets))
        self.label_columns = (*self.task.names, *answer_columns(model.task))

    def answer(self, batch: ReportBatch) -> Answers:
        results = label_batch(self.model, batch, evidence=False)
        codes = results.codes[:, self._places]
        is_status = np.array([target.is_status for target in self.task.targets])
        if is_status.any():
            is_present = counts_as_present(results, self.uncertain)[:, self._places]
            codes = np.where(is_status & (codes != NO_LABEL), is_present, codes)
        flags = any_doubt(results.doubts[:, self._places])
        answers = Answers(codes, np.zeros(codes.shape, dtype=bool), flags, results.problems)
        return self._narrowed(answers, batch) if self.criterion else answers

    def _narrowed(self, answers: Answers, batch: ReportBatch) -> Answers:
        """The lesions are those that `extract` lists, so the two commands agree."""
        found = extract_batch(self._extractor, batch)
        meets, may_meet = self.criterion.judge(found)
        grades = [NO_LABEL, *map(CERTAINTIES.index, UNCERTAIN_RULES[self.uncertain])]
        counts, reports = np.isin(found.certainty, grades), run_numbers(found.bounds)

        def has(rows: Flags) -> Flags:
            table = np.zeros((len(found), len(found.names)), dtype=bool)
            table[reports[rows], found.finding[rows]] = True
            return table[:, list(map(found.names.index, self._names))]

        is_met = has(counts & meets)
        # The pack may know a wording in which no lesion was read.
        is_open = (has(counts & may_meet) | ((answers.codes == 1) & ~has(counts))) & ~is_met
        is_doubtful = has((found.needs_review | (found.certainty != NO_LABEL)) & meets)
        problems = [own or other for own, other in zip(answers.problems, found.problems, strict=True)]
        is_read = np.array([not problem for problem in problems], dtype=bool)[:, np.newaxis]
        flags = (is_open | is_doubtful | ~is_read).any(axis=1)
        return Answers(np.where(is_read, is_met, NO_LABEL), is_open & is_read, flags, problems)


def _places(task: Task, findings: Sequence[str]) -> list[int]:
    known = {column_key(name): at for at, name in enumerate(task.names)}
    for name in findings:
        if column_key(name) not in known:
            hint = (
                f"Give {WHOLE_BODY} as the model, which has every built-in finding."
                if name in finding_names()
                else close_names(name, task.names) or "`radsift inspect` lists what it has."
            )
            raise InputError(f"The model has no finding named {name!r}. {hint}")
    return list(dict.fromkeys(known[column_key(name)] for name in findings) or range(len(task.targets)))


def _extractor(model: Labeller, names: Sequence[str]) -> Extractor:
    if not isinstance(model, TermPack):
        raise InputError(
            f"--side, --change and --over-mm need a pack as the model, such as chest-ct or {WHOLE_BODY}."
        )
    built_in, source = [name for name in names if name in finding_names()], model.pack.source
    adds_words = len(built_in) < len(names) or not source.startswith(str(PACKS))
    extractor = Extractor(built_in, pack=source if adds_words else None)
    for name in set(names) - set(extractor.names):
        raise InputError(f"{name} is no lesion, and so has no side, change or size.")
    return extractor
