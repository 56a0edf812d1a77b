"""Taking connections, and acknowledging each message once it is on the disk."""

import asyncio
import socket
import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from radsift.server.events import log, log_failure
from radsift.server.mllp.access import Access
from radsift.server.mllp.frames import Frame, Frames
from radsift.server.mllp.messages import MESSAGE_SECONDS, Message, read_frame, reply_to
from radsift.server.service import STOP_SECONDS, Service
from radsift.worklist.receiving import TooManyVersions, receive

MOST_CONNECTIONS = 256
_HELD_BYTES = 256_000_000  # In the unfinished frames of all connections.
_READ_BYTES = 1 << 16
_SMALL_BYTES = 20_000  # Reading this much costs less than handing it to a thread.


class _Connection:
    def __init__(self, sender: str) -> None:
        self.sender, self.frames = sender, Frames()
        self.heard = time.monotonic()
        self.reading: asyncio.Timeout | None = None

    def end_by(self, moment: float) -> None:
        """Only a wait for bytes is cut short, so a message that has arrived is always answered."""
        if self.reading and not self.reading.expired():
            self.reading.reschedule(min(moment, self.reading.when() or moment))


class Listener:
    """Has a thread and an event loop of its own, on which it also commits.

    Nobody can be answered during a commit anyway, and all that arrives meanwhile shares the next one.
    """

    def __init__(
        self, service: Service, access: Access, listening: socket.socket, encoding: str | None
    ) -> None:
        self._service, self._access, self._socket, self._encoding = service, access, listening, encoding
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="radsift-mllp", daemon=True)
        self._connections: dict[asyncio.Task[None], _Connection] = {}
        self._pending: list[Message] = []
        self._committed: asyncio.Future[None] | None = None
        self._stop, self._stop_at = asyncio.Event(), float("inf")

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        """Take no more connections, and give the messages that are on their way a moment to arrive."""
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()

    def _run(self) -> None:
        with self._service.database.connect() as self._db:
            self._loop.run_until_complete(self._listen())

    async def _listen(self) -> None:
        self._socket.setblocking(False)
        accepting = asyncio.create_task(self._accept())
        await self._stop.wait()
        accepting.cancel()
        await asyncio.wait([accepting])
        self._socket.close()
        self._stop_at = self._loop.time() + STOP_SECONDS
        for each in self._connections.values():
            each.end_by(self._stop_at if each.frames.is_open else 0)
        if self._connections:
            await asyncio.wait(self._connections, timeout=STOP_SECONDS + 1)
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _accept(self) -> None:
        while True:
            try:
                accepted, (sender, *_) = await self._loop.sock_accept(self._socket)
            except OSError as error:  # Such as too many open files.
                log("not_accepted", cause=error.strerror)
                await asyncio.sleep(1)
                continue
            if not self._access.allows(sender):
                self._service.monitor.turned_away(sender, "not_allowed")
                accepted.close()
                continue
            if len(self._connections) >= MOST_CONNECTIONS:
                # Refusing the newcomer would let silent connections shut a live sender out.
                quietest = min(self._connections, key=lambda task: self._connections[task].heard)
                self._service.monitor.turned_away(self._connections.pop(quietest).sender, "too_many")
                quietest.cancel()
            connection = _Connection(sender)
            task = asyncio.create_task(self._serve(accepted, connection))
            self._connections[task] = connection
            task.add_done_callback(lambda done: self._connections.pop(done, None))
            await asyncio.sleep(0)

    async def _serve(self, accepted: socket.socket, connection: _Connection) -> None:
        reader, tls = asyncio.StreamReader(_READ_BYTES), self._access.tls
        try:
            accepted.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            transport, protocol = await self._loop.connect_accepted_socket(
                lambda: asyncio.StreamReaderProtocol(reader),
                accepted,
                ssl=tls,
                ssl_handshake_timeout=MESSAGE_SECONDS if tls else None,
            )
        except OSError as error:
            self._service.monitor.turned_away(connection.sender, "handshake", getattr(error, "reason", None))
            return accepted.close()
        writer = asyncio.StreamWriter(transport, protocol, reader, self._loop)
        log("connected", sender=connection.sender)
        try:
            with self._service.monitor.connections.track_inprogress(), suppress(OSError):
                await self._converse(connection, reader, writer)
                writer.close()
                await asyncio.wait_for(writer.wait_closed(), 1)
        except Exception as error:
            log_failure(error)
        finally:
            transport.abort()
            log("disconnected", sender=connection.sender, in_frame=connection.frames.is_open or None)

    async def _converse(
        self, connection: _Connection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Between frames a sender may be silent for ever, as interface engines are."""
        frames, due, is_last = connection.frames, None, False
        while not is_last and (frames.is_open or not self._stop.is_set()):
            try:
                async with asyncio.timeout_at(due and min(due, self._stop_at)) as connection.reading:
                    data = await reader.read(_READ_BYTES)
                found, is_last = frames.add(data), not data
            except TimeoutError:
                found, is_last = frames.give_up("stopping" if self._stop.is_set() else "too_slow"), True
            connection.reading, connection.heard = None, time.monotonic()
            is_large = len(frames) > _READ_BYTES
            if is_large and sum(len(each.frames) for each in self._connections.values()) > _HELD_BYTES:
                found += frames.give_up("busy")
            if found:
                writer.write(await self._answer(found, connection))
                if writer.transport.get_write_buffer_size():
                    await asyncio.wait_for(writer.drain(), MESSAGE_SECONDS)
                is_last |= found[-1].fault == "unframed"
            if not frames.is_open:
                due = None
            elif found or due is None:
                due = self._loop.time() + MESSAGE_SECONDS

    async def _answer(self, frames: Sequence[Frame], connection: _Connection) -> bytes:
        def read() -> list[list[Message]]:
            return [read_frame(frame, self._encoding) for frame in frames]

        is_small = all(len(frame.data) <= _SMALL_BYTES for frame in frames)
        held = read() if is_small else await asyncio.to_thread(read)
        messages = [message for own in held for message in own]
        if taken := [each for each in messages if each.arrivals]:
            if not self._committed:
                self._committed = self._loop.create_future()
                self._loop.call_soon(self._commit)
            self._pending += taken
            await asyncio.shield(self._committed)
        monitor, seconds = self._service.monitor, time.monotonic() - connection.heard
        for each in messages:
            if each.refusal:
                monitor.refused(
                    "mllp", each.refusal, sender=connection.sender, ack=each.ack, cause=each.cause
                )
            else:
                monitor.taken("mllp", each.receipts, seconds, sender=connection.sender, ack=each.ack)
        return b"".join(map(reply_to, frames, held))

    def _commit(self) -> None:
        committed, messages = self._committed, self._pending
        self._committed, self._pending = None, []
        self._store(messages)
        self._service.current.intake.wake(is_arrival=True)
        assert committed
        committed.set_result(None)

    def _store(self, messages: Sequence[Message]) -> None:
        try:
            with self._service.database.transaction(self._db):
                for each in messages:
                    each.receipts = [
                        receive(self._db, arrival, self._service.keeps_patient) for arrival in each.arrivals
                    ]
        except sqlite3.OperationalError as error:  # The disk is full, or another program holds the lock.
            for each in messages:
                each.refuse("not_stored", f"The message could not be stored ({error}). Send it again.")
        except Exception as error:
            if len(messages) > 1:  # One message's failure must not be the others'.
                for each in messages:
                    self._store([each])
            elif isinstance(error, TooManyVersions):
                messages[0].refuse("too_many_versions", str(error))
            else:
                log_failure(error)
                messages[0].refuse("not_stored")
