import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import radsift
from radsift.cli.demo import EXAMPLES
from radsift.core.card import json_ready

TEXT = "Small left pleural effusion."
HL7 = "\r".join(
    [
        r"MSH|^~\&|RIS|H|||20260101120000||ORU^R01|1|P|2.5",
        "PID|1||P77",
        "OBR|1||ACC1|71020^CHEST",
        f"OBX|1|TX|||{TEXT}||||||F\r",
    ]
)
FHIR = {
    "resourceType": "DiagnosticReport",
    "id": "r1",
    "status": "final",
    "subject": {"reference": "Patient/7"},
    "conclusion": TEXT,
}


def classify(page, *texts, **options):
    return page.http.post("/v1/classify", json={"reports": [{"text": text} for text in texts]}, **options)


@pytest.mark.parametrize("name", ["trained", "chest-xray", "lung-tnm9"])
def test_python_the_command_and_http_give_identical_answers(name, serve, trained, tmp_path):
    name = trained if name == "trained" else name
    texts = [report.text for report in radsift.read_reports(EXAMPLES / "unlabelled.csv")]
    texts += ["𠮷 右肺上葉に長径35mmの腫瘤を認め、肺癌を疑います。", "A 4 cm right upper lobe carcinoma."]
    source, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    subprocess.run([sys.executable, "-m", "radsift", "predict", name, source, "--out", out], check=True)
    page = serve(name)

    replies = classify(page, *texts).json()["results"]

    rows = list(map(json.loads, out.read_bytes().splitlines()))
    for reply, row, result in zip(replies, rows, radsift.load(name).classify(texts), strict=True):
        assert reply["id"] == row["id"]
        assert reply["problem"] == row["problem"] == result.problem
        assert reply["needs_review"] == row["needs_review"] == result.needs_review
        for target, own in result.items():
            answer = reply["answers"][target]
            assert answer["label"] == row[target] == own.label
            assert (
                answer["confidence"] == row[f"{target}_confidence"] == pytest.approx(own.confidence, abs=1e-4)
            )
            assert answer.get("rule") == row.get(f"{target}_rule") == own.rule
            assert answer["evidence"] == row[f"{target}_evidence"]
            assert [{"term": None, "cue": None} | each for each in answer["evidence"]] == json_ready(
                own.evidence
            )
    assert any(answer["evidence"] for reply in replies for answer in reply["answers"].values())
    with ThreadPoolExecutor(8) as clients:
        singles = list(clients.map(lambda text: classify(page, text).json()["results"][0], texts))
    assert singles == [reply | {"id": "1"} for reply in replies]


@pytest.mark.parametrize("count", [1, 30])
def test_evidence_can_be_left_out_and_nothing_else_changes(serve, trained, count):
    page, texts = serve(trained), ['Small "left" pleural\teffusion \\ \x01.', "", TEXT][:count] * count

    whole, bare = (
        classify(page, *texts, params={"evidence": each}).json()["results"] for each in (True, False)
    )

    assert whole[0]["answers"]["label"]["evidence"][0]["text"] == texts[0]
    for result in whole:
        result["answers"]["label"]["evidence"] = []
    assert whole == bare
    assert classify(page, TEXT, params={"evidence": "some"}).status_code == 422


def test_every_report_keeps_its_place_and_id(serve, pack):
    reports = [
        {"id": 7, "text": TEXT},
        {"id": "007", "text": None},
        {"text": " "},
        {"text": "x" * 10_000_001},
    ]
    page = serve(pack)
    results = page.http.post("/v1/classify", json={"reports": reports}).json()["results"]
    assert [each["id"] for each in results] == [7, "007", "3", "4"]
    assert [each["answers"]["effusion"]["label"] for each in results] == ["present", None, None, None]
    assert all(each["problem"] and each["needs_review"] for each in results[1:])
    assert classify(page).json() == {"results": []}


