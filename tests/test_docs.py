"""The manual's examples run, its links lead somewhere, and its reference matches the product.

A page's blocks run in order, in a new folder that holds the files of `sample_files`.
By its language, a block is:

    sh, python, pycon   run; pycon as a doctest
    toml                saved under the name in its first line, a comment
    ini                 a systemd unit, whose command is only parsed
    text, json          what the block before it printed: some of its lines, in order, with ... for anything
    none                equations, on a method's page

A block under `<!-- not run: REASON -->` is only parsed. An `sh` block that starts with `cat >` makes a file.
A table under `<!-- the rows of FILE -->` shows every row of that CSV or Excel file, in some of its columns.
Under `<!-- some rows of FILE -->` it may leave rows out.
"""

import csv
import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest
import typer
from markdown_it import MarkdownIt

import radsift
from radsift.cli import app
from radsift.methods import METHOD_NAMES, method_named

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
MOST_NOT_RUN = 8
# Training's arithmetic differs a little between processors.
TOLERANCE = 0.02
DECIMAL = r"\d+\.\d+"

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


class Block(NamedTuple):
    language: str
    code: str
    runs: bool = True
    rows: tuple = ()


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def inlines(page):
    return [child for token in tokens(page) for child in token.children or ()]


def blocks(page):
    found = tokens(page)
    for at, token in enumerate(found):
        if token.type == "fence":
            yield Block(token.info, token.content, not found[at - 1].content.startswith("<!-- not run: "))
        elif token.type != "html_block":
            continue
        elif step := re.match(r"<!-- the reader reviews (\S+)", token.content):
            yield Block("review", step[1])
        elif shown := re.match(r"<!-- (the|some) rows of (\S+)", token.content):
            yield Block(f"{shown[1]} rows", shown[2], rows=table_rows(found[at + 1 :]))


def table_rows(found):
    """The cells of the table that these tokens start with, its header first."""
    assert found[0].type == "table_open"
    rows = []
    for token in takewhile(lambda token: token.type != "table_close", found):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content.strip("`"))
    return tuple(rows)


def command_lines(code):
    return [line for line in code.replace("\\\n", " ").splitlines() if shlex.split(line, comments=True)]


def flags(parameter):
    return [name for name in parameter.opts + parameter.secondary_opts if name.startswith("--")]


def code_spans(text):
    return re.findall(r"`([^`]+)`", text)


@pytest.fixture(scope="module")
def sample_files(examples, trained, tmp_path_factory):
    """The files that examples name as the reader's own, made of model-written reports."""
    folder = tmp_path_factory.mktemp("samples")
    trained.save(folder / "model")

    def states(term):
        return pl.Series([int(each.label == "present") for each in radsift.find(examples.texts, term)])

    table = pl.read_csv(examples.path).with_columns(
        date=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(pl.len())),
        patient=pl.int_range(pl.len()) // 2,
        effusion=states("effusion"),
        pneumothorax=states("pneumothorax"),
        diagnosis="label",
    )
    for name in ("labelled.csv", "reports.csv", "archive.csv"):
        table.write_csv(folder / name)
    shutil.copy(examples.path.with_name("unlabelled.csv"), folder)
    table.write_excel(folder / "reports.xlsx")

    scans = pl.read_ndjson(ROOT / "benchmarks/cases/staging1.jsonl")
    scans.select("id", "t", n="n8", m="m8", patient="id").write_csv(folder / "stages.csv")
    (folder / "scans").mkdir()
    for name, text in scans.select("id", "text").rows():
        (folder / "scans" / f"{name}.txt").write_text(text, "utf-8")
    shutil.copy(ROOT / "tests/methods/keyterms/guidelines/lung-en.txt", folder / "guideline.txt")
    return folder


