import re
import shlex
from pathlib import Path


def test_the_demo_shows_each_job_and_its_commands_run_as_pasted(run_cli, monkeypatch):
    done = run_cli("demo", "--out", "first try")
    assert done.code == 0
    rows = {" ".join(line.split()) for line in done.out.splitlines()}
    assert {
        "ct-1 lung_nodule present right 8.0 5.0 worse",
        "de-5 lung_nodule present left 7.0 new",
        "ct-1 ct lung_nodule 2024-04-15 overdue",
        "ct-2 mri adrenal_nodule 2024-08-06 done mr-3",
    } <= rows
    for start in ("lung-1 T2b N1 M0 IIB", "lung-3 T1b N0 M0 IA2", "example-241 normal"):
        assert any(row.startswith(start) for row in rows)
    assert "%" not in done.out + done.err  # These reports say nothing about accuracy.

    pages = [Path(name).read_text("utf-8") for name in re.findall(r"^  (first try.+html)$", done.out, re.M)]
    assert len(pages) == 3
    assert all("model-written" in page and "<mark" in page for page in pages)

    (_, folder), *commands = map(shlex.split, done.out.rpartition(":\n")[2].splitlines())
    monkeypatch.chdir(folder)
    assert commands
    for program, *arguments in commands:
        assert (program, run_cli(*arguments).code) == ("radsift", 0)
        assert Path(arguments[-1]).exists()

    monkeypatch.chdir("..")
    assert run_cli("demo", "--out", "first try").out == done.out