def test_rich_text_is_read_as_in_a_file(serve, pack):
    page, rich = serve(pack), r"{\rtf1 No pneumothorax\par Effusion}"
    for reply in (classify(page, rich), page.http.post("/v1/classify", content=HL7.replace(TEXT, rich))):
        (result,) = reply.json()["results"]
        assert (result["problem"], result["answers"]["effusion"]["label"]) == (None, "present")


def test_an_uncertain_answer_says_how_sure_the_report_is(serve, pack):
    page = serve(pack)
    (result,) = classify(page, "Probable effusion. No pneumothorax.").json()["results"]
    assert [answer["certainty"] for answer in result["answers"].values()] == ["probable", None]
    assert "certainty" in page.http.get("/docs").text


@pytest.mark.parametrize(
    ("body", "report_id"),
    [
        (HL7.encode(), "ACC1"),
        (b"\x0b" + HL7.encode() + b"\x1c\r", "ACC1"),
        (json.dumps(FHIR).encode(), "r1"),
        (json.dumps({"resourceType": "Bundle", "entry": [{"resource": FHIR}]}).encode("utf-8-sig"), "r1"),
    ],
)
def test_clinical_messages_are_told_by_their_content(serve, pack, body, report_id):
    (result,) = serve(pack).http.post("/v1/classify", content=body).json()["results"]
    assert (result["id"], result["answers"]["effusion"]["label"]) == (report_id, "present")


@pytest.mark.parametrize(("encoding", "charset"), [("euc-jp", "euc-jp"), ("iso2022-jp", "utf-8")])
def test_japanese_hl7_is_decoded(serve, pack, encoding, charset):
    body = HL7.replace(TEXT, "右胸水を認めます。").encode(encoding)
    headers = {"content-type": f"x-application/hl7-v2+er7; charset={charset}"}
    (result,) = serve(pack).http.post("/v1/classify", content=body, headers=headers).json()["results"]
    assert result["answers"]["effusion"]["evidence"][0]["text"] == "右胸水を認めます。"


def valid_resources(reply):
    from fhir.resources.R4B.bundle import Bundle

    assert reply.headers["content-type"] == "application/fhir+json"
    Bundle.model_validate(reply.json())
    return [entry["resource"] for entry in reply.json().get("entry", [])]


def test_observations_point_at_the_report_and_skip_what_is_not_mentioned(serve, pack):
    http = serve(pack).http
    (found,) = valid_resources(
        http.post("/v1/classify", json=FHIR, headers={"accept": "application/fhir+json"})
    )
    assert (found["code"], found["valueCodeableConcept"]) == ({"text": "effusion"}, {"text": "present"})
    assert (found["focus"], found["subject"]) == ([{"reference": "DiagnosticReport/r1"}], FHIR["subject"])
    assert (found["status"], found["meta"]["security"][0]["code"]) == ("preliminary", "AIAST")
    (found,) = valid_resources(http.post("/v1/classify?format=fhir", content=HL7))
    assert found["focus"] == [{"type": "DiagnosticReport", "identifier": {"value": "ACC1"}}]
    assert found["subject"] == {"identifier": {"value": "P77"}}
    assert (
        valid_resources(
            http.post("/v1/classify?format=fhir", json=FHIR | {"conclusion": "The heart is normal."})
        )
        == []
    )


