"""A peer behind a bare FastAPI app: python -m timed.peer_server FORMAT PEER MODEL LANGUAGE"""

import json
import socket
import sys

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from timed.peer_formats import parse_bundle, parse_hl7
from timed.peer_models import load

_PARSERS = {
    "json": lambda body: [(each["id"], each["text"]) for each in json.loads(body)["reports"]],
    "hl7": lambda body: [parse_hl7(body.decode())],
    "fhir-bundle": parse_bundle,
}


def main(kind, *model):
    app, label = FastAPI(), load(*model)

    @app.post("/v1/classify")
    async def classify(request: Request):
        names, texts = zip(*_PARSERS[kind](await request.body()), strict=True)
        answers = zip(names, label(list(texts)), strict=True)
        results = [{"id": name, "label": found, "confidence": chance} for name, (found, chance) in answers]
        return JSONResponse({"results": results})

    # Without the protocol's number, asyncio leaves Nagle's delay on.
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/?token=none", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
