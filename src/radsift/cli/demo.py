"""`demo`: the whole job, on the bundled examples."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite, protect, written
from radsift.cli.labelling import tell_counts
from radsift.cli.options import Learning, Reading, tell
from radsift.cli.origin import answers_origin

EXAMPLES = Path(__file__).with_name("examples")
NOTICE = "These example reports are model-written and model-labelled. They say nothing about accuracy."


def demo(
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to put the model and the results.")] = Path(
        "radsift-demo"
    ),
    overwrite: Overwrite = False,
) -> None:
    """Try radsift on example reports.

    Example:
      radsift demo
    """
    from radsift.batch.destination import File
    from radsift.batch.frames import Columns
    from radsift.batch.labelling import Labelling
    from radsift.batch.pipeline import run_job
    from radsift.classifier.saving import save_model
    from radsift.selection import train
    from radsift.store import check_target

    answers = (out / "predictions.csv", out / "predictions.html")
    check_target(out / "model", overwrite)
    for path in answers:
        protect(path, overwrite)
    tell(NOTICE)
    tell("Training. The first run on a machine also compiles radsift, which can take a few minutes.")
    learning, reading = Learning("label"), Reading()
    settings = learning.settings("evidence", {})
    labelled, _ = learning.read([EXAMPLES / "labelled.csv"], reading, settings)
    model = train(settings, labelled).model
    save_model(model, out / "model", overwrite)
    inputs = [EXAMPLES / "unlabelled.csv"]
    origin = partial(answers_origin, str(out / "model"), model, inputs, None)
    for path in answers:
        file = File(path, overwrite, NOTICE, origin)
        tell_counts(run_job(Labelling(model, Columns()), reading.batches(inputs), file), written(path))
    print(f"Open {out / 'predictions.html'} in a browser. To do the same with your own reports:")
    print("  radsift train labelled.csv --label label --out model")
    print("  radsift predict model reports.csv --out answers.csv")
