"""`demo`: the main jobs, on the bundled examples."""

import csv
import shlex
import shutil
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.guard import Overwrite, protect
from radsift.cli.options import Learning, Reading, tell
from radsift.cli.origin import answers_origin, data_origin
from radsift.core.outputs import writing

if TYPE_CHECKING:
    from radsift.core.labeller import Labeller

EXAMPLES = Path(__file__).with_name("examples")
NOTICE = "These example reports are model-written and model-labelled. They say nothing about accuracy."

_INPUTS = ("reports.csv", "lung-cancer.csv", "labelled.csv", "unlabelled.csv")
_PAGES = ("findings.html", "stages.html", "predictions.html")
_TABLES = ("findings.csv", "followups.csv", "stages.csv", "predictions.csv")
_SUGGESTED = (
    "extract reports.csv --finding lung_nodule --out nodules.xlsx",
    "followups reports.csv --date date --group patient --out due.csv",
    "predict lung-tnm8 lung-cancer.csv --out stages-8th.html",
    "train labelled.csv --label label --out my-model",
    "predict my-model unlabelled.csv --out answers.xlsx",
)


def demo(
    out: Annotated[
        Path, Option(metavar="FOLDER", help="Where to put the example reports and the results.")
    ] = Path("radsift-demo"),
    overwrite: Overwrite = False,
) -> None:
    """Try radsift on example reports.

    It lists findings and follow-ups, stages lung cancer and trains a model. Then it names pages to open,
    and commands to try on the same reports.

    Example:
      radsift demo
    """
    from radsift.store import check_target

    check_target(out / "model", overwrite)
    for name in (*_INPUTS, *_TABLES, *_PAGES):
        protect(out / name, overwrite)
    tell(NOTICE.replace(". ", ".\n"))
    for name in _INPUTS:
        with writing(out / name, overwrite) as draft:
            shutil.copyfile(EXAMPLES / name, draft)
    steps = {
        "Findings, from reports in English, German and Spanish": _list_findings,
        "Recommended tests, and whether a later report shows them done": _list_follow_ups,
        "Lung cancer stages, from reports in English and Japanese": _stage,
        "A model, trained on labelled.csv to tell normal from abnormal": _train,
    }
    for number, (title, step) in enumerate(steps.items(), 1):
        print(f"\n{number} of {len(steps)}. {title}", flush=True)
        step(out, overwrite)
    print("\nTo see the words behind each answer, open these in a browser:")
    print(*(f"  {out / name}" for name in _PAGES), sep="\n")
    print("\nPaste these to try it yourself, and then name a file of your own reports:")
    print(f"  cd {shlex.quote(out.as_posix())}", *(f"  radsift {line}" for line in _SUGGESTED), sep="\n")


def _list_findings(out: Path, overwrite: bool) -> None:
    from radsift.batch.destination import File
    from radsift.batch.findings import FindingListing
    from radsift.batch.pipeline import run_job
    from radsift.rules.extractor import Extractor

    job, inputs = FindingListing(Extractor()), [out / "reports.csv"]
    for name in ("findings.csv", "findings.html"):
        file = File(out / name, overwrite, NOTICE, partial(data_origin, inputs, None))
        run_job(job, Reading().batches(inputs), file)
    _show(out / "findings.csv", "finding", "status", "side", "size_mm", "prior_size_mm", "change")


def _list_follow_ups(out: Path, overwrite: bool) -> None:
    from radsift.batch.destination import File
    from radsift.batch.followups import Tracking, dated
    from radsift.batch.pipeline import run_job
    from radsift.rules.tracking import WAIT_DAYS, read_as_of

    tracking = Tracking("date", "patient", None, (), None, read_as_of(None, None), WAIT_DAYS)
    batches = Reading().batches([out / "reports.csv"], ["date", "patient"])
    with dated(batches, tracking, (), None) as (job, again):
        run_job(job, again, File(out / "followups.csv", overwrite))
    _show(out / "followups.csv", "test", "finding", "due", "status", "done_by")


def _stage(out: Path, overwrite: bool) -> None:
    from radsift.loading import load_labeller

    _label("lung-tnm9", load_labeller("lung-tnm9"), out / "lung-cancer.csv", out / "stages", overwrite)
    _show(out / "stages.csv", "t", "n", "m", "stage", "t_rule")


def _train(out: Path, overwrite: bool) -> None:
    from radsift.classifier.saving import save_model
    from radsift.selection import train

    learning = Learning("label")
    settings = learning.settings("evidence", {})
    labelled, _ = learning.read([out / "labelled.csv"], Reading(), settings)
    model = train(settings, labelled).model
    save_model(model, out / "model", overwrite)
    _label(str(out / "model"), model, out / "unlabelled.csv", out / "predictions", overwrite)
    _show(out / "predictions.csv", "label", "needs_review", "label_evidence", most=4)


def _label(name: str, model: "Labeller", reports: Path, stem: Path, overwrite: bool) -> None:
    from radsift.batch.destination import File
    from radsift.batch.frames import Columns
    from radsift.batch.labelling import Labelling
    from radsift.batch.pipeline import run_job

    origin = partial(answers_origin, name, model, [reports], None)
    for suffix in (".csv", ".html"):
        file = File(stem.with_suffix(suffix), overwrite, NOTICE, origin)
        run_job(Labelling(model, Columns()), Reading().batches([reports]), file)


def _show(table: Path, *columns: str, most: int | None = None) -> None:
    """Part of a table that was just written. A row with nothing in the first of `columns` is left out."""
    from rich.console import Console

    from radsift.core.card import CardTable, ModelCard
    from radsift.render.tables import card_tables
    from radsift.render.terminal import print_tables

    header = ("id", *columns)
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = [tuple(row[name] for name in header) for row in csv.DictReader(file) if row[columns[0]]]
    shown = CardTable(f"From {table}", header, tuple(rows[:most]))
    print_tables(card_tables(ModelCard("", tables=(shown,))), (), Console())
