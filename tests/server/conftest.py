import csv
import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import radsift
from radsift.cli.demo import EXAMPLES
from radsift.loading import load_labeller

pytest.importorskip("fastapi")

TOKEN = "a-token-for-tests"
PACK = """
languages = ["en", "ja"]
[findings.effusion]
terms = ["effusion", "胸水"]
[findings.pneumothorax]
terms = ["pneumothorax"]
"""


class Page:
    """The requests that the page makes, over any HTTP client."""

    def __init__(self, http):
        self.http = http

    def get(self, path):
        return self.http.get(f"/worklist/{path}").raise_for_status().json()

    def send(self, files, **options):
        manifest = {"files": [[name, len(content)] for name, content in files.items()], **options}
        body = b"".join([json.dumps(manifest).encode(), b"\n", *files.values()])
        return self.http.post("/worklist/uploads", content=body)

    def wait(self):
        while (state := self.get("state"))["waiting"] and not state["failure"]:
            time.sleep(0.01)
        return state

    def load(self, texts):
        """Texts by id."""
        lines = "\n".join(json.dumps({"id": name, "text": text}) for name, text in texts.items())
        outcome = self.send({"reports.jsonl": lines.encode()}).raise_for_status().json()
        self.wait()
        return outcome

    def list(self, **view):
        return self.http.post("/worklist/list", json=view).raise_for_status().json()

    def ids(self, **view):
        return [row["id"] for row in self.list(**view)["rows"]]

    def counts(self, **view):
        return self.http.post("/worklist/counts", json=view).raise_for_status().json()

    def place(self, name):
        return [question["name"] for question in self.get("questions")["questions"]].index(name)

    def report(self, report_id):
        rows = self.list(status="all", search=report_id)["rows"]
        return self.get(f"reports/{next(row['number'] for row in rows if row['id'] == report_id)}")

    def decide(self, number, version=0, who=None, **labels):
        decision = {"version": version, "labels": labels, **(who or {})}
        return self.http.post(f"/worklist/reports/{number}/decide", json=decision)

    def correct(self, report_id, **labels):
        report = self.report(report_id)
        return self.decide(report["number"], report["version"], **labels).raise_for_status().json()

    def accept(self, report_id):
        report = self.report(report_id)
        asked = zip(self.get("questions")["questions"], report["settled"], strict=True)
        labels = {each["name"]: each["labels"][code] for each, code in asked if not each["sources"]}
        return self.correct(report_id, **{name: labels[name] for name in labels.keys() - report["decisions"]})

    def undo(self, **who):
        return self.http.post("/worklist/steps/undo", json=who)

    def redo(self, **who):
        return self.http.post("/worklist/steps/redo", json=who)

    def remove(self, name):
        (number,) = (upload["number"] for upload in self.get("uploads") if upload["name"] == name)
        return self.http.delete(f"/worklist/uploads/{number}").raise_for_status().json()

    def exported(self, *columns):
        """The export's rows; or with `columns`, those cells by id."""
        reply = self.http.get("/worklist/reviewed.csv").raise_for_status()
        rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
        return {row["id"]: tuple(map(row.get, columns)) for row in rows} if columns else rows

    def retrain(self):
        self.http.post("/worklist/retrain").raise_for_status()
        while (state := self.get("state")["retraining"])["status"] == "training":
            time.sleep(0.05)
        return state


@pytest.fixture(scope="session")
def examples():
    return radsift.read_reports(EXAMPLES / "labelled.csv", keep="label")


@pytest.fixture(scope="session")
def trained(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    radsift.ReportClassifier().fit(examples[:120], [each.columns["label"] for each in examples[:120]]).save(
        folder
    )
    return folder


@pytest.fixture
def pack(tmp_path):
    path = tmp_path / "pack.toml"
    path.write_text(PACK, encoding="utf-8")
    return path


@pytest.fixture
def database(tmp_path):
    return tmp_path / "worklist.db"


@pytest.fixture
def serve(database):
    """Start the app in this process. `wrap` may put another model in front of the one loaded."""
    from fastapi.testclient import TestClient

    from radsift.server.app import create_app

    with ExitStack() as stack:

        def start(name, wrap=lambda model: model, hosts=()):
            app = create_app(wrap(load_labeller(name)), str(name), database, TOKEN, hosts)
            client = TestClient(app, "http://127.0.0.1:8000", headers={"authorization": f"Bearer {TOKEN}"})
            return Page(stack.enter_context(client))

        yield start


@pytest.fixture
def launch(database, tmp_path):
    """Start the command. The result also has its `process`, sign-in `link` and `log`."""
    import httpx

    with ExitStack() as stack:

        def start(name, token=""):
            log = tmp_path / "server.log"
            process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-m", "radsift", "serve", name, "--port", "0", "--db", database],
                    stdout=subprocess.PIPE,
                    stderr=stack.enter_context(log.open("a")),
                    text=True,
                    env=os.environ | {"RADSIFT_TOKEN": token},
                )
            )
            stack.callback(process.kill)
            link = re.search(r"http\S+", process.stdout.readline())[0]
            address, _, made = link.partition("?token=")
            headers = {"authorization": f"Bearer {token or made}"}
            page = Page(
                stack.enter_context(
                    httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60)
                )
            )
            page.process, page.link, page.log = process, link, log
            return page

        yield start
