"""The KB-MWE paper's comparison on Open-I, a learning curve, and vectors at scale, as Markdown tables.

python benchmarks/kbmwe.py DATA_FOLDER [--part NAME]... [--plot FILE]

Methods are scored without calibration. Vectors are fitted inside each fold, no knowledge base holds a test
report, and copies of a text stay on one side of every split.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import RADSIFT, read_set, run_command
from sklearn import metrics

from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.embeddings.unlabelled import VectorLearner
from radsift.embeddings.vector_files import write_vectors
from radsift.methods import method_named, parse_options
from radsift.text.corpus import make_analyser

MEASURES = ("accuracy", "precision", "recall", "F1", "MCC", "AUROC")
PUBLISHED = {
    "bow": (0.8732, 0.8553, 0.8150, 0.8690, 0.7253, 0.8899),
    "tfidf": (0.8732, 0.8776, 0.8026, 0.8714, 0.7336, 0.8899),
    "fasttext": (0.8930, 0.8791, 0.8608, 0.8916, 0.7931, 0.9152),
    "cbow": (0.8937, 0.8956, 0.8535, 0.8916, 0.7924, 0.9221),
    "skipgram": (0.8995, 0.8982, 0.8601, 0.8978, 0.7924, 0.9260),
    "glove": (0.8727, 0.8741, 0.8727, 0.8729, 0.7232, 0.9333),
    "kbmwe": (0.9040, 0.9080, 0.9040, 0.9059, 0.7939, 0.9555),
}
FALSE_POSITIVE_RATES = (0.01, 0.02, 0.05, 0.1, 0.2)
CURVE_SIZES, CURVE_SEEDS = (50, 100, 450, None), 5
FEW_LABELS = 200
OTHER_SETS = ("ctrate/findings18", "medpix/categories")


class Bench:
    def __init__(self, folder, scratch, plot):
        self.folder, self.scratch, self.plot = folder, scratch, plot
        self.data = labelled("openi/normal")
        examples = self.data.examples
        self.positive = examples.task.targets[0].positive
        self.truth = examples.codes[:, 0] == self.positive
        self.other_base = self.base("other.txt", make_analyser().read(texts_of(*OTHER_SETS)))

    def base(self, name, corpus):
        """What `radsift vectors` writes with its defaults."""
        learner = VectorLearner(window=10)
        learner.add(corpus)
        write_vectors(self.scratch / name, learner.fit(dimensions=100, passes=25, seed=0))
        return self.scratch / name

    def margins(self, method, options, training, testing, seed=0):
        """How far "abnormal" is ahead, for each test report."""
        logits = held_out_logits(self.data, method, options, training, testing, seed)
        return logits[:, self.positive] - logits[:, 1 - self.positive]

    def cross_validate(self, method, **options):
        """The mean of each measure over 10 folds, and each report's held-out margin."""
        margins, by_fold = np.empty(len(self.truth)), []
        for training, testing in self.data.folds(10, seed=0):
            margins[testing] = self.margins(method, options, training, testing)
            by_fold.append(measure(self.truth[testing], margins[testing]))
        return np.mean(by_fold, axis=0), margins


def labelled(name):
    return prepare(make_settings(), *read_set(name))


def texts_of(*names):
    return [text for name in names for text in read_set(name)[0]]


def held_out_logits(data, method, options, training, testing, seed=0):
    fitted = method_named(method).fit(data.examples.take(training), parse_options(method, options), seed)
    return fitted.score(data.examples.corpus.take(testing)).mean(axis=0)


def measure(truth, margins):
    of_answers = (
        *(metrics.accuracy_score, metrics.precision_score, metrics.recall_score),
        *(metrics.f1_score, metrics.matthews_corrcoef),
    )
    return [*(each(truth, margins > 0) for each in of_answers), metrics.roc_auc_score(truth, margins)]


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "|", " | ".join(cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells), "|", flush=True
    )


