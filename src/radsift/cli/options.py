"""Options that several commands share."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from radsift.cli.guard import Overwrite, protect, written
from radsift.cli.places import AnyPlace, place, refuse_url_as_file
from radsift.core.databases import Place
from radsift.core.errors import InputError
from radsift.core.files import is_standard_output
from radsift.core.outputs import writing
from radsift.core.reports import ReportBatch

if TYPE_CHECKING:
    from rich.console import Console

    from radsift.classifier.settings import Settings
    from radsift.classifier.training_set import TrainingSet

ModelName = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A built-in model from the list below, the folder of one that you trained, or a term pack: "
        "a .toml file of your own findings and their wordings.",
    ),
]
Inputs = Annotated[
    list[AnyPlace],
    Argument(
        metavar="INPUT...",
        parser=place,
        help="The reports: files or folders of CSV, Excel, text, Word, PDF, HL7, FHIR, DICOM and others, "
        "or a database's URL with --query.",
    ),
]
Data = Annotated[
    list[AnyPlace],
    Argument(
        metavar="DATA...", parser=place, help="Files or folders of labelled reports, or a database's URL."
    ),
]
Keep = Annotated[
    list[str] | None, Option(metavar="COL", help="Copy this input column to the output. May be repeated.")
]
Group = Annotated[
    str | None,
    Option(metavar="COL", help="The patient column, so that one patient's reports are kept together."),
]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="Which of two labels means disease, such as abnormal.")
]
Seed = Annotated[
    int, Option(min=0, metavar="N", help="Settles random choices: the same seed gives the same result.")
]
Cores = Annotated[
    int | None, Option(min=1, metavar="N", help="How many processor cores to use. All by default.")
]
Languages = Annotated[
    list[Path] | None,
    Option(
        "--language",
        metavar="CODE|FILE",
        help="The reports' language, such as de, or your own language table or folder. Detected by default.",
    ),
]
Uncertain = Annotated[
    str,
    Option(
        metavar="positive|probable|negative",
        help="Whether an uncertain finding counts as present: always (positive), only if it is probable or "
        "in a differential (probable), or never (negative).",
    ),
]
DateOrder = Annotated[
    str | None, Option(metavar="ORDER", help="How to read a date such as 03/04/25: dmy, mdy or ymd.")
]
SecondReader = Annotated[
    str | None,
    Option(metavar="COL[,COL...]", help="The columns of another person's labels, to compare the model with."),
]


def _reading(help_text: str, metavar: str = "COL") -> Any:
    return Option(metavar=metavar, help=help_text, rich_help_panel="Reading the input")


@dataclass(frozen=True)
class Reading:
    text: Annotated[
        str | None,
        _reading(
            "The column of the reports' text, or of each section. Found by its name by default.", "COL[,COL]"
        ),
    ] = None
    id: Annotated[
        str | None, _reading("The column that identifies a report. Found by its name by default.")
    ] = None
    labels: Annotated[
        list[Path] | None,
        _reading(
            "A separate file of labels, matched to the reports by id. If repeated, later ones win.",
            "FILE",
        ),
    ] = None
    encoding: Annotated[
        str | None, _reading("The files' character set, such as cp932. Detected by default.", "NAME")
    ] = None
    sheet: Annotated[str | None, _reading("Which sheet of an Excel workbook to read.", "NAME")] = None
    line: Annotated[str | None, _reading("If a report is split over rows, the column that numbers them.")] = (
        None
    )
    joiner: Annotated[str | None, _reading("What joins those rows. A line break by default.", "TEXT")] = None
    query: Annotated[str | None, _reading("The SELECT that gives a database's reports.", "SQL")] = None

    def batches(
        self,
        inputs: Sequence[Place],
        columns: Sequence[str | None] = (),
        optional: Sequence[str] = (),
        must_agree: bool = True,
        from_label_files: bool = False,
    ) -> Iterator[ReportBatch]:
        from radsift.formats import ReadOptions, read_batches

        given = {key: value for key, value in vars(self).items() if value is not None}
        given |= {"text": names(self.text), "labels": tuple(self.labels or ())}
        options = ReadOptions(
            **given,
            must_agree=must_agree,
            from_label_files=from_label_files,
            columns=tuple(dict.fromkeys(filter(None, columns))),
            optional_columns=tuple(optional),
        )
        return read_batches(inputs, options, tell)

    def protect(self, out: Path | None, *inputs: Place | str, overwrite: bool = False) -> None:
        protect(out, overwrite, *inputs, *self.labels or ())


def _selecting(help_text: str, metavar: str) -> Any:
    return Option(
        metavar=metavar, help=help_text, rich_help_panel="Conditions, which one lesion must all meet"
    )


@dataclass(frozen=True)
class Conditions:
    side: Annotated[str | None, _selecting("It is on this side.", "left|right")] = None
    change: Annotated[
        list[str] | None,
        _selecting(
            "It is new, worse, stable or better, or any of several. Grown is worse.", "NAME[,NAME...]"
        ),
    ] = None
    over_mm: Annotated[float | None, _selecting("It is larger than this many millimetres.", "SIZE")] = None


@dataclass(frozen=True)
class Learning:
    label: Annotated[
        str,
        Option(
            metavar="COL[,COL...]",
            help="The column to learn, or several. If it is in a separate file, name that with --labels.",
        ),
    ]
    changes: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change one of the method's keys, listed below. May be repeated.",
        ),
    ] = None
    group: Group = None
    positive: Positive = None
    sections: Annotated[
        str | None,
        Option(
            metavar="NAME[,NAME...]",
            help="The sections to read, or 'all'. By default: findings, impression, addendum, other.",
        ),
    ] = None
    max_error: Annotated[
        float,
        Option(
            metavar="SHARE", help="The share of wrong answers to allow among those not marked for review."
        ),
    ] = 0.02
    languages: Languages = None
    seed: Seed = 0

    @property
    def options(self) -> dict[str, str]:
        pairs = [change.partition("=") for change in self.changes or ()]
        if not all(key and equals for key, equals, _ in pairs):
            raise InputError("--set takes KEY=VALUE, such as --set penalty=2.")
        return {key.strip(): value.strip() for key, _, value in pairs}

    @property
    def files(self) -> list[str]:
        """The language tables, and the files that a method's options name."""
        given = self.options
        named = [Path(given[key]).expanduser() for key in ("encoder", "knowledge") if given.get(key)]
        named += [Path(pack)] if (pack := given.get("pack", "")).endswith(".toml") else []
        inside = [file for path in named if path.is_dir() for file in path.iterdir()]
        return list(map(str, [*(self.languages or ()), *named, *inside]))

    def settings(self, method: str, options: dict[str, str]) -> "Settings":
        from radsift.classifier.settings import make_settings

        return make_settings(method, options, self.sections, self.max_error, self.seed, self.languages or ())

    def read(
        self, data: Sequence[Place], reading: Reading, settings: "Settings", also: Sequence[str] = ()
    ) -> tuple["TrainingSet", ReportBatch]:
        from radsift.classifier.training_set import prepare

        if not (columns := names(self.label)):
            raise InputError("--label needs the name of a column.")
        batch = ReportBatch.join(reading.batches(data, [*columns, self.group, *also]))
        labels = {name: batch.columns[name] for name in columns}
        groups = batch.columns[self.group] if self.group else None
        return prepare(settings, batch.usable_texts, labels, groups, self.positive), batch


