"""Messages between processes: a length, then an encoded plain value. Never pickle."""

import functools
import socket
from types import ModuleType
from typing import IO, Any

_HEADER = 4
# Starts a message that is passed on as bytes, for `proxies` to read.
_RAW = b"\0"


@functools.cache
def _values() -> ModuleType:
    """Imported late, since it brings torch: a sandbox is started first, and imports its own meanwhile."""
    from ..kit.checks import values

    return values


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes], limit: int = 2**31) -> None:
        self._reader = reader
        self._writer = writer
        self._limit = limit

    @classmethod
    def over(cls, link: socket.socket, limit: int = 2**31) -> "Channel":
        """Unbuffered, so that file descriptors can be passed between messages."""
        return cls(link.makefile("rb", buffering=0), link.makefile("wb", buffering=0), limit)  # type: ignore[arg-type]

    def send(self, message: Any) -> None:
        body = _RAW + message if type(message) is bytes else _values().encode(message)
        left = memoryview(len(body).to_bytes(_HEADER, "big") + body)
        while left:
            left = left[self._writer.write(left) :]

    def receive(self) -> Any:
        """Return the next message. Raise EOFError if the other side is gone, Malformed for a bad one."""
        size = int.from_bytes(self._read(_HEADER), "big")
        if size > self._limit:
            raise _values().Malformed(f"it is larger than {self._limit // 2**20} MB")
        body = self._read(size)
        return body[1:] if body[:1] == _RAW else _values().decode(body)

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            part = self._reader.read(size - len(data))
            if not part:
                raise EOFError
            data += part
        return bytes(data)
