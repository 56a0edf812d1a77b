import subprocess
import sys
from importlib.resources import files

EXAMPLES = files("radsift.cli") / "examples"


def radsift(*arguments):
    command = [sys.executable, "-m", "radsift", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_vectors_from_unlabelled_reports_serve_as_a_knowledge_base(tmp_path):
    base = tmp_path / "base.txt"
    assert radsift("vectors", EXAMPLES / "unlabelled.csv", "--dimensions", 8, "--out", base).returncode == 0
    options = ("--method", "kbmwe", "--set", f"knowledge={base}", "--set", "epochs=2")
    trained = radsift(
        "train", EXAMPLES / "labelled.csv", "--label", "label", *options, "--out", tmp_path / "m"
    )
    assert trained.returncode == 0
    assert "The knowledge base covers" in trained.stdout


def test_vectors_refuses_another_format_and_its_own_input(tmp_path):
    report = tmp_path / "report.txt"
    report.write_text("Lungs clear.")
    assert "Name a .txt or .vec file" in radsift("vectors", report, "--out", tmp_path / "base.bin").stderr
    assert "would replace the input" in radsift("vectors", report, "--out", report).stderr
    assert report.read_text() == "Lungs clear."
