"""SGMoE's defaults and its paper preset against the plain reference, all with four clusters.

    python benchmarks/sgmoe_speed.py DATA_FOLDER [--part speed|accuracy] [--set NAME] [--encoder NAME]

Times are CPU seconds on one thread. The reference and the preset are timed over a few steps.
"""

import argparse
import gc
import os
import time

from common import one_core, print_table, read_set

one_core()
os.environ |= {"TOKENIZERS_PARALLELISM": "false", "RADSIFT_DEVICE": "cpu"}

import numpy as np
import torch
from sgmoe_reference import Reference

from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.embeddings.encoders import DEFAULT_ENCODER
from radsift.methods.sgmoe import Sgmoe
from radsift.methods.sgmoe.assignment import Assignment
from radsift.methods.sgmoe.mixture import Mixture
from radsift.methods.sgmoe.training import Trainer

CLUSTERS, BATCH = 4, 32
# At the paper's own rate of 2e-5, a few epochs learn next to nothing.
SHORT_PAPER = {"preset": "paper", "epochs": 6, "learning_rate": 2e-3, "validation": 0}


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def options_with(encoder, **changes):
    return make_settings("sgmoe", {"encoder": encoder, "clusters": CLUSTERS, **changes}).options


def time_reference(encoder, training, testing, batches):
    """The experts' roles, the seconds of an epoch, and the reports predicted in a second."""
    texts, codes = np.array(training.corpus.texts, dtype=object), training.codes[:, 0]
    # Its clusters come from a sample, to save time. They have no bearing on the cost of a step.
    sample = np.union1d(np.unique(codes, return_index=True)[1], np.arange(96))
    reference = Reference(encoder, texts[sample], codes[sample], [CLUSTERS])
    optimiser = torch.optim.AdamW([each for each in reference.parameters() if each.requires_grad], 2e-5)

    def step(rows):
        optimiser.zero_grad()
        reference.loss(texts[rows], codes[rows]).backward()
        optimiser.step()

    step(batches[0][:2])
    epoch = sum(seconds(step, rows) for rows in batches) * len(texts) / batches.size
    unseen = testing.corpus.texts[: batches.size]
    with torch.inference_mode():
        spent = sum(seconds(reference, unseen[at : at + BATCH]) for at in range(0, len(unseen), BATCH))
    owns, holds = (
        np.array([np.isin(np.arange(size), role[part]) for role in reference.roles])
        for part, size in enumerate((CLUSTERS, training.task.bounds[-1]))
    )
    return Assignment(holds, owns, reference.centroids.numpy()), epoch, len(unseen) / spent


def time_radsift(options, roles, training, testing, batches):
    """With the reference's experts. An epoch bears its share of loading, the trunk and the clustering."""
    method, rows = Sgmoe(training.task, options, {}), np.arange(len(training.codes))
    start = time.process_time()
    network, windows = method.prepare(training, rows, 0)
    preparing = time.process_time() - start
    network = Mixture(training.task, options, network.trunk, roles, 0)
    trainer = Trainer(network, windows, training.codes, options)
    if options.preset:
        trainer.step(batches[0][:2], 2e-5)
        epoch = sum(seconds(trainer.step, own, 2e-5) for own in batches) * len(rows) / batches.size
        epoch += preparing / options.epochs
    else:
        epoch = (preparing + seconds(trainer.fit, rows, rows[:0], 0)) / options.epochs_for(len(rows))
    method.arrays |= network.arrays()
    # A loaded model, which has nothing in its cache.
    del network, trainer
    gc.collect()
    method.network  # noqa: B018
    unseen = testing.corpus.take(np.arange(min(batches.size, len(testing.codes))))
    return method.roles, epoch, len(unseen) / seconds(method.score, unseen)


def speed(encoder, training, testing, steps):
    batches = np.random.default_rng(0).permutation(len(training.codes))[: steps * BATCH].reshape(steps, BATCH)
    timed = {"Reference": time_reference(encoder, training, testing, batches)}
    roles, slow_epoch, slow_rate = timed["Reference"]
    for name, changes in (("`preset=paper`", {"preset": "paper"}), ("Defaults", {})):
        timed[name] = time_radsift(options_with(encoder, **changes), roles, training, testing, batches)
    rows = [
        (
            name,
            len(own.holds),
            f"{epoch:.1f}",
            f"{slow_epoch / epoch:.1f}",
            f"{rate:.1f}",
            f"{rate / slow_rate:.1f}",
        )
        for name, (own, epoch, rate) in timed.items()
    ]
    print_table(
        ["Model", "Experts", "Seconds an epoch", "Times as fast", "Reports a second", "Times as fast"], rows
    )


def accuracy(encoder, training, testing):
    rows = []
    for name, changes in (("`preset=paper`, short", SHORT_PAPER), ("Defaults", {})):
        method = Sgmoe.fit(training, options_with(encoder, **changes), 0)
        is_right = method.score(testing.corpus)[0].argmax(axis=1) == testing.codes[:, 0]
        rows.append(
            (
                name,
                method.arrays["epoch"][0],
                f"{is_right.sum()} of {len(is_right)}",
                f"{is_right.mean():.3f}",
            )
        )
    print_table(["Model", "Epochs", "Right", "Accuracy"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--part", action="append", choices=["speed", "accuracy"], help="By default, both.")
    parser.add_argument("--set", action="append", help="By default, openi/patterns and medpix/categories.")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--steps", type=int, default=2)
    given = parser.parse_args()
    for name in given.set or ("openi/patterns", "medpix/categories"):
        data = prepare(make_settings(), *read_set(name))
        training, testing = map(data.examples.take, data.folds(5, 0)[0])
        print(f"{name}, {given.encoder}: {len(training.codes)} training reports.\n")
        if "speed" in (given.part or ["speed"]):
            speed(given.encoder, training, testing, given.steps)
        if "accuracy" in (given.part or ["accuracy"]):
            accuracy(given.encoder, training, testing)