@dataclass(frozen=True)
class Showing:
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a page to open in a browser.")] = (
        None
    )
    overwrite: Overwrite = False

    def __post_init__(self) -> None:
        if self.as_json and self.html and is_standard_output(self.html):
            raise InputError("--json and --html - would both write to standard output. Choose one.")

    def show(
        self, subject: Any, to_terminal: Callable[[Any, "Console"], None], to_page: Callable[[Path], None]
    ) -> None:
        from rich.console import Console

        if self.html:
            with writing(self.html, self.overwrite) as draft:
                to_page(draft)
            tell(written(self.html))
            if is_standard_output(self.html):
                return
        if self.as_json:
            print(json.dumps(subject.to_dict(), indent=1))
        else:
            to_terminal(subject, Console())


def tell_of_commas(terms: Iterable[str]) -> None:
    if any(", " in each.strip() for each in terms):
        tell("A comma and a space are read as part of one phrase. For several terms, write --term a,b.")


def names(*lists: str | None) -> tuple[str, ...]:
    """The names in comma-separated lists, each once."""
    return tuple(
        dict.fromkeys(name for text in lists for part in (text or "").split(",") if (name := part.strip()))
    )


def by_target(given: Sequence[str], targets: Sequence[str], option: str) -> dict[str, str]:
    """Each target's column, from `TARGET=COL` pairs, targets' own names, or a column per target in order."""
    spellings = {target.casefold(): target for target in targets}
    pairs = [(name.partition("=")[0].casefold(), name.rpartition("=")[2]) for name in given or targets]
    if all(target in spellings for target, _ in pairs):
        return {spellings[target]: column for target, column in pairs}
    if len(given) == len(targets) and not any(
        target in spellings or "=" in name for (target, _), name in zip(pairs, given, strict=True)
    ):
        return dict(zip(targets, given, strict=True))
    raise InputError(
        f"{option} takes TARGET=COL, or one column for each target in order: {', '.join(targets)}."
    )


def tell(message: str) -> None:
    """Notes go to standard error, which keeps standard output for results."""
    print(message, file=sys.stderr)


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options: typer is shown its fields instead."""
    own = inspect.signature(command).parameters
    bundles: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    members = {name: inspect.signature(bundle).parameters for name, bundle in bundles.items()}

    @wraps(command)
    def run(**given: Any) -> None:
        for each in given.items():
            refuse_url_as_file(*each)
        made = {
            name: bundle(**{key: given.pop(key) for key in members[name]}) for name, bundle in bundles.items()
        }
        command(**given, **made)

    flat = [each for name in own for each in (members[name].values() if name in members else [own[name]])]
    run.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run
