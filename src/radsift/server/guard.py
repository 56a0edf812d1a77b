"""What every request passes through: host, origin, token and size on the way in, headers on the way out."""

import hmac
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from jinja2 import Template
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radsift.server.events import log, log_failure

STATIC = Path(__file__).with_name("static")
REQUEST_BYTES = 32_000_000
UPLOAD_BYTES = 2_000_000_000
UPLOAD_PATH = "/worklist/uploads"

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_PAGES = ("/", "/docs")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Guard:
    """Data needs the bearer token. The sign-in cookie opens only the page's own files, because a browser
    sends cookies to every port of a host, and so to other users' servers on a shared machine.
    """

    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self._app = app
        self._token = token
        self._hosts = {*_LOOPBACK, *(_host_name(host) for host in hosts)}
        self._page_key = hmac.new(token.encode(), b"page", sha256).hexdigest()
        self._cookie = f"radsift-{self._page_key[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, headers, received = Request(scope), _HEADERS, 0
        limit = UPLOAD_BYTES if scope["path"] == UPLOAD_PATH else REQUEST_BYTES
        signs_in = scope["path"] == "/" and _same(request.query_params.get("token", "").strip(), self._token)
        if signs_in:
            cookie = f"{self._cookie}={self._page_key}; HttpOnly; SameSite=Lax; Path=/"
            headers = [*headers, (b"set-cookie", cookie.encode())]

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *headers]
            await send(message)

        try:
            if refused := self._refusal(request, signs_in, limit):
                log(
                    "request_refused",
                    sender=request.client and request.client.host,
                    status=refused.status_code,
                )
            await (refused or self._app)(scope, receive_counted, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            # The app has sent its 500. Left to uvicorn, the error would be logged with its message.
            log_failure(error)

    def _refusal(self, request: Request, signs_in: bool, limit: int) -> Response | None:
        path, host = request.scope["path"], request.headers.get("host", "").lower()
        if _host_name(host) not in self._hosts:
            return refusal(403, "The Host header is not a name of this server. See --allow-host.")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return refusal(403, "The Origin header is another website's.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer" and _same(token.strip(), self._token)
        if not (is_bearer or signs_in or path == "/healthz" or self._may_see_page(request)):
            challenge = {"www-authenticate": "Bearer"}
            if path in _PAGES:
                page = filled_page("sign-in.html", is_wrong="token" in request.query_params)
                return HTMLResponse(page, 401, challenge)
            message = "The token is missing or wrong. Send it as 'Authorization: Bearer TOKEN'."
            return JSONResponse({"detail": message}, 401, challenge)
        if int(request.headers.get("content-length", 0)) > limit:
            return refusal(413, _too_large(limit))
        return None

    def _may_see_page(self, request: Request) -> bool:
        path = request.scope["path"]
        is_page = path in (*_PAGES, "/openapi.json") or path.startswith("/static/")
        is_page = is_page and "token" not in request.query_params  # The page would keep a wrong one.
        return is_page and _same(request.cookies.get(self._cookie, ""), self._page_key)


def filled_page(name: str, **values: object) -> str:
    template: Template = Template((STATIC / name).read_text(encoding="utf-8"), autoescape=True)
    return template.render(values)


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"detail": message}, status)


def _host_name(host: str) -> str:
    """Without the port, which an SSH tunnel may change."""
    name, _, port = host.lower().rpartition(":")
    return name if name and port.isdigit() else host.lower()


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _too_large(limit: int) -> str:
    return f"The request is larger than the limit of {limit:,} bytes. Send it in parts."
