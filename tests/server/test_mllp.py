"""The HL7 feed, over the loopback. All messages are model-written."""

import random
import shutil
import signal
import socket
import sqlite3
import ssl
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from itertools import pairwise

import hl7
import pytest

from radsift.core.errors import InputError
from radsift.loading import load_labeller
from radsift.server.mllp.access import make_access
from radsift.server.mllp.frames import Frames

CLEAR = "No effusion."


@pytest.fixture
def feed(pack, database, sender):
    """Start the feed in this process. Gives a function that connects to it."""
    from radsift.server.mllp.listener import Listener
    from radsift.server.service import Service

    with ExitStack() as stack:

        def start(allowed=(), certificate=None, ca=None):
            service = Service(load_labeller(pack), "pack", database)
            stack.callback(service.database.close)
            listening = socket.create_server(("127.0.0.1", 0))
            port = listening.getsockname()[1]
            access = make_access(("127.0.0.1", port), allowed, certificate, None, ca)
            stack.enter_context(Listener(service, access, listening, None))
            return lambda tls=None: stack.enter_context(sender(port, tls))

        yield start


@pytest.fixture
def stored(database):
    def column(name="id"):
        with closing(sqlite3.connect(database)) as db:
            return [value for (value,) in db.execute(f"SELECT {name} FROM reports ORDER BY number")]

    return column


def test_an_acknowledgement_answers_its_message_as_another_library_reads_it(feed, oru, stored):
    sender = feed()()
    sender.write(oru("A1", CLEAR, control="C-1"))
    reply = hl7.parse(sender.read().decode())
    fields = [str(reply.segment("MSH")[number]) for number in (3, 4, 5, 6, 9, 11, 12)]
    assert fields == ["SIFT", "LAB", "RIS", "MAIN", "ACK^R01^ACK", "P", "2.5.1"]
    assert (str(reply.segment("MSA")), stored()) == ("MSA|AA|C-1", ["A1"])
    sender.write(oru("A2", CLEAR).replace(b"|", b"!").replace(b"MAIN", "病院".encode()))
    assert "!RIS!病院!" in sender.read().decode()


def test_each_mode_gets_the_acknowledgements_that_it_asks_for(feed, oru):
    sender = feed()()
    expected = {
        "|": ("AA", "AR"),
        "AL|NE": ("CA", "CR"),
        "AL|": ("CA", "CR"),
        "AL|AL": ("CA AA", "CR"),
        "NE|AL": ("AA", "AR"),
        "ER|ER": ("", "CR"),
        "SU|ER": ("CA", "AR"),
        "NE|SU": ("AA", ""),
        "NE|NE": ("", ""),
    }

    def codes(message):
        sender.write(message, oru("END", CLEAR))
        return " ".join(code for code, _ in iter(sender.code, ("AA", "END")))

    messages = {modes: oru("A1", CLEAR, modes=modes) for modes in expected}
    assert {
        modes: (codes(each), codes(each.replace(b"ORU^R01", b"ADT^A01"))) for modes, each in messages.items()
    } == expected
    assert codes(b"MSH|^~\\&|||||||ACK|1|P|2.5\rMSA|AA|2\r") == ""


def test_what_cannot_be_read_is_refused_with_its_cause_and_the_connection_goes_on(feed, oru, stored):
    sender, secret = feed()(), oru("A1", "SECRET")
    for message, code, cause in [
        (b"SECRET", "AR", "no MSH segment"),
        (b"", "AR", "no MSH segment"),
        (
            secret.replace(b"|||\r", b"|||||UNICODE UTF-8\r", 1).replace(b"SECRET", b"SECRET\xff"),
            "AE",
            "encoding",
        ),
        (secret.replace(b"TX|||", b"ED|||^application^pdf^Base64^JVBERi0"), "AE", "unreadable"),
        (secret + b"DSC|next", "AE", "fragment"),
        (secret.partition(b"OBR")[0], "AE", "neither"),
        (secret.replace(b"SECRET", b"SECRET\x1c more"), "AE", "0x1C"),
        (secret + b"SECRET" * 2_700_000, "AE", "16,000,000 bytes"),
    ]:
        sender.write(message)
        reply = hl7.parse(sender.read().decode())
        assert (reply["MSA.F1"], cause in reply["ERR.F8"], "SECRET" in str(reply)) == (code, True, False), (
            cause
        )
    assert (sender.send(oru("A2", CLEAR)), stored()) == ("AA", ["A2"])


def test_frames_are_the_same_however_they_are_split_and_padded():
    chance = random.Random(0)
    for _ in range(300):
        messages = [bytes(chance.choices(b"M|\r\n\x0b", k=chance.randint(0, 9))) for _ in range(4)]
        padding = (bytes(chance.choices(b"\0\r\n ", k=chance.randint(0, 3))) for _ in messages)
        data = b"".join(b"%b\x0b%b\x1c\r" % pair for pair in zip(padding, messages, strict=True))
        cuts, frames = [0, *sorted(chance.choices(range(len(data)), k=8)), len(data)], Frames()
        found = [frame for start, end in pairwise(cuts) for frame in frames.add(data[start:end])]
        assert found == [(message, None) for message in messages]


def test_every_damaged_message_is_answered(feed, oru):
    chance, sender = random.Random(0), feed()()
    for number in range(400):
        message = bytearray(
            oru(f"A{number}", CLEAR, modes="|||" + chance.choice(["", "UNICODE UTF-8", "ISO IR87"]))
        )
        for _ in range(3):
            at = chance.randrange(chance.choice([12, len(message)]))
            message[at : at + chance.randint(0, 2)] = chance.choice(
                [b"|", b"^", b"\\M2442\\", b"\xff", b"\x1b$B", b"\x1c.", b"\n", b"\0"]
            )
        sender.write(message)
        assert b"Send it again" not in sender.read(), message