class Reader:
    """Follows one page. Each step gives what it printed."""

    def __init__(self, run_cli, capsys, stack):
        self.run_cli, self.capsys, self.stack = run_cli, capsys, stack
        self.names = {}
        self.served = self.address = self.token = self.feed = None
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = os.environ | {"PATH": path, "RADSIFT_TOKEN": "", "no_proxy": "127.0.0.1"}

    def sh(self, code):
        if code.startswith("cat > "):
            assert code.endswith("\nEND\n"), "A block that makes a file does nothing else."
            return self.shell(code)
        return "".join(map(self.command, command_lines(code)))

    def command(self, line):
        program, *arguments = shlex.split(line, comments=True)
        if program == "radsift" and arguments[0] == "serve":
            said = self.serve([word for word in arguments if word != "&"])
            return "" if "&" in arguments else said
        if program == "radsift":
            done = self.run_cli(*arguments)
            assert done.code == 0, f"{line}\n{done.err}"
            return done.out + done.err
        if program == "cd":
            os.chdir(*arguments)
            return ""
        if program == "export":
            name = arguments[0].partition("=")[0]
            self.environment[name] = self.shell(f"{line}\nprintf %s ${name}")
            return ""
        if program == "mllp_send":
            assert self.feed, "An example may call only the server that its page started."
            assert re.match(r"mllp_send 127\.0\.0\.1 --port 2575 ", line)
            line = line.replace("2575", self.feed)
        if "://" in line:
            assert self.address, "An example may call only the server that its page started."
            line = line.replace("http://127.0.0.1:8000/", self.address)
            assert line.count("://") == line.count(self.address)
        return self.shell(line)

    def shell(self, line):
        done = subprocess.run(
            ["bash", "-ec", line], env=self.environment, capture_output=True, encoding="utf-8-sig"
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        return done.stdout

    def serve(self, arguments):
        """In a process of its own, on a free port, until the page ends."""
        assert not {"--host", "--mllp-host"} & set(arguments), "An example listens on the loopback only."
        self.served = arguments[1]
        ports = ["--port", "0", *["--mllp", "0"] * ("--mllp" in arguments)]
        command = [sys.executable, "-m", "radsift", *arguments, *ports]
        log = self.stack.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        server = subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, stderr=log, text=True
        )
        self.stack.enter_context(server)
        self.stack.callback(server.kill)
        link = re.search(r"(http://127\.0\.0\.1:\d+/)(?:\?token=(\S+))?", server.stdout.readline())
        said = Path(log.name).read_text("utf-8")
        assert link, said
        if feed := re.search(r"MLLP on 127\.0\.0\.1:(\d+)", said):
            self.feed = feed[1]
        self.address, self.token = link[1], link[2] or self.environment["RADSIFT_TOKEN"]
        return link.string

    def review(self, name):
        """The requests of the page, as a reader loads a file, accepts a dozen answers and exports them."""
        import httpx

        reports = {report.id: report for report in radsift.read_reports(name)}
        model, content = radsift.load(self.served), Path(name).read_bytes()
        headers = {"authorization": f"Bearer {self.token}"}
        with httpx.Client(
            base_url=f"{self.address}worklist", headers=headers, trust_env=False, timeout=60
        ) as http:
            manifest = json.dumps({"files": [[name, len(content)]]}).encode()
            http.post("uploads", content=manifest + b"\n" + content).raise_for_status()
            while (state := http.get("state").json())["waiting"]:
                assert not state["failure"]
                time.sleep(0.05)
            for row in http.post("list", json={}).json()["rows"][:12]:
                label = model.classify([reports[row["id"]]])[0]["label"].label
                decision = {"version": 0, "labels": {"label": label}}
                http.post(f"reports/{row['number']}/decide", json=decision).raise_for_status()
            Path("reviewed.csv").write_bytes(http.get("reviewed.csv").raise_for_status().content)
        return ""

    def python(self, code):
        exec(code, self.names)
        return self.capsys.readouterr().out

    def pycon(self, code):
        example, failures = doctest.DocTestParser().get_doctest(code, self.names, "example", None, 0), []
        outcome = doctest.DocTestRunner(verbose=False).run(example, out=failures.append, clear_globs=False)
        assert outcome.attempted
        assert not outcome.failed, "".join(failures)
        self.names = example.globs
        return ""

    def ini(self, code):
        check_parses(Block("sh", "radsift" + re.search(r"ExecStart=\S+((?:.*\\\n)*.*)", code)[1]))
        return ""

    def toml(self, code):
        path = Path(re.match(r"# (\S+\.toml)\n", code)[1])
        path.parent.mkdir(exist_ok=True)
        path.write_text(code, "utf-8")
        return ""


