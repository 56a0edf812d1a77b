"""From a connection's bytes, however they are split or joined, to MLLP frames."""

import re
from typing import Literal, NamedTuple

MESSAGE_BYTES = 16_000_000
START, END = b"\x0b", b"\x1c\r"

_HEAD_BYTES = 4000
_PADDING = re.compile(rb"[\0\t\n\r \x1a\x1c\xef\xbb\xbf]*")
_END = re.compile(rb"\x1c[\r\n]")


class Frame(NamedTuple):
    """`data` is without the frame's own bytes. With a `fault`, it is only the start."""

    data: bytes
    fault: Literal["too_large", "unframed", "too_slow", "busy", "stopping"] | None = None


class Frames:
    """Nothing is read after an `unframed` fault, or a web page could post a message to the port."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._is_refused = False
        self.is_open = False

    def __len__(self) -> int:
        return len(self._buffer)

    def add(self, data: bytes) -> list[Frame]:
        """The frames that these bytes end, or that they take past the limit."""
        buffer, found = self._buffer, list[Frame]()
        searched = max(len(buffer) - 1, 0)
        buffer += data
        while buffer:
            if not self.is_open:
                padding = _PADDING.match(buffer)
                del buffer[: padding.end() if padding else 0]
                if not buffer.startswith(START):
                    return [*found, Frame(bytes(buffer[:_HEAD_BYTES]), "unframed")] if buffer else found
                del buffer[0]
                self.is_open, self._is_refused, searched = True, False, 0
            end = _END.search(buffer, searched)
            size = end.start() if end else len(buffer) - 1
            if size > MESSAGE_BYTES and not self._is_refused:
                found.append(Frame(bytes(buffer[:_HEAD_BYTES]), "too_large"))
                self._is_refused = True
            if not end:
                del buffer[: size if self._is_refused else 0]
                break
            if not self._is_refused:
                found.append(Frame(bytes(buffer[:size]).strip(b"\0")))
            del buffer[: size + len(END)]
            self.is_open = False
        return found

    def give_up(self, fault: Literal["too_slow", "busy", "stopping"]) -> list[Frame]:
        """Refuse the open frame, unless that is done. The rest of it is passed over."""
        if not self.is_open or self._is_refused:
            return []
        head, self._is_refused = bytes(self._buffer[:_HEAD_BYTES]), True
        del self._buffer[:-1]
        return [Frame(head, fault)]
