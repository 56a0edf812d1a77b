"""The command line: argument handling, and nothing else. Commands import what they need when they run."""

import atexit
import gc
import io
import signal
import sys

import typer

from radsift import __version__
from radsift.cli.commands import SETTINGS, Group
from radsift.cli.places import concealed
from radsift.core.errors import RadsiftError, describe_failure

app = typer.Typer(
    cls=Group,
    help="Turn free-text radiology reports into answers that a person can check.",
    epilog="""Examples:
  radsift demo
  radsift extract reports.csv --out findings.xlsx
  radsift predict chest-ct reports.csv --out answers.html

radsift COMMAND --help explains a command, and --version gives the version.""",
    no_args_is_help=True,
    **SETTINGS,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"radsift {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    pass


def main() -> None:
    """Exit with 0 when done, 2 for bad usage or input, and 1 for anything else."""
    # Being told to stop then unwinds like Ctrl-C, which removes half-written files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows code page lacks most characters that a label may have.
            stream.reconfigure(errors="backslashreplace")
    # Loading numba makes a million lasting objects, which the collector would go through again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    sys.argv[1:] = map(concealed, sys.argv[1:])
    try:
        app(prog_name="radsift")
    except RadsiftError as error:
        _fail(str(error), 2)
    except OSError as error:
        is_usage = isinstance(
            error, FileNotFoundError | NotADirectoryError | IsADirectoryError | FileExistsError
        )
        _fail(
            f"{error.filename or 'A file'}: {error.strerror or type(error).__name__}.", 2 if is_usage else 1
        )
    except SystemExit as stop:
        sys.exit(stop.code if stop.code in (0, 2, None) else 1)
    except BaseException as error:
        _fail(describe_failure(error, with_place=True), 1)


def _fail(message: str, code: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(code)