def is_shown_as(shown, printed):
    words = [re.escape(part) for part in re.split(DECIMAL, " ".join(shown.split()))]
    found = re.fullmatch(
        f"({DECIMAL})".join(words).replace(re.escape("..."), ".*"), " ".join(printed.split())
    )
    expected = pytest.approx([float(each) for each in re.findall(DECIMAL, shown)], abs=TOLERANCE)
    return bool(found) and [float(each) for each in found.groups()] == expected


def check_printed(block, printed):
    shown, lines = block.code, printed.splitlines()
    if block.language == "json":
        shown, *lines = (json.dumps(json.loads(text), sort_keys=True) for text in (shown, printed))
    remaining = iter(lines)
    for line in filter(str.strip, shown.splitlines()):
        assert any(is_shown_as(line, each) for each in remaining), f"{line}\nis not in\n{printed}"


def check_rows(block):
    header, *shown = block.rows
    if block.code.endswith(".xlsx"):
        sheet = pl.read_excel(block.code, infer_schema_length=0, drop_empty_cols=False)
        # Excel shows a date without its time.
        table = sheet.select(pl.all().str.strip_suffix(" 00:00:00")).to_dicts()
    else:
        table = csv.DictReader(Path(block.code).read_text("utf-8-sig").splitlines(keepends=True))
    rows = [[row[name] or "" for name in header] for row in table]
    if block.language == "some rows":
        rows = [row for row in rows if row in shown]
    assert rows == shown


def check_parses(block):
    if block.language == "python":
        compile(block.code, "example", "exec")
        return
    assert block.language == "sh"
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    for named in re.findall(r'"\.\[(.+?)\]"', block.code):
        assert set(named.split(",")) <= set(extras)
    for line in command_lines(block.code):
        if "radsift" in (words := shlex.split(line, comments=True)):
            name, *arguments = words[words.index("radsift") + 1 :]
            COMMANDS[name].make_context(name, arguments)
        for methods in re.findall(r"--method (\S+)", line):
            assert set(methods.split(",")) <= set(METHOD_NAMES)


