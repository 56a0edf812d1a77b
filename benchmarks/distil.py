"""How much of a teacher's accuracy its `evidence` student keeps.

python benchmarks/distil.py DATA_FOLDER [SET...]

Each third of a set is the test in turn. Of the rest, up to 200 reports keep their labels (half, if that is
fewer), and the others are the unlabelled reports. The student is scored even where `train` would not keep it.
"""

import sys

import numpy as np
from common import SETS, measure, print_table, read_set

from radsift.classifier.settings import make_settings
from radsift.classifier.training import finish
from radsift.classifier.training_set import prepare
from radsift.selection import prepare_unlabelled, train
from radsift.selection.distillation import teach

LABELS = 200


def compare(data, method):
    """The answers of plain evidence, the teacher and the student; and the sizes of the last split."""
    plain, settings, corpus = make_settings(), make_settings(method), data.examples.corpus
    answers = np.zeros((3, *data.examples.codes.shape), dtype=int)
    for training, testing in data.folds(3, 0):
        order = np.random.default_rng(0).permutation(training)
        labelled, others = np.split(order, [min(LABELS, len(order) // 2)])
        own = data.take(np.sort(labelled))
        unlabelled = prepare_unlabelled(settings, own, ((text, None) for text in corpus.take(others).texts))
        teacher = train(settings, own)
        student = finish(plain, own, *teach(plain, teacher, own, unlabelled))
        for at, each in enumerate((train(plain, own), teacher, student)):
            answers[at, testing] = each.model.classify(corpus.take(testing).texts, evidence=False).codes
    return answers, f"{len(labelled)} + {len(unlabelled.sources):,}"


def main():
    rows = []
    for name in sys.argv[2:] or SETS:
        data = prepare(make_settings(), *read_set(name))
        for method in ("embedding", "sgmoe" if len(data.examples.task.targets) == 1 else "encoder"):
            answers, sizes = compare(data, method)
            scores = [measure(SETS[name], data.examples.codes, each) for each in answers]
            rows.append(
                [name, sizes, method, *(f"{score:.3f}" for score in scores), f"{scores[2] / scores[1]:.0%}"]
            )
            print(*rows[-1], file=sys.stderr, flush=True)
    print_table(
        ["Set", "Labelled + unlabelled", "Teacher", "evidence alone", "Teacher's", "Student's", "Kept"], rows
    )


if __name__ == "__main__":
    main()
