import csv
import io
import json
import os
import re
import socket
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


class Sender:
    """A connection to the HL7 feed."""

    def __init__(self, port, tls=None):
        self.socket, self._rest = socket.create_connection(("127.0.0.1", port), timeout=30), b""
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="127.0.0.1")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def write(self, *messages):
        self.socket.sendall(b"".join(b"\x0b" + each + b"\x1c\r" for each in messages))

    def read(self):
        """The next frame's content, or None once the server has hung up."""
        while b"\x1c\r" not in self._rest:
            if not (data := self.socket.recv(65536)):
                return None
            self._rest += data
        frame, self._rest = self._rest.split(b"\x1c\r", 1)
        assert frame[:1] == b"\x0b"
        return frame[1:]

    def code(self):
        """MSA-1 and MSA-2 of the next acknowledgement."""
        return tuple(re.search(r"\rMSA\|(\w+)\|([^|\r]*)", self.read().decode()).groups())

    def send(self, message):
        self.write(message)
        return self.code()[0]


@pytest.fixture(scope="session")
def sender():
    return Sender


@pytest.fixture(scope="session")
def oru():
    """Makes a result message. By default its control id is the accession."""

    def made(
        accession, text, status="F", hour=10, *, control=None, modes="|", mark=None, sent=None, exam="CXR"
    ):
        time = f"20260102{hour:02}0000" if hour else ""
        return (
            f"MSH|^~\\&|RIS|MAIN|SIFT|LAB|{sent or time}||ORU^R01|{control or accession}|P|2.5.1|||{modes}\r"
            f"PID|1||MRN7654321||Surname^Given\rOBR|1||{accession}|{exam}{'|' * 18}{time}|||{status}\r"
            f"OBX|1|TX|||{text}||||||{mark or status}\r"
        ).encode()

    return made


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

    def post(self, *reports):
        """Store one HL7 message, or reports. Gives each one's outcome."""
        body = {"content": reports[0]} if isinstance(reports[0], bytes) else {"json": {"reports": reports}}
        reply = self.http.post("/v1/reports", **body).raise_for_status()
        return [each["outcome"] for each in reply.json()["reports"]]

    def fetch(self, **query):
        self.wait()
        return self.http.get("/v1/reports", params=query).raise_for_status().json()

    def stored(self, *fields):
        """These fields of every stored report, in the order of their numbers."""
        reports = sorted(self.fetch(text=True, limit=5000)["reports"], key=lambda each: each["number"])
        return [tuple(map(each.get, fields)) for each in reports]

    def metrics(self):
        from prometheus_client.parser import text_string_to_metric_families

        families = text_string_to_metric_families(self.http.get("/metrics").raise_for_status().text)
        return {
            (each.name.removeprefix("radsift_"), *each.labels.values()): each.value
            for family in families
            for each in family.samples
        }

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
    from radsift.server.service import Service

    with ExitStack() as stack:

        def start(name, wrap=lambda model: model, hosts=(), keeps_patient=False):
            app = create_app(
                Service(wrap(load_labeller(name)), str(name), database, keeps_patient), TOKEN, hosts
            )
            client = TestClient(app, "http://127.0.0.1:8000", headers={"authorization": f"Bearer {TOKEN}"})
            return Page(stack.enter_context(client))

        yield start


@pytest.fixture
def launch(database, tmp_path):
    """Start the command. The result also has its `process`, sign-in `link`, `log`, and `connect` for HL7."""
    import httpx

    with ExitStack() as stack:

        def start(name, token="", options=()):
            log = tmp_path / "server.log"
            process = stack.enter_context(
                subprocess.Popen(
                    [
                        sys.executable,
                        "-m",
                        "radsift",
                        "serve",
                        name,
                        "--port",
                        "0",
                        "--db",
                        database,
                        *options,
                    ],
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
            ports = re.findall(r"MLLP.* on 127.0.0.1:(\d+)", log.read_text())
            page.connect = lambda tls=None: stack.enter_context(Sender(int(ports[-1]), tls))
            return page

        yield start


@pytest.fixture
def http(serve, pack):
    return serve(pack).http
