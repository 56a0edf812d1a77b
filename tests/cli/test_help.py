import json
import os
import re
import shlex
import subprocess
import sys

import pytest
import typer

from radsift.cli import app
from radsift.core.cache import machine_code_folder
from radsift.methods import METHOD_NAMES, method_named
from radsift.rules.built_in import BUILT_IN

COMMANDS = typer.main.get_command(app).commands
ASKED = [["--help"], *([name, "--help"] for name in COMMANDS)]


def modules_after(*calls):
    script = f"""
import json, sys
from radsift.cli import main
for arguments in {calls!r}:
    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit as stop:
        assert not stop.code, arguments
print(json.dumps(list(sys.modules)))
"""
    return set(json.loads(subprocess.check_output([sys.executable, "-c", script]).splitlines()[-1]))


def test_help_and_version_import_nothing_heavy():
    assert not modules_after(["--version"], *ASKED) & {"numba", "numpy", "polars", "rich"}


def test_a_command_imports_no_other(examples, tmp_path):
    loaded = modules_after(["read", str(examples.path), "--out", str(tmp_path / "reports.csv")])
    assert [name for name in [*COMMANDS, "help"] if f"radsift.cli.{name}" in loaded] == ["read"]
    assert not loaded & {"numba", "rich"}


@pytest.mark.parametrize("arguments", ASKED, ids=" ".join)
def test_help_fits_80_columns_with_no_python_and_its_examples_parse(arguments, run_cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    done = run_cli(*arguments)
    assert done.code == 0
    assert max(map(len, done.out.splitlines())) <= 80
    assert not re.search(r"[<>{}]|\b(None|True|False|str|bool|int|Path)\b", done.out)
    examples = re.findall(r"^  radsift (.+)", done.out, re.MULTILINE)
    assert examples
    for name, *words in map(shlex.split, examples):
        COMMANDS[name].make_context(name, words)


def test_help_leads_with_what_needs_no_training_and_names_every_built_in_model(run_cli):
    shown = run_cli("--help").out
    assert shown.index("  extract ") < shown.index("  predict ") < shown.index("  train ")
    for text in (shown, run_cli("predict", "--help").out):
        assert set(BUILT_IN) <= set(re.findall(r"[\w-]+", text.partition("Built-in models")[2]))


@pytest.mark.parametrize("command", ["train", "compare"])
def test_help_lists_the_keys_that_each_method_takes(command, run_cli):
    section = run_cli(command, "--help").out.partition("keys for --set:\n")[2].partition("\n\n")[0]
    rows = [re.split(r"\s{2,}", row.strip(), maxsplit=1) for row in re.split(r"\n(?=  \w)", section)]
    shown = {name: re.findall(r"\w+", keys) for names, keys in rows for name in names.split(", ")}
    assert shown == {
        name: [key for key, field in method_named(name).options_type.model_fields.items() if field.repr]
        for name in METHOD_NAMES
    }


def test_only_a_first_run_says_that_it_compiles(tmp_path):
    script = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from radsift.cli.compiling import show_compiling
from radsift.text.lookup import look_up, make_lookup
with show_compiling(True), ThreadPoolExecutor() as pool:
    keys = np.arange(1, 4, dtype=np.uint64)
    pool.submit(look_up, make_lookup(keys), keys).result()
"""
    settings = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "capture_output": True, "check": True}
    # Were it missing, it would be filled from the package's own.
    (tmp_path / machine_code_folder().name).mkdir()
    first, second = (subprocess.run([sys.executable, "-c", script], **settings) for _ in range(2))
    assert (first.stderr.count(b"only once"), first.stdout, second.stderr) == (1, b"", b"")
