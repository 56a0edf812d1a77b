"""`serve`: the worklist, the API and the HL7 feed."""

import os
import re
import secrets
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.options import ModelName, tell
from radsift.core.errors import InputError
from radsift.core.extras import import_extra

_feed = partial(Option, rich_help_panel="The HL7 feed")


def serve(
    model: ModelName,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port to listen on. 0 takes any free one.")
    ] = 8000,
    db: Annotated[Path, Option(metavar="FILE", help="Where reports and reviews are kept.")] = Path(
        "radsift-worklist.db"
    ),
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Traffic is not encrypted.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name of this server, such as a proxy's.")
    ] = None,
    mllp: Annotated[
        int | None, _feed(min=0, max=65535, metavar="PORT", help="Also take HL7 v2 messages on this port.")
    ] = None,
    mllp_host: Annotated[
        str,
        _feed(metavar="ADDRESS", help="Where to listen for HL7. Beyond this machine, give --mllp-allow."),
    ] = "127.0.0.1",
    mllp_allow: Annotated[
        list[str] | None, _feed(metavar="ADDRESS", help="A sender that may connect, or a network of them.")
    ] = None,
    mllp_cert: Annotated[
        Path | None, _feed(metavar="FILE", help="Take HL7 over TLS, with this certificate.")
    ] = None,
    mllp_key: Annotated[
        Path | None, _feed(metavar="FILE", help="The certificate's key, unless that file holds it.")
    ] = None,
    mllp_ca: Annotated[
        Path | None,
        _feed(metavar="FILE", help="Senders must show a certificate that this authority signed."),
    ] = None,
    encoding: Annotated[
        str | None,
        _feed(metavar="NAME", help="The feed's character set. By default as MSH-18 says, or detected."),
    ] = None,
    keep_patient: Annotated[
        bool,
        _feed(
            "--keep-patient", help="Store each report's patient number, for follow-ups and patient counts."
        ),
    ] = False,
) -> None:
    """Review answers in a browser, or take reports by HTTP or HL7.

    It prints a link that signs you in. To choose the token in that link yourself, set RADSIFT_TOKEN.

    Example:
      radsift serve chest-xray
    """
    for module in ("fastapi", "uvicorn", "prometheus_client"):
        import_extra(module, "serve", "Serving")
    from radsift.formats.streams import check_encoding
    from radsift.server.mllp.access import make_access
    from radsift.server.running import run

    feed = None
    if mllp is not None:
        feed = make_access((mllp_host, mllp), mllp_allow or (), mllp_cert, mllp_key, mllp_ca)
    elif mllp_allow or mllp_cert or mllp_key or mllp_ca or encoding or mllp_host != "127.0.0.1":
        raise InputError("The options of the HL7 feed need --mllp PORT.")
    if encoding:
        check_encoding(encoding)
    given = os.environ.get("RADSIFT_TOKEN", "").strip()
    if not re.fullmatch("[!-~]*", given):
        raise InputError("RADSIFT_TOKEN must be ASCII without spaces, as it travels in a header.")
    token = given or secrets.token_urlsafe(32)

    def announce(port: int, feed_port: int | None) -> None:
        tell(f"Serving {model}. Reports that you load, and their reviews, are kept in {db}. Ctrl-C stops.")
        if feed:
            tell(f"Taking HL7 over MLLP{' with TLS' * bool(feed.tls)} on {feed.address[0]}:{feed_port}.")
        link = f"http://{host}:{port}/"
        print(
            f"Open {link} and sign in with RADSIFT_TOKEN." if given else f"Open {link}?token={token}",
            flush=True,
        )

    run(model, db, keep_patient, token, (host, port), allow_host or (), feed, encoding, announce)