def table2(bench):
    heading("Table 2, with preset=paper (published figures in brackets)", "method", *MEASURES)
    for method, published in PUBLISHED.items():
        measured, _ = bench.cross_validate(method, preset="paper")
        row(method, *(f"{ours:.3f} ({theirs:.3f})" for ours, theirs in zip(measured, published, strict=True)))


def bases(bench):
    heading("Knowledge bases", "method", "knowledge base", *MEASURES)
    other = {"knowledge": bench.other_base}
    row("kbmwe", "all-MiniLM-L6-v2", *bench.cross_validate("kbmwe")[0])
    row("kbmwe", "CT-RATE and MedPix", *bench.cross_validate("kbmwe", **other)[0])
    row(
        "kbmwe, preset=paper",
        "CT-RATE and MedPix",
        *bench.cross_validate("kbmwe", preset="paper", **other)[0],
    )
    row("glove", "none", *bench.cross_validate("glove")[0])


def figure5(bench):
    rates = (f"TPR at {rate:.0%} FPR" for rate in FALSE_POSITIVE_RATES)
    heading("Figure 5, with preset=paper", "classifier", "accuracy", "AUROC", *rates)
    curves = {}
    for classifier in ("network", "svm", "knn", "forest", "logistic", "adaboost"):
        measured, margins = bench.cross_validate("kbmwe", preset="paper", classifier=classifier)
        curve = curves[f"{classifier} ({measured[-1]:.3f})"] = metrics.roc_curve(bench.truth, margins)[:2]
        row(classifier, measured[0], measured[-1], *np.interp(FALSE_POSITIVE_RATES, *curve))
    if bench.plot:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6, 4.5), layout="tight")
        axes = figure.subplots(subplot_kw={"xlabel": "False positive rate", "ylabel": "True positive rate"})
        for name, curve in curves.items():
            axes.plot(*curve, label=name)
        axes.legend(title="Classifier (AUROC)")
        figure.savefig(bench.plot)


def pooling(bench):
    heading("Pooling, with preset=paper", "by", "pooling", "accuracy", "AUROC")
    for by in ("report", "sentence"):
        for kind in ("mean", "max", "both"):
            measured, _ = bench.cross_validate("kbmwe", preset="paper", by=by, pooling=kind)
            row(by, kind, measured[0], measured[-1])


def curve(bench):
    """Each seed tests on another fifth of the reports, and draws its labelled ones from the rest."""
    found = {}
    for seed, (pool, testing) in enumerate(bench.data.folds(CURVE_SEEDS, seed=0)):
        own_base = bench.base("own.txt", bench.data.examples.corpus.take(pool))
        contenders = {
            "glove": ("glove", {}),
            "kbmwe, all-MiniLM-L6-v2": ("kbmwe", {}),
            "kbmwe, CT-RATE and MedPix": ("kbmwe", {"knowledge": bench.other_base}),
            "kbmwe, unlabelled Open-I": ("kbmwe", {"knowledge": own_base}),
            "evidence": ("evidence", {}),
        }
        shuffled = np.random.default_rng(seed).permutation(pool)
        for name, (method, options) in contenders.items():
            margins = [
                bench.margins(method, options, np.sort(shuffled[:n]), testing, seed) for n in CURVE_SIZES
            ]
            found.setdefault(name, []).append([np.mean((own > 0) == bench.truth[testing]) for own in margins])
    sizes = (f"{size or 'all'} labels" for size in CURVE_SIZES)
    heading(
        "Learning curve: accuracy, mean ± SD over seeds", "method", *sizes, "GloVe's errors removed at 100"
    )
    errors = {name: 1 - np.mean(runs, axis=0)[CURVE_SIZES.index(100)] for name, runs in found.items()}
    for name, runs in found.items():
        cells = (f"{np.mean(own):.3f} ± {np.std(own, ddof=1):.3f}" for own in np.transpose(runs))
        row(name, *cells, f"{1 - errors[name] / errors['glove']:.0%}")


