"""`keyterms` on RadNLP's training reports: python benchmarks/keyterms.py DATA_FOLDER [PART...]

The parts are splits, bands, options, facts, written, sizes and paper. Without any, all but paper are run.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import data_folder, print_table
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.core.reports import ReportBatch
from radsift.extraction.summaries import largest_sizes
from radsift.formats import ReadOptions, read_batches
from radsift.methods import method_named
from radsift.methods.keyterms.features import TermCounter
from radsift.methods.keyterms.learning import Rows, learn_sizes
from radsift.methods.keyterms.proposal import propose_terms
from radsift.methods.keyterms.saved_pack import find_pack
from radsift.rules.term_pack import TermPack
from radsift.text.codes import ABSENT
from radsift.text.corpus import make_analyser
from radsift.text.sizes import find_sizes

LANGUAGES, TARGETS, SPLITS = ("ja", "en"), ("t", "n", "m"), ("random", "by scan")
SCANS, REPORTS_PER_SCAN, FOLDS, SEED = 12, 9, 5, 0
SIZE_WEIGHT = 0.6
GUIDELINES = Path(__file__).parents[1] / "tests" / "methods" / "keyterms" / "guidelines"
CASES = Path(__file__).with_name("cases")
MEASURES = ("joint [95% interval]", "T", "N", "M")


def read(data, language):
    folder = data / "radnlp" / language / "main_task" / "train"
    options = ReadOptions(labels=(folder / "label.csv",), columns=TARGETS)
    return ReportBatch.join(read_batches([folder], options))


def content(texts):
    """The terms that a report affirms and the sizes that it states. Plain word counts mix the scans up."""
    corpus = make_analyser().read(texts)
    mentions, sizes = TermPack(find_pack("lung")).mentions(corpus), find_sizes(corpus)
    terms = np.split(np.where(mentions.status == ABSENT, -1, mentions.finding), mentions.bounds[1:-1])
    weigh = TfidfVectorizer(analyzer=lambda values: values[values >= 0].tolist(), binary=True, min_df=2)
    lengths = np.split(sizes.longest, sizes.bounds[1:-1])
    return np.hstack(
        [weigh.fit_transform(terms).toarray(), weigh.fit_transform(lengths).toarray() * SIZE_WEIGHT]
    )


def find_scans(profiles):
    """k-means with groups of equal size, best of 30 starts. It sees no label."""
    points, tries = normalize(profiles - profiles.mean(axis=0)), []
    for start in range(30):
        centres = KMeans(SCANS, n_init=1, random_state=start).fit(points).cluster_centers_
        for _ in range(15):
            likeness = np.repeat(points @ normalize(centres).T, REPORTS_PER_SCAN, axis=1)
            rows, seats = linear_sum_assignment(likeness, maximize=True)
            scans = seats // REPORTS_PER_SCAN
            centres = np.array([points[scans == scan].mean(axis=0) for scan in range(SCANS)])
        tries.append((likeness[rows, seats].sum(), scans))
    return max(tries, key=lambda each: each[0])[1]


class Bench:
    def __init__(self, data):
        self.reports = {language: read(data, language) for language in LANGUAGES}
        assert self.reports["ja"].ids == self.reports["en"].ids
        self.profiles = [content(batch.texts) for batch in self.reports.values()]
        self.scans = find_scans(np.hstack(self.profiles))

    def prepare(self, language, split, method="keyterms", **options):
        settings, batch = make_settings(method, options, seed=SEED), self.reports[language]
        groups = self.scans.tolist() if split == "by scan" else None
        return settings, prepare(
            settings, batch.texts, {name: batch.columns[name] for name in TARGETS}, groups
        )

    def accuracy(self, language, split, method="keyterms", folds=FOLDS, **options):
        settings, data = self.prepare(language, split, method, **options)
        used = data.folds(FOLDS, SEED)[:folds]
        is_right = np.vstack([try_fold(settings, data.examples, *fold) for fold in used])
        return measures(is_right, self.scans[data.rows[np.concatenate([testing for _, testing in used])]])

    def splits(self):
        agreement = adjusted_rand_score(*map(find_scans, self.profiles))
        print(f"Adjusted Rand index of the groups found in each language alone: {agreement:.2f}\n")
        rows = [
            (language, method, split, *self.accuracy(language, split, method))
            for language in LANGUAGES
            for method in ("keyterms", "tfidf")
            for split in SPLITS
        ]
        print_table(("language", "method", "split", *MEASURES), rows)

    def bands(self):
        rows = [
            (language, bands, *self.accuracy(language, "by scan", bands=bands))
            for bands in (True, False)
            for language in LANGUAGES
        ]
        print_table(("language", "bands, by scan", *MEASURES), rows)

    def options(self):
        rows = []
        with tempfile.TemporaryDirectory() as folder:
            for language in LANGUAGES:
                pack = Path(folder, f"{language}.toml")
                guideline = (GUIDELINES / f"lung-{language}.txt").read_text("utf-8")
                pack.write_text(propose_terms(guideline).to_toml(), "utf-8")
                changes = {
                    "negation=mention": {"negation": "mention"},
                    "a proposed pack": {"pack": str(pack)},
                }
                rows += [
                    (language, name, split, *self.accuracy(language, split, **options))
                    for name, options in changes.items()
                    for split in SPLITS
                ]
        print_table(("language", "change", "split", *MEASURES), rows)

    def facts(self):
        rows = [
            (language, split, *self.accuracy(language, split, facts=True))
            for language in LANGUAGES
            for split in SPLITS
        ]
        print_table(("language", "split, with facts=true", *MEASURES), rows)

    def written(self):
        """Trains on the model-written batches but the last, and scores the last."""
        batches = [path.read_text("utf-8").splitlines() for path in sorted(CASES.glob("staging*.jsonl"))]
        cases, rows = [json.loads(line) for batch in batches for line in batch], []
        labels = {name: [case[name] for case in cases] for name in ("t", "n8", "m8")}
        for facts in (False, True):
            settings = make_settings("keyterms", {"facts": facts})
            data = prepare(settings, [case["text"] for case in cases], labels)
            is_last = data.rows >= len(cases) - len(batches[-1])
            training, testing = np.flatnonzero(~is_last), np.flatnonzero(is_last)
            is_right = try_fold(settings, data.examples, training, testing)
            rows.append((facts, len(training), len(testing), *measures(is_right, testing)))
        print_table(("facts", "trained on", "scored on", *MEASURES), rows)

    def sizes(self):
        rows = []
        for split in SPLITS:
            settings, data = self.prepare("ja", split)
            corpus, errors = data.examples.corpus, []
            counts = TermCounter(TermPack(find_pack("lung")), settings.options).count(corpus)
            sizes = largest_sizes(corpus)
            for fold in data.folds(FOLDS, SEED):
                training, testing = (side[sizes[side] > 0] for side in fold)
                trees, _ = learn_sizes(
                    Rows(counts[training], sizes[training], training), settings.options, SEED
                )
                guesses = np.c_[trees.total(counts[testing]), np.full(len(testing), sizes[training].mean())]
                errors.append(guesses - sizes[testing, np.newaxis])
            rmse = np.sqrt((np.vstack(errors) ** 2).mean(axis=0))
            rows.append((split, int((sizes > 0).sum()), *(f"{each:.1f}" for each in rmse)))
        print_table(
            ("split", "Japanese reports with a size", "RMSE of CatBoost, mm", "RMSE of the mean, mm"), rows
        )

    def paper(self):
        rows = []
        for preset in ("default", "paper"):
            started = time.process_time()
            found = self.accuracy("ja", "random", folds=1, preset=preset)
            rows.append((preset, *found, f"{time.process_time() - started:.0f}"))
        print_table(("preset", *MEASURES, "one fit, CPU s"), rows)


def try_fold(settings, examples, training, testing):
    """Whether each top class is right, after one fit: no calibration, as in the paper."""
    fitted = method_named(settings.method).fit(examples.take(training), settings.options, SEED)
    scores = fitted.score(examples.corpus.take(testing))[0]
    answers = np.column_stack([scores[:, own].argmax(axis=1) for own in examples.task.columns])
    return answers == examples.codes[testing]


def measures(is_right, scans):
    """The interval resamples whole scans."""
    joint, scans = is_right.all(axis=1), np.unique(scans, return_inverse=True)[1]
    right, reports = np.bincount(scans, joint), np.bincount(scans)
    draws = np.random.default_rng(SEED).integers(len(reports), size=(2000, len(reports)))
    low, high = np.quantile(right[draws].sum(axis=1) / reports[draws].sum(axis=1), [0.025, 0.975])
    return f"{joint.mean():.3f} [{low:.2f}, {high:.2f}]", *(f"{each:.3f}" for each in is_right.mean(axis=0))


if __name__ == "__main__":
    bench = Bench(data_folder())
    for part in sys.argv[2:] or ("splits", "bands", "options", "facts", "written", "sizes"):
        getattr(bench, part)()
