"""`serve`: the worklist and the API."""

import os
import re
import secrets
from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.options import ModelName, tell
from radsift.core.errors import InputError
from radsift.core.extras import import_extra


def serve(
    model: ModelName,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    db: Annotated[Path, Option(metavar="FILE", help="Where reports and reviews are kept.")] = Path(
        "radsift-worklist.db"
    ),
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Traffic is not encrypted.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name of this server, such as a proxy's.")
    ] = None,
) -> None:
    """Review reports in the browser, and label them over HTTP. The token is RADSIFT_TOKEN, or a new one."""
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "serve", "Serving")
    from radsift.server.running import run

    given = os.environ.get("RADSIFT_TOKEN", "").strip()
    if not re.fullmatch("[!-~]*", given):
        raise InputError("RADSIFT_TOKEN must be ASCII without spaces, as it travels in a header.")
    token = given or secrets.token_urlsafe(32)

    def announce(port: int) -> None:
        tell(f"Serving {model}. Reports that you load, and their reviews, are kept in {db}. Ctrl-C stops.")
        link = f"http://{host}:{port}/"
        print(
            f"Open {link} and sign in with RADSIFT_TOKEN." if given else f"Open {link}?token={token}",
            flush=True,
        )

    run(model, db, token, (host, port), allow_host or (), announce)
