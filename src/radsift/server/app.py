"""Putting the server together."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, nullcontext

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.types import ASGIApp

from radsift import __version__
from radsift.core.errors import RadsiftError, describe_failure
from radsift.server import extract, followups
from radsift.server.api import api_routes
from radsift.server.guard import STATIC, Guard, filled_page, refusal
from radsift.server.messages import describe_faults
from radsift.server.mllp.listener import Listener
from radsift.server.reports import report_routes
from radsift.server.review import review_routes
from radsift.server.service import Service
from radsift.worklist.answers import ReportGone
from radsift.worklist.decisions import ReportChanged

_STATUSES: dict[type, int] = {ReportGone: 404, ReportChanged: 409}


def create_app(
    service: Service, token: str, hosts: Collection[str] = (), feed: Listener | None = None
) -> ASGIApp:
    """The service and the feed start and stop with the app. `hosts` are its names beside the loopback's."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start()
        with feed or nullcontext():
            yield
        service.stop()

    # FastAPI's own docs pages load scripts from the internet, and its telemetry would export error messages.
    app = FastAPI(
        title="radsift",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.include_router(api_routes(service))
    app.include_router(extract.router)
    app.include_router(followups.router)
    app.include_router(report_routes(service))
    app.include_router(review_routes(service))
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (RequestValidationError, ValidationError, RadsiftError, Exception):
        app.add_exception_handler(kind, _error_reply)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return HTMLResponse(filled_page("docs.html", spec=spec))

    spec = app.openapi()
    spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    spec["security"] = [{"token": []}]
    return Guard(app, token, hosts)


async def _error_reply(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | ValidationError):
        return refusal(422, describe_faults(error.errors()))
    if isinstance(error, RadsiftError):
        return refusal(_STATUSES.get(type(error), 422), str(error))
    return refusal(500, describe_failure(error))
