import pytest

from radsift.server.followups import FollowUps

REPORTS = [
    {"id": 1, "patient": 7, "date": "15/01/2024", "text": "CT chest. Lung nodule. Recommend CT in 6 months."},
    {"id": 2, "patient": "7", "date": "03/09/2024", "exam": "CT CHEST", "text": "Stable."},
    {"text": None},
]
HL7 = "MSH|^~\\&|RIS|H|||20260101||ORU^R01|1|P|2.5\rOBR|1||ACC1\rOBX|1|TX|||Mass. Recommend MRI.||||||F\r"


def test_follow_ups_are_tracked_within_a_request(http):
    reply = http.post("/v1/followups?as_of=2025-01-01", json={"reports": REPORTS}).json()
    assert FollowUps.model_validate(reply).model_dump(mode="json") == reply
    [found] = reply["results"][0]["followups"]
    assert [found[key] for key in ("test", "due", "status", "done_by")] == ["ct", "2024-07-15", "done", 2]
    assert [own["problem"] for own in reply["results"]] == [None, None, "empty report"]
    assert http.post("/v1/followups", content=HL7).json()["results"][0]["followups"][0]["test"] == "mri"


@pytest.mark.parametrize(
    ("query", "body", "message"),
    [
        ("", {"reports": REPORTS[1:]}, "'03/09/2024' of report 2 is ambiguous"),
        ("", {"reports": [{"text": "Stable.", "date": ["Stable."]}]}, "reports.0.date"),
        ("", {"reports": REPORTS, "as_of": "2025-01-01"}, "in the query"),
        ("?asof=2025-01-01", {"reports": REPORTS}, "asof"),
    ],
)
def test_a_mistake_is_refused(http, query, body, message):
    reply = http.post(f"/v1/followups{query}", json=body)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]
    assert "Stable" not in reply.text
