"""Putting the server together."""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import asdict
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Template
from pydantic import ValidationError
from starlette.types import ASGIApp

from radsift import __version__
from radsift.core.errors import RadsiftError, describe_failure
from radsift.core.labeller import Labeller
from radsift.rules.built_in import BUILT_IN
from radsift.rules.term_pack import TermPack
from radsift.server.answering import Answerer
from radsift.server.api import api_routes
from radsift.server.database import Database
from radsift.server.guard import STATIC, Guard, refusal
from radsift.server.intake import Intake
from radsift.server.messages import describe_faults
from radsift.server.questions import questions_of
from radsift.server.review import review_routes
from radsift.server.worklist import Worklist

_MODEL_FILES = (".json", ".safetensors")


def create_app(
    model: Labeller, name: str, database: Path, token: str, hosts: Collection[str] = ()
) -> ASGIApp:
    """`name` is the MODEL that was loaded. `hosts` are names of this server other than the loopback's."""
    fingerprint = _fingerprint(model, name)
    title = f"{name if name in BUILT_IN else Path(name).resolve().name} ({fingerprint[:8]})"
    worklist = Worklist(Database(database), questions_of(model), title, fingerprint)
    answerer = Answerer(model)
    intake = Intake(worklist, answerer)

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
    app.include_router(review_routes(worklist, intake, model.task))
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
    return (
        refusal(422, str(error)) if isinstance(error, RadsiftError) else refusal(500, describe_failure(error))
    )


def _fingerprint(model: Labeller, name: str) -> str:
    """Changes with anything that can change an answer, so that stored answers are never another model's."""
    content: Any = name
    if isinstance(model, TermPack):
        content = asdict(model.pack) | {"source": None}
    elif name not in BUILT_IN:
        content = [
            _file_digest(path) for path in sorted(Path(name).rglob("*")) if path.suffix in _MODEL_FILES
        ]
    return sha256(json.dumps([__version__, content], default=sorted).encode()).hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, sha256).hexdigest()
