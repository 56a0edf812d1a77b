import json
from concurrent.futures import ThreadPoolExecutor

import pytest

TEXTS = [
    "The right upper lobe nodule measures 1.2 x 0.8 cm, previously 9 mm. Possible small left effusion.",
    "The lungs are clear.",
    None,
    "𠮷田様。右肺上葉に12mmの結節を認めます。気胸は認めません。",
]
BODY = {"reports": [{"text": text} for text in TEXTS]}
HL7 = (
    "MSH|^~\\&|RIS|H|||20260101120000||ORU^R01|1|P|2.5\rPID|1||P77\rOBR|1||ACC1|71020^CHEST\r"
    "OBX|1|TX|||A 4 mm nodule in the lingula.||||||F\r"
)


def test_http_gives_the_rows_of_the_command(http, run_cli, tmp_path):
    from radsift.server.extract import Findings

    lines = [json.dumps({"id": str(at), "text": text}) for at, text in enumerate(TEXTS * 300, 1)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    written = run_cli("extract", "in.jsonl", "--status", "all", "--out", "-.jsonl").out
    rows = [row for row in map(json.loads, written.splitlines()) if row["finding"]]
    reply = http.post("/v1/extract?status=all", json={"reports": BODY["reports"] * 300}).json()
    assert Findings.model_validate(reply).model_dump() == reply
    results = reply["results"]
    assert [{"id": own["id"], **each, "problem": None} for own in results for each in own["findings"]] == rows
    assert [(len(own["findings"]), own["needs_review"], bool(own["problem"])) for own in results[:4]] == [
        (2, False, False),
        (0, False, False),
        (0, True, True),
        (2, False, False),
    ]


def test_single_reports_sent_at_once_get_their_own_findings(http):
    def listed(size):
        query = ("finding=lung_nodule", "term=nodule")[size % 2]
        reply = http.post(f"/v1/extract?{query}", json={"reports": [{"text": f"A {size} mm lung nodule."}]})
        return [(each["finding"], each["size_mm"]) for each in reply.json()["results"][0]["findings"]]

    with ThreadPoolExecutor(12) as pool:
        found = list(pool.map(listed, range(2, 26)))
    assert found == [[(("lung_nodule", "nodule")[size % 2], size)] for size in range(2, 26)]


def test_the_query_chooses(http):
    results = http.post("/v1/extract?finding=pleural_effusion&term=結節,stent", json=BODY).json()["results"]
    assert [each["finding"] for own in results for each in own["findings"]] == ["pleural_effusion", "結節"]
    assert "pleural_effusion" in http.get("/v1/findings").json()["findings"]


@pytest.mark.parametrize(
    ("query", "more", "message"),
    [
        ("finding=efusion", {}, "Did you mean"),
        ("finding=", {}, "blank"),
        ("findings=pneumothorax", {}, "?finding="),
        ("", {"terms": ["stent"]}, "in the query"),
        ("term=" + ",".join(f"word{at}" for at in range(201)), {}, "at most 200"),
    ],
    ids=["misspelt", "blank", "unknown", "in the body", "too many"],
)
def test_a_choice_is_never_passed_over(http, query, more, message):
    reply = http.post(f"/v1/extract?{query}", json=BODY | more)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]


def test_the_token_is_needed(http):
    assert http.post("/v1/extract", json=BODY, headers={"authorization": "Bearer wrong"}).status_code == 401


def resources(reply):
    from fhir.resources.R4B.bundle import Bundle

    assert reply.headers["content-type"] == "application/fhir+json"
    return [entry.resource for entry in Bundle.model_validate(reply.json()).entry]


def test_observations_have_a_body_site_and_sizes(http):
    nodule, effusion, clear, empty, japanese = resources(http.post("/v1/extract?format=fhir", json=BODY))
    assert (nodule.code.text, nodule.valueCodeableConcept.text) == ("lung_nodule", "present")
    assert (nodule.bodySite.text, japanese.bodySite.text) == ("right upper lobe", "右肺上葉 (right)")
    parts = {part.code.text: part for part in nodule.component}
    sizes = [parts[name].valueQuantity for name in ("size_mm", "prior_size_mm")]
    assert [(size.value, size.code) for size in sizes] == [(12, "mm"), (9, "mm")]
    assert parts["side"].valueCodeableConcept.coding[0].code == "24028007"
    said = {part.code.text: part.valueString for part in effusion.component}
    assert (effusion.valueCodeableConcept.text, said["certainty"], said["severity"]) == (
        "uncertain",
        "possible",
        "mild",
    )
    assert [each.issue[0].severity for each in (clear, empty)] == ["information", "error"]


def test_a_message_s_observations_name_its_patient_and_report(http):
    (nodule,) = resources(http.post("/v1/extract", content=HL7, headers={"accept": "application/fhir+json"}))
    assert (nodule.subject.identifier.value, nodule.focus[0].identifier.value) == ("P77", "ACC1")
    assert nodule.bodySite.text == "lingula (left)"