def test_batches_and_frames_that_start_again(feed, oru, stored):
    sender = feed()()
    sender.write(b"FHS|^~\\&\rBHS|^~\\&\r%b%bBTS|2\rFTS|1\r" % (oru("A1", CLEAR), oru("A2", CLEAR)))
    assert [each["MSA.F2"] for each in hl7.parse_batch(sender.read().decode())] == ["A1", "A2"]
    sender.write(oru("A3", "No effusion but a large")[:-12] + b"\x0b" + oru("A4", "One.\x0bTwo."))
    assert [sender.code(), sender.code()] == [("AE", "A3"), ("AA", "A4")]
    assert stored() == ["A1", "A2", "A4"]


def test_a_message_inside_another_protocol_is_not_taken(feed, oru, stored):
    sender = feed()()
    sender.socket.sendall(b"POST / HTTP/1.1\r\n\r\n\x0b%b\x1c\r" % oru("A1", CLEAR))
    assert (sender.code(), sender.read(), stored()) == (("AR", ""), None, [])


def test_slow_and_silent_senders_block_nobody(feed, oru, stored, monkeypatch):
    monkeypatch.setattr("radsift.server.mllp.listener.MESSAGE_SECONDS", 0.5)
    monkeypatch.setattr("radsift.server.mllp.listener.MOST_CONNECTIONS", 3)
    connect = feed()
    silent, slow, idle = connect(), connect(), connect()
    slow.socket.sendall(b"\x0b" + oru("SLOW", CLEAR))
    assert (connect().send(oru("A1", CLEAR)), silent.read()) == ("AA", None)
    assert (slow.code(), slow.read()) == (("AR", "SLOW"), None)
    assert (idle.send(oru("A2", CLEAR)), stored()) == ("AA", ["A1", "A2"])


def test_a_message_is_not_acknowledged_until_it_is_stored(feed, oru, database, stored):
    sender = feed()()
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        sender.write(oru("A1", CLEAR))
        sender.socket.settimeout(0.3)
        with pytest.raises(TimeoutError):
            sender.read()
        sender.socket.settimeout(30)
        db.execute(
            "CREATE TRIGGER fails BEFORE INSERT ON received WHEN NEW.key LIKE '%A2' "
            "BEGIN SELECT RAISE(ABORT, 'no'); END"
        )
        db.execute("COMMIT")
    assert sender.code() == ("AA", "A1")
    sender.write(oru("A2", CLEAR), oru("A3", CLEAR))
    assert ([sender.code(), sender.code()], stored()) == ([("AR", "A2"), ("AA", "A3")], ["A1", "A3"])


def test_only_allowed_senders_connect(feed, oru, stored):
    assert feed(["192.0.2.0/24"])().read() is None
    assert feed(["192.0.2.1, 127.0.0.1"])().send(oru("A1", CLEAR)) == "AA"
    for host, allowed in [("0.0.0.0", []), ("::", []), ("192.0.2.1", []), ("192.0.2.1", ["engine"])]:
        with pytest.raises(InputError, match="--mllp-allow"):
            make_access((host, 2575), allowed, None, None, None)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_takes_only_senders_with_a_certificate(feed, oru, stored, tmp_path):
    pem, make = tmp_path / "both.pem", "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout - -out -"
    pem.write_bytes(subprocess.run(f"{make} {names}".split(), capture_output=True, check=True).stdout)
    connect, tls = feed(certificate=pem, ca=pem), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_verify_locations(pem)
    for own in (None, tls):
        with suppress(ConnectionError, ssl.SSLError):
            (sender := connect(own)).write(oru("NO", CLEAR))
            assert sender.read() is None
    tls.load_cert_chain(pem)
    assert (connect(tls).send(oru("A1", CLEAR)), stored()) == ("AA", ["A1"])


def test_a_kill_loses_nothing_and_a_stop_finishes_the_work_in_hand(launch, pack, oru, stored):
    server = launch(pack, options=["--mllp", "0"])
    messages, sender = [oru(f"ACC{number}", "SECRET effusion.") for number in range(400)], server.connect()
    sender.write(*messages)
    acknowledged = [sender.code()[1] for _ in range(50)]
    server.process.kill()
    server.process.wait()
    assert stored()[:50] == acknowledged

    server = launch(pack, options=["--mllp", "0"])
    sender, idle = server.connect(), server.connect()
    sender.write(*messages[:-1], b"SECRET")
    assert [sender.code()[0] for _ in messages] == ["AA"] * 399 + ["AR"]
    metrics = server.metrics()
    assert (metrics["messages_taken_total", "mllp"], metrics["connections",]) == (399, 2)
    assert metrics["messages_refused_total", "not_hl7", "mllp"] == 1
    sender.socket.sendall(b"\x0b" + messages[-1])
    server.process.send_signal(signal.SIGTERM)
    assert idle.read() is None
    time.sleep(0.1)
    sender.socket.sendall(b"\x1c\r")
    assert (sender.code(), server.process.wait(30)) == (("AA", "ACC399"), 0)
    assert stored() == [f"ACC{number}" for number in range(400)]
    log = server.log.read_text()
    assert log.endswith("event=stopped backlog=0\n")
    assert "reason=not_hl7" in log
    assert not any(word in log for word in ("SECRET", "MRN", "Surname", "ACC"))
