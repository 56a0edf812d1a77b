"""The peers' side of each job."""

from importlib import import_module
from pathlib import Path

import polars as pl

from timed.peer_formats import READERS, WRITERS
from timed.worker import Work

_RESAMPLES = 1000
_PAGE = """<!doctype html>{% for name, text, label, evidence in rows %}
<article><h2>{{ name }}: {{ label }}</h2>{% set before, found, after = text.partition(evidence) %}
<p>{{ before }}<mark>{{ found }}</mark>{{ after }}</p></article>{% endfor %}"""


def train(source, out, peer, language, *modules):
    for module in modules:
        import_module(module)
    fit, (texts, codes) = getattr(_models(), f"fit_{peer}"), _labelled(source)
    return Work(lambda: fit(texts, codes, language), lambda save: _nothing(save(out)))


def classify(source, *model):
    label, (texts, _) = _models().load(*model), _labelled(source)
    return Work(lambda: label(texts))


def classify_file(source, out, *model):
    def run():
        reports = pl.read_csv(source)
        answers = _models().load(*model)(reports["text"].to_list())
        table = pl.DataFrame(answers, ["label", "confidence"], orient="row")
        table.insert_column(0, reports["id"]).write_csv(out)

    return Work(run, _nothing)


def classify_database(source, out, *model):
    def run():
        names, texts = zip(*READERS["sqlite"][1](source), strict=True)
        table = pl.DataFrame(_models().load(*model)(texts), ["label", "confidence"], orient="row")
        WRITERS[".db"][1](table.insert_column(0, pl.Series("id", names)), out)

    return Work(run, _nothing)


def read(source, kind):
    return Work(lambda: READERS[kind][1](Path(source)))


def write(source, out):
    answers = pl.read_parquet(source)
    return Work(lambda: WRITERS[Path(out).suffix][1](answers, out), _nothing)


def convert(source, out, kind):
    def run():
        pairs = READERS[kind][1](Path(source))
        WRITERS[Path(out).suffix][1](pl.DataFrame(pairs, ["id", "text"], orient="row"), out)

    return Work(run, _nothing)


def evaluate(source, *model):
    """Accuracy, precision, recall, F1 and AUROC, with as many resamples as radsift takes."""
    import numpy as np
    from sklearn import metrics

    def measures(rows):
        return (
            metrics.accuracy_score(truth[rows], answers[rows]),
            *metrics.precision_recall_fscore_support(truth[rows], answers[rows], average="binary")[:3],
            metrics.roc_auc_score(truth[rows], chances[rows]),
        )

    def run():
        random = np.random.default_rng(0)
        draws = [measures(random.integers(len(truth), size=len(truth))) for _ in range(_RESAMPLES)]
        return np.quantile(draws, [0.025, 0.975], axis=0)

    texts, truth = _labelled(source)
    answers, confidence = map(np.array, zip(*_models().load(*model)(texts), strict=True))
    chances = np.where(answers, confidence, 1 - confidence)
    return Work(run, lambda _: len(answers))


def predictions_page(source, out):
    from jinja2 import Template

    evidence = pl.col("text").str.split("\n").list.last()
    rows = pl.read_csv(source).select("id", "text", "label", evidence=evidence).rows()
    page = Template(_PAGE, autoescape=True)
    return Work(lambda: page.stream(rows=rows).dump(out, "utf-8"), _nothing)


def _models():
    """Imported on use: a script that only reads or writes needs no numpy."""
    return import_module("timed.peer_models")


def _labelled(source):
    reports = pl.read_csv(source)
    return reports["text"].to_list(), (reports["label"] == "abnormal").cast(pl.Int64).to_numpy()


def _nothing(_):
    return None
