"""The SGMoE paper's tables 5 and 7, by paired 5-fold cross-validation with MiniLM and default settings.

    python benchmarks/sgmoe.py DATA_FOLDER [--seeds 3] [--table 5] [--minutes 5] [--work FOLDER]

Each fit's answers are kept in the work folder, so the command goes on from where it stopped. A seed draws the
folds and the weights. The tables use the seeds that are complete. Answers are taken before calibration.
"""

import argparse
import hashlib
import tempfile
import time
from itertools import product
from pathlib import Path

from common import one_core, print_table, read_set

one_core()

import numpy as np

from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.evaluation.bootstrap import Bootstrap, average, estimate, ratio
from radsift.methods import method_named

SETS, FOLDS = ("openi/patterns", "medpix/categories"), 5
VARIANTS = {
    "LSTM": ("lstm", {}),
    "One encoder": ("encoder", {}),
    "SGMoE": ("sgmoe", {}),
    "No prior gate": ("sgmoe", {"prior": False}),
    "No gating loss": ("sgmoe", {"gating_loss": 0}),
    "No class routing": ("sgmoe", {"routing": False}),
    "Random assignment": ("sgmoe", {"assignment": "random"}),
}
TABLES = {
    5: ("One encoder", ["LSTM", "One encoder", "SGMoE"]),
    7: ("SGMoE", list(VARIANTS)[2:]),
}


def part_path(work, name, variant, seed, fold):
    method, options = VARIANTS[variant]
    key = repr((name, method, make_settings(method, options).options, seed, fold))
    return work / f"{hashlib.sha256(key.encode()).hexdigest()[:20]}.npy"


def run_parts(work, sets, variants, seeds, deadline):
    # A model that is kept alive shares its cache of the frozen layers with the next.
    latest = {}
    for seed, name, fold, variant in product(seeds, sets, range(FOLDS), variants):
        path, (method, options) = part_path(work, name, variant, seed, fold), VARIANTS[variant]
        if not path.exists() and time.monotonic() < deadline:
            examples, (training, testing) = sets[name].examples, sets[name].folds(FOLDS, seed)[fold]
            checked = make_settings(method, options).options
            latest[method] = method_named(method).fit(examples.take(training), checked, seed)
            np.save(path, latest[method].score(examples.corpus.take(testing))[0].argmax(axis=1))


def measure(work, name, data, variant, seeds):
    """Draws of accuracy and macro F1, (seeds, 2, draws). Every call resamples the same reports."""
    truth, classes = data.examples.codes[:, 0], data.examples.task.bounds[-1]
    bootstrap, everything = Bootstrap(len(truth), data.clusters, 2000, 0), np.ones(len(truth), bool)
    found = []
    for seed in seeds:
        answers = np.empty_like(truth)
        for fold, (_, testing) in enumerate(data.folds(FOLDS, seed)):
            answers[testing] = np.load(part_path(work, name, variant, seed, fold))
        is_right = answers == truth
        hits = bootstrap.count(is_right, truth[is_right], classes)
        sizes = sum(bootstrap.count(everything, each, classes) for each in (truth, answers))
        found.append([hits.sum(axis=0) / bootstrap.total(everything), average(ratio(2 * hits, sizes))])
    return 100 * np.array(found)


def shown(draws, sign=""):
    found = estimate(draws)
    interval = "" if found.low is None else f" ({found.low:{sign}.1f} to {found.high:{sign}.1f})"
    return f"{found.value:{sign}.1f}{interval}"


def print_tables(work, name, data, seeds):
    for number, (base, variants) in TABLES.items():
        parts = list(product(variants, range(FOLDS)))
        done = [seed for seed in seeds if all(part_path(work, name, v, seed, f).exists() for v, f in parts)]
        print(f"Table {number}, {name}: {len(done)} of {len(seeds)} seeds are complete.\n")
        if not done:
            continue
        draws, rows = {variant: measure(work, name, data, variant, done) for variant in variants}, []
        for variant, own in draws.items():
            gains = [shown(gain, "+") if variant != base else "" for gain in (own - draws[base]).mean(axis=0)]
            accuracy, f1 = map(shown, own.mean(axis=0))
            rows.append(
                (variant, accuracy, gains[0], f1, gains[1], ", ".join(f"{x:.1f}" for x in own[:, 0, 0]))
            )
        against = f"Against {base.replace('One', 'one')}"
        print_table(["Model", "Accuracy, %", against, "Macro F1, %", against, "Accuracy by seed"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", choices=SETS, help="By default, both.")
    parser.add_argument("--table", type=int, choices=TABLES, help="Fit only what this table needs.")
    parser.add_argument("--epochs", type=int, help="For every model, in place of the default.")
    parser.add_argument("--minutes", type=float, default=np.inf, help="Start no fit after this long.")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "radsift-sgmoe"))
    given = parser.parse_args()
    for _, options in VARIANTS.values():
        options["epochs"] = given.epochs
    given.work.mkdir(parents=True, exist_ok=True)
    sets = {name: prepare(make_settings(), *read_set(name)) for name in given.set or SETS}
    variants = TABLES[given.table][1] if given.table else VARIANTS
    run_parts(given.work, sets, variants, range(given.seeds), time.monotonic() + 60 * given.minutes)
    for name, data in sets.items():
        print_tables(given.work, name, data, range(given.seeds))
