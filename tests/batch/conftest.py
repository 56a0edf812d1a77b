from pathlib import Path

import polars as pl
import pytest

import radsift
from radsift import cli
from radsift.core.reports import ReportBatch

EXAMPLES = Path(cli.__file__).with_name("examples")


@pytest.fixture(scope="package")
def model_folder(tmp_path_factory):
    examples = pl.read_csv(EXAMPLES / "labelled.csv")
    folder = tmp_path_factory.mktemp("trained") / "model"
    radsift.ReportClassifier().fit(examples["text"], examples["label"]).save(folder)
    return folder


@pytest.fixture(scope="package")
def model(model_folder):
    from radsift.loading import load_labeller

    return load_labeller(model_folder)


@pytest.fixture
def batches():
    """Twenty batches of five reports, of which the last is empty. The others hold the word Zebedee."""
    findings = ("Small left effusion", "No effusion", "The lungs are clear", "Possible effusion – 右")
    return [
        ReportBatch(
            [f"{number}-{row}" for row in range(5)],
            [*(f"{finding} for Zebedee {number}." for finding in findings), ""],
            [None] * 5,
        )
        for number in range(20)
    ]
