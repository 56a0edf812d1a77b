"""A peer behind a bare FastAPI app: python -m timed.peer_server FORMAT PEER MODEL LANGUAGE

With `store DATABASE` in their place, the app and python-hl7's listener commit each report, and label nothing.
"""

import asyncio
import json
import socket
import sqlite3
import sys
from contextlib import suppress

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


def add_labeller(app, kind, *model):
    label = load(*model)

    @app.post("/v1/classify")
    async def classify(request: Request):
        names, texts = zip(*_PARSERS[kind](await request.body()), strict=True)
        answers = zip(names, label(list(texts)), strict=True)
        results = [{"id": name, "label": found, "confidence": chance} for name, (found, chance) in answers]
        return JSONResponse({"results": results})


async def add_store(app, database):
    from hl7.mllp import start_hl7_server

    def commit(pairs):
        with db:
            db.executemany("INSERT INTO reports VALUES (?, ?)", pairs)

    @app.post("/v1/reports")
    async def store(request: Request):
        commit(pairs := _PARSERS["json"](await request.body()))
        return JSONResponse({"reports": [{"id": name} for name, _ in pairs]})

    async def converse(reader, writer):
        with suppress(asyncio.IncompleteReadError):
            while message := await reader.readmessage():
                commit([(str(message.segment("OBR")[3]), str(message))])
                writer.writemessage(message.create_ack())
                await writer.drain()

    db = sqlite3.connect(database)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE reports (id, text)")
    app.state.feed = await start_hl7_server(converse, "127.0.0.1", 0, encoding="utf-8")
    print(f"MLLP on 127.0.0.1:{app.state.feed.sockets[0].getsockname()[1]}", file=sys.stderr, flush=True)


async def main(kind, *rest):
    app = FastAPI()
    if kind == "store":
        await add_store(app, *rest)
    else:
        add_labeller(app, kind, *rest)
    # Without the protocol's number, asyncio leaves Nagle's delay on.
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/?token=none", flush=True)
        await uvicorn.Server(uvicorn.Config(app, log_level="warning")).serve([listener])


if __name__ == "__main__":
    import uvloop

    uvloop.run(main(*sys.argv[1:]))
