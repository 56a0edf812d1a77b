"""radsift's features as calls in Python. Each sets up outside the timing, and returns its `Work`."""

import json
from functools import cache
from importlib import import_module
from pathlib import Path

import polars as pl

import radsift
from timed.worker import Work

_load = cache(lambda name: radsift.load(name))


def train(source, out, method, options, *modules):
    """`modules` are imported first, for a method that is too slow to warm up by running it."""
    for module in modules:
        import_module(module)
    _warm_training()
    reports = pl.read_csv(source)
    texts, labels = reports["text"].to_list(), reports["label"].to_list()
    model = radsift.ReportClassifier(method, options=json.loads(options))
    return Work(lambda: model.fit(texts, labels), lambda fitted: fitted.save(out))


def classify(source, name, evidence):
    model, texts = _load(name), _texts(source)
    return Work(lambda: model.classify(texts, evidence=evidence))


def find(source, term):
    texts = _texts(source)
    return Work(lambda: radsift.find(texts, term))


def extract(source):
    texts = _texts(source)
    return Work(lambda: radsift.extract(texts))


def extract_frame(source):
    texts = _texts(source)
    return Work(lambda: radsift.extract(texts).to_frame(), lambda frame: frame["id"].n_unique())


def followups(source):
    texts = _texts(source)
    return Work(lambda: radsift.followups(texts))


def track_followups(source):
    columns = [each.to_list() for each in pl.read_csv(source).select("text", "date", "patient")]
    return Work(lambda: radsift.followups(*columns))


def vectors(source):
    from radsift.embeddings.unlabelled import VectorLearner
    from radsift.text.corpus import make_analyser

    def run():
        for part in pl.Series(texts).to_frame("text").iter_slices():
            learner.add(analyser.read(part["text"].to_list()))
        return learner.fit(100, 25, 0)

    texts, analyser, learner = _texts(source), make_analyser(), VectorLearner(10)
    return Work(run, lambda _: learner.reports)


def read(source, query=None):
    return Work(
        lambda: radsift.read_reports(source, query=query),
        lambda found: sum(not each.problem for each in found),
    )


def write(source, out):
    from radsift.formats import open_table

    def run():
        with open_table(Path(out)) as table:
            for part in answers.iter_slices():
                table.write(part)

    answers = pl.read_parquet(source)
    return Work(run, lambda _: None)


def evaluate(source, name):
    from radsift.evaluation import evaluate_results

    results, labels = _answered(source, name)
    return Work(lambda: evaluate_results(results, labels), lambda evaluation: evaluation.reports)


def compare(source, *names):
    from radsift.evaluation import compare_results

    results, labels = _contest(source, names)
    return Work(lambda: compare_results(results, labels), lambda each: each.methods[0].evaluation.reports)


def predictions_page(source, out, name):
    from radsift.core.reports import ReportBatch
    from radsift.render import open_predictions_page

    def run():
        with open_predictions_page(Path(out), "Answers") as page:
            page.write(batch, results)

    texts = _texts(source)
    batch = ReportBatch(list(map(str, range(len(texts)))), texts, [None] * len(texts))
    results = _load(name).classify(texts)
    return Work(run, lambda _: None)


def evaluation_page(source, out, name):
    from radsift.evaluation import evaluate_results
    from radsift.render import write_evaluation_page

    results, labels = _answered(source, name)
    evaluation = evaluate_results(results, labels)
    return Work(lambda: write_evaluation_page(evaluation, results, Path(out)), lambda _: evaluation.reports)


def comparison_page(source, out, *names):
    from radsift.evaluation import compare_results
    from radsift.render import write_comparison_page

    comparison = compare_results(*_contest(source, names))
    return Work(lambda: write_comparison_page(comparison, Path(out)), lambda _: None)


def card_page(out, name):
    from radsift.render import write_card_page

    model = _load(name)
    return Work(lambda: write_card_page(model.card(), Path(out)), lambda _: None)


@cache
def _warm_training():
    """Loads what the training of any method uses."""
    radsift.ReportClassifier("tfidf").fit(
        ["Lungs clear.", "No effusion.", "Mass.", "Effusion."] * 5, [0, 0, 1, 1] * 5
    )


def _texts(source):
    return pl.read_csv(source)["text"].to_list()


def _answered(source, name):
    return _load(name).classify(_texts(source)), {"label": pl.read_csv(source)["label"].to_list()}


def _contest(source, names):
    answered = {Path(name).name: _answered(source, name) for name in names}
    return {name: results for name, (results, _) in answered.items()}, next(iter(answered.values()))[1]
