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


def pack(message: Any) -> bytes:
    return _RAW + message if type(message) is bytes else _values().encode(message)


def unpack(body: bytes) -> Any:
    return body[1:] if body[:1] == _RAW else _values().decode(body)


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
        self.send_packed(pack(message))

    def receive(self) -> Any:
        """Return the next message. Raise EOFError if the other side is gone, Malformed for a bad one."""
        return unpack(self.receive_packed())

    def send_packed(self, body: bytes) -> None:
        left = memoryview(len(body).to_bytes(_HEADER, "big") + body)
        while left:
            left = left[self._writer.write(left) :]

    def receive_packed(self) -> bytes:
        size = int.from_bytes(self._read(_HEADER), "big")
        if size > self._limit:
            raise _values().Malformed(f"it is larger than {self._limit // 2**20} MB")
        return self._read(size)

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
