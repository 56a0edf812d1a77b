import pytest

REPORTS = {"reports": [{"text": "No effusion."}]}
PAGES = ("/", "/docs", "/openapi.json", "/static/main.js")
DATA = ("/v1/model", "/worklist/state", "/worklist/reviewed.csv", "/worklist/reports/1")


def signed_out(http):
    return http.headers.pop("authorization").split()[1]


def test_only_the_health_check_is_open(serve, pack):
    http = serve(pack).http
    token = signed_out(http)
    assert http.get("/healthz").json() == {"status": "ok"}
    for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": token}):
        assert {http.get(path, headers=headers).status_code for path in (*PAGES, *DATA, "/?token=wrong")} == {
            401
        }
        assert http.post("/v1/classify", json=REPORTS, headers=headers).status_code == 401
    assert http.get("/v1/model", params={"token": token}).status_code == 401


def test_the_sign_in_cookie_opens_the_page_and_no_data(serve, pack):
    http = serve(pack).http
    token = signed_out(http)
    assert token not in http.get("/", params={"token": token}).headers["set-cookie"]
    assert {http.get(path).status_code for path in PAGES} == {200}
    assert {http.get(path).status_code for path in (*DATA, "/?token=wrong")} == {401}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://127.0.0.1:8000"}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "proxy.test", "origin": "https://proxy.test"}, 200),
        ({"host": "other.test:8000"}, 403),
        ({"host": "127.0.0.1.other.test"}, 403),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_other_websites_are_refused_even_with_the_token(serve, pack, headers, status):
    reply = serve(pack, hosts=["Proxy.test"]).http.post("/v1/classify", json=REPORTS, headers=headers)
    assert reply.status_code == status
    assert reply.headers["cache-control"] == "no-store"
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("path", ["/v1/classify", "/worklist/list"])
def test_an_oversized_request_is_refused_whether_or_not_it_says_its_size(serve, pack, path):
    http, body = serve(pack).http, b" " * 32_000_001
    for reply in (http.post(path, content=body), http.post(path, content=iter([body]))):
        assert reply.status_code == 413
        assert "32,000,000 bytes" in reply.json()["detail"]