def test_a_report_with_a_problem_gives_an_outcome_in_place_of_observations(serve, trained):
    found, outcome = valid_resources(classify(serve(trained), TEXT, "", params={"format": "fhir"}))
    assert 0.5 < found["component"][1]["valueQuantity"]["value"] <= 1
    assert outcome["resourceType"] == "OperationOutcome"
    assert outcome["issue"][0]["diagnostics"].startswith("2: ")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "valid JSON"),
        (b'{"reports": [{"text": "Tanaka', 400, "line 1"),
        (b'{"reports": [{"text": "Tanaka \xff"}]}', 400, "UTF-8"),
        (b"[" * 100_000, 400, "recursion"),
        (b'{"text": "Tanaka"}', 422, "reports: Field required"),
        (b'{"reports": ["Tanaka"]}', 422, "reports.0"),
        (b'{"reports": [{"Tanaka": 1}]}', 422, "reports.0.text"),
        (b'{"reports": [{"text": ["Tanaka"]}]}', 422, "valid string"),
        (json.dumps({"reports": [{"text": "Tanaka"}] * 50_001}).encode(), 422, "at most 50000"),
        (b'{"resourceType": "Patient", "name": "Tanaka"}', 422, "DiagnosticReport"),
        (json.dumps(FHIR | {"conclusion": ["Tanaka"]}).encode(), 400, "malformed"),
        (HL7.replace("ORU^R01", "ADT^A01").encode(), 422, "ORU"),
        (2 * HL7.encode(), 422, "one HL7 message"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_refused_by_its_cause_alone(serve, pack, body, status, cause):
    reply = serve(pack).http.post("/v1/classify", content=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]
    assert "Tanaka" not in reply.text


class Changed:
    """A model with something done before each call."""

    def __init__(self, model, before):
        self.task, self.card, self._model, self._before = model.task, model.card, model, before

    def __getstate__(self):
        return {"_model": self._model}  # For its fingerprint.

    def classify(self, texts, **options):
        self._before(texts)
        return self._model.classify(texts, **options)


def test_a_failing_model_quotes_no_report_and_fails_no_other_request(serve, trained, caplog):
    def fail(texts):
        if any("Tanaka" in text for text in texts):
            raise RuntimeError(texts)

    page, secret = serve(trained, lambda model: Changed(model, fail)), "Tanaka has an effusion."
    replies = [classify(page, secret), classify(page, secret, TEXT)]
    page.load({"a": secret})
    assert [reply.status_code for reply in replies] == [500, 500]
    assert "RuntimeError" in page.get("state")["failure"]
    assert caplog.text.count("RuntimeError") >= 3
    assert "Tanaka" not in "".join([caplog.text, str(page.get("state")), *(reply.text for reply in replies)])
    with ThreadPoolExecutor(8) as clients:
        statuses = list(clients.map(lambda text: classify(page, text).status_code, [secret, TEXT] * 20))
    assert statuses == [500, 200] * 20


def test_a_stalled_model_holds_up_neither_the_page_nor_the_health_check(serve, trained):
    stalled, released = threading.Event(), threading.Event()

    def stall(texts):
        if texts == [TEXT]:
            stalled.set()
            assert released.wait(60)

    page = serve(trained, lambda model: Changed(model, stall))
    page.load({"a": "Clear lungs."})
    with ThreadPoolExecutor(1) as client:
        slow = client.submit(classify, page, TEXT)
        assert stalled.wait(60)
        assert [page.http.get(path).status_code for path in ("/healthz", "/", "/v1/model")] == [200] * 3
        assert page.ids() == ["a"]
        assert page.decide(1, label="normal").json()["reviewed"]
        assert not slow.done()
        released.set()
        assert slow.result().status_code == 200


def test_the_card_and_the_api_describe_themselves(serve, trained):
    page = serve(trained)
    card = page.http.get("/v1/model").json()
    assert card["targets"] == {"label": ["abnormal", "normal"]}
    assert card["facts"] == radsift.load(trained).card().facts
    spec = page.http.get("/openapi.json").json()
    assert {"/v1/classify", "/v1/reports", "/v1/model", "/healthz"} <= set(spec["paths"])
    assert not any(path.startswith("/worklist") for path in spec["paths"])
    assert spec["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    (result,) = classify(page, TEXT).json()["results"]
    assert set(result) == set(spec["components"]["schemas"]["ReportAnswers"]["properties"])
    assert "POST /v1/classify" in page.http.get("/docs").text
