"""How many reports a case's output accounts for. Each takes the output's path and the finished command."""

import json
import re

import polars as pl

from timed.feeding import rows

_READERS = {
    ".csv": lambda path: pl.read_csv(path, infer_schema=False),
    ".tsv": lambda path: pl.read_csv(path, separator="\t", infer_schema=False),
    ".parquet": pl.read_parquet,
    ".jsonl": lambda path: pl.read_ndjson(path, schema={"id": pl.String}),
    ".xlsx": lambda path: pl.read_excel(path, columns=[0]),
}


def table_rows(out, _):
    return _READERS[out.suffix](out).height


def database_rows(out, _):
    return rows(out, "SELECT count() FROM answers")[0][0]


def distinct_ids(out, _):
    return _READERS[out.suffix](out)["id"].n_unique()


def observed_reports(bundle):
    """Each report has Observations, or else one OperationOutcome."""
    entries = bundle["entry"]
    return len({str(each["resource"].get("focus", each["fullUrl"])) for each in entries})


def sound_rows(out, _):
    """A reader that gave every report a problem would be quick."""
    return pl.read_parquet(out)["problem"].null_count()


def articles(out, _):
    return out.read_text("utf-8").count("<article")


def trained_on(out, _):
    from radsift.classifier.saving import load_model

    return len(load_model(out).seen)


def noted(_, finished):
    return int(re.search(r"Reports: ([\d,]+)", finished.notes)[1].replace(",", ""))


def evaluated(_, finished):
    summary = json.loads(finished.printed)
    return (summary["methods"][0]["evaluation"] if "methods" in summary else summary)["reports"]