def equation5(bench):
    """Each seed tests on another fifth of the reports, and draws its labelled ones from the rest."""
    heading(
        f"Accuracy with preset=paper and {FEW_LABELS} labels", "base", "equation 5", "look-up", "gain ± SE"
    )
    for name, base in (("CT-RATE and MedPix", {"knowledge": bench.other_base}), ("all-MiniLM-L6-v2", {})):
        found = np.empty((2, CURVE_SEEDS))
        for seed, (pool, testing) in enumerate(bench.data.folds(CURVE_SEEDS, seed=0)):
            training = np.sort(np.random.default_rng(seed).permutation(pool)[:FEW_LABELS])
            for own, context in zip(found, (True, False), strict=True):
                options = {"preset": "paper", "context": context, **base}
                margins = bench.margins("kbmwe", options, training, testing, seed)
                own[seed] = np.mean((margins > 0) == bench.truth[testing])
        gains = found[0] - found[1]
        row(name, *found.mean(axis=1), f"{gains.mean():+.3f} ± {gains.std(ddof=1) / CURVE_SEEDS**0.5:.3f}")


def tasks(bench):
    heading("Other tasks, on one held-out fifth", "task", "glove", "kbmwe", "evidence")
    for name in ("openi/patterns", "medpix/categories", "ctrate/findings18"):
        data, cells = labelled(name), []
        training, testing = data.folds(5, seed=0)[0]
        truth = data.examples.codes[testing]
        is_single = truth.shape[1] == 1
        for method in ("glove", "kbmwe", "evidence"):
            logits = held_out_logits(data, method, {}, training, testing)
            answers = np.column_stack([logits[:, own].argmax(axis=1) for own in data.examples.task.columns])
            cells.append(
                np.mean(answers == truth) if is_single else metrics.f1_score(truth, answers, average="macro")
            )
        row(f"{name}, {'accuracy' if is_single else 'macro F1'}", *cells)


def speed(bench):
    heading("Speed", "command", "input", "wall seconds", "CPU seconds", "peak GB")
    words = write_made_up_reports(bench.scratch / "million.csv", 1_000_000)
    vectors = ("vectors", bench.scratch / "million.csv", "--out", bench.scratch / "million.txt")
    seconds, cpu, peak = run_command(*RADSIFT, *vectors)[:3]
    size = f"1,000,000 reports, {words / 1e6:.0f} million words"
    row("vectors", size, f"{seconds:.0f}", f"{cpu:.0f}", f"{peak / 1000:.1f}")


def write_made_up_reports(path, count):
    """The public reports over and over, with one word in 20 made up, so that the vocabulary keeps growing."""
    random, total, size = np.random.default_rng(0), 0, 10_000
    reports = pl.Series("text", texts_of("openi/normal", *OTHER_SETS)).str.split(" ")
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, count, size):
            words = (
                reports.sample(size, with_replacement=True, seed=start)
                .to_frame()
                .with_row_index()
                .explode("text")
            )
            numbers = pl.Series(random.zipf(1.2, len(words)) % 5_000_000).cast(pl.String)
            made_up = "zq" + numbers.str.replace_many(list("0123456789"), list("abcfghkmop"))
            words = words.with_columns(
                text=made_up.zip_with(pl.Series(random.random(len(words)) < 0.05), words["text"])
            )
            texts = words.group_by("index", maintain_order=True).agg(pl.col("text").str.join(" "))
            file.write(texts.select("text").write_csv(include_header=not start))
            total += len(words)
    return total


def main():
    parts = {
        part.__name__: part for part in (speed, table2, figure5, bases, pooling, curve, equation5, tasks)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", action="append", choices=parts, help="Run only this part.")
    parser.add_argument("--plot", type=Path, help="Draw figure 5 in this .svg or .png file.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.folder, Path(scratch), given.plot)
        for name in given.part or parts:
            start = time.process_time()
            parts[name](bench)
            print(f"{name}: {time.process_time() - start:.0f} CPU seconds", file=sys.stderr)


if __name__ == "__main__":
    main()
