"""Putting the server together."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Template
from pydantic import ValidationError
from starlette.types import ASGIApp

from radsift import __version__
from radsift.batch.answerer import Answerer
from radsift.batch.model_pickle import fingerprint_model
from radsift.classifier.model import Model
from radsift.core.errors import RadsiftError, describe_failure
from radsift.core.labeller import Labeller
from radsift.rules.built_in import BUILT_IN
from radsift.server.api import api_routes
from radsift.server.guard import STATIC, Guard, log_failure, refusal
from radsift.server.messages import describe_faults
from radsift.server.review import review_routes
from radsift.worklist.database import Database
from radsift.worklist.decisions import ReportChanged, ReportGone, Worklist
from radsift.worklist.intake import Intake
from radsift.worklist.questions import questions_of

_STATUSES: dict[type, int] = {ReportGone: 404, ReportChanged: 409}


def create_app(
    model: Labeller, name: str, database: Path, token: str, hosts: Collection[str] = ()
) -> ASGIApp:
    """`name` is the MODEL that was loaded. `hosts` are names of this server other than the loopback's."""
    fingerprint = fingerprint_model(model)
    title = f"{name if name in BUILT_IN else Path(name).resolve().name} ({fingerprint[:8]})"
    worklist = Worklist(Database(database), questions_of(model), title, fingerprint)
    answerer = Answerer(model)
    intake = Intake(worklist, answerer, log_failure)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        intake.start()
        yield
        intake.stop()
        worklist.database.close()

    # FastAPI's own docs pages load scripts from the internet, and its telemetry would export error messages.
    app = FastAPI(
        title="radsift",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.include_router(api_routes(answerer, title))
    trained = Path(name) if isinstance(model, Model) else None
    app.include_router(review_routes(worklist, intake, model.task, trained))
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (RequestValidationError, ValidationError, RadsiftError, Exception):
        app.add_exception_handler(kind, _error_reply)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        template = Template((STATIC / "docs.html").read_text(encoding="utf-8"), autoescape=True)
        return HTMLResponse(template.render(spec=spec))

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