@every_page
def test_examples_run_and_print_what_is_shown(page, sample_files, run_cli, capsys, tmp_path, monkeypatch):
    if page.name != "tutorial.md":
        shutil.copytree(sample_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with ExitStack() as stack:
        reader, printed = Reader(run_cli, capsys, stack), ""
        for block in blocks(page):
            if not block.runs:
                check_parses(block)
            elif block.language in ("text", "json"):
                check_printed(block, printed)
            elif block.rows:
                check_rows(block)
            elif block.language:
                printed = getattr(reader, block.language)(block.code)
            else:
                assert page.parent.name == "methods", "Name the block's language."
                assert "radsift" not in block.code, "Name the block's language."


@pytest.mark.parametrize("printed", ["Accuracy 0.90 of 60", "Accuracy 0.98 of 61", "Recall 0.98 of 60", ""])
def test_a_wrong_printed_result_is_noticed(printed):
    shown = Block("text", "Accuracy 0.98 ... 60")
    check_printed(shown, "Accuracy   0.975 of 60")
    with pytest.raises(AssertionError):
        check_printed(shown, printed)


@pytest.mark.parametrize("written", ["A1,right\nA2,left", "A1,left", "A1,left\nA2,\nA3,left"])
def test_a_wrong_table_is_noticed(written, tmp_path):
    path = tmp_path / "out.csv"
    shown = Block("the rows", str(path), rows=(["id", "side"], ["A1", "left"], ["A2", ""]))
    path.write_text("id,side\nA1,left\nA2,")
    check_rows(shown)
    path.write_text(f"id,side\n{written}")
    with pytest.raises(AssertionError):
        check_rows(shown)


def test_few_examples_are_left_out():
    assert sum(not block.runs for page in PAGES for block in blocks(page)) <= MOST_NOT_RUN


def anchors(page):
    found = tokens(page)
    titles = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """Each local link's file and anchor."""
    for child in inlines(page):
        target = child.attrs.get("href") or child.attrs.get("src")
        if target and not target.startswith("https:"):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize(
    "page", [*PAGES, *ROOT.glob("benchmarks/**/*.md")], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    broken = [
        (path, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links(PAGES[0])} == set()


@every_page
def test_commands_and_files_named_in_passing_exist(page):
    for span in (child.content for child in inlines(page) if child.type == "code_inline"):
        if named := re.match(r"radsift (\w+)", span):
            known = {name for parameter in COMMANDS[named[1]].params for name in flags(parameter)}
            assert set(re.findall(r"--[\w-]+", span)) <= known, span
        for path in re.findall(r"\b(?:benchmarks|src|tests)/[\w/.-]+", span):
            assert (ROOT / path).exists()


def test_pages_named_in_the_source_exist():
    files = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".py", ".toml", ".html", ".js")]
    named = {
        (path, page) for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))
    }
    assert named
    assert sorted(f"{path}: {page}" for path, page in named if not (ROOT / page).exists()) == []


def documented_options():
    """The default shown for each command and option. A row names its commands, or its heading does."""
    shown = {}
    for section in (DOCS / "reference/commands.md").read_text("utf-8").split("\n### ")[1:]:
        heading, *lines = section.splitlines()
        for line in (line for line in lines if line.startswith("| `--")):
            option, *commands, default, _ = re.split(r"(?<!\\)\|", line)[1:-1]
            for command in code_spans(commands[0] if commands else heading):
                shown |= {(command, span.split()[0]): default.strip(" `") for span in code_spans(option)}
    return shown


def test_the_reference_has_every_command_and_no_other():
    table = (DOCS / "reference/commands.md").read_text("utf-8").partition("\n## ")[0]
    usages = {
        " ".join([name, *(each.metavar for each in command.params if not flags(each))])
        for name, command in COMMANDS.items()
    }
    assert set(re.findall(r"^\| `(.+?)`", table, re.MULTILINE)) == usages


def test_the_reference_has_every_option_and_no_other():
    real = {
        (name, flag): each
        for name, command in COMMANDS.items()
        for each in command.params
        for flag in flags(each)
    }
    shown = documented_options()
    assert set(shown) == set(real)
    for key, option in real.items():
        assert (shown[key] == "required") == option.required, key
        if not option.required and option.default is not None and not isinstance(option.default, bool):
            assert shown[key] == str(option.default), key


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_each_method_has_a_page_with_its_options(method):
    index = (DOCS / "methods/README.md").read_text("utf-8")
    page = re.search(rf"^\| \[[^\]]*`{method}`[^\]]*\]\(([\w.]+)", index, re.MULTILINE)[1]
    spans = [child.content for child in inlines(DOCS / "methods" / page) if child.type == "code_inline"]
    named = {span.removeprefix("--set ").removeprefix("--method ").partition("=")[0] for span in spans}
    # A field that is not shown is set by training, not by the user.
    options = [name for name, field in method_named(method).options_type.model_fields.items() if field.repr]
    assert {method, *options} - named == set()
