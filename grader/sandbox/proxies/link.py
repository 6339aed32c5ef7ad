"""What both ends do alike: write and read messages, and keep the data that they share in step.

A message is one flat list in MessagePack. A small number, a string, a bool or None stands for itself, and
anything else starts with a tag, which is bytes. After the body come the changes to shared data, and what
the sender no longer holds.
"""

import itertools
import operator
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.msgpack import Decoder, Ext, encode
from torch import Tensor

from ...kit.checks.values import Malformed
from . import gradients
from .kinds import KINDS, OBJECT, Changing, Fixed, base_of, is_held_elsewhere, tensor_from, tensor_head

MAX_DEPTH = 200
MAX_VALUES = 3_000_000
MAX_HANDLES = 100_000

FIXED, BYTES, NEW, SHARED, COMPUTED, RICH, THEIRS, YOURS = (bytes([n]) for n in range(8))
_CHANGED, _UNSHARED, _RELEASED = (bytes([n]) for n in range(8, 11))
_BASES = list(KINDS)
_NUMBERS = {base: number for number, base in enumerate(_BASES)}
# The decoder refuses any nesting. It cannot tell bytes from strings in a union, so bytes go as extensions.
_decode = Decoder(list[int | float | str | bool | Ext | None]).decode


@dataclass(slots=True)
class _Shared:
    """Data that both ends have, with its state when they last agreed."""

    value: Any
    kind: Changing
    head: tuple[Any, ...] = ()
    items: tuple[Any, ...] = ()


class Link(ABC):
    def __init__(self, first_number: int) -> None:
        # The ends count in odd and in even numbers, so that either can name new data.
        self._numbers = itertools.count(first_number, 2)
        self._shared: dict[int, _Shared] = {}
        # The objects that the other end has something in place of, and what this end has for the other's.
        self.lent: dict[int, Any] = {}
        self.borrowed: dict[int, Callable[[], Any]] = {}
        # The number of each shared or lent object by its id(), and of each borrowed one.
        self._shared_as: dict[int, int] = {}
        self._lent_as: dict[int, int] = {}
        self._borrowed_as: dict[int, int] = {}
        self._dropped: list[int] = []

    @abstractmethod
    def describe(self, value: Any) -> tuple[Any, ...]:
        """Say what the other end needs to know to stand in for an object that is no data."""

    @abstractmethod
    def stand_in(self, number: int, *description: Any) -> Any:
        """Return what stands for the other end's object here."""

    @abstractmethod
    def class_of(self, value: Any, base: type | None) -> Any:
        """Return what gives data more than its base's behaviour at the other end, or None."""

    @abstractmethod
    def subclass(self, extra: Any, base: type | None) -> Any:
        """Return the class, or a function, that builds the data for which `class_of` gave `extra`."""

    def may_tell(self, leaf: Tensor) -> bool:
        """Tell whether the other end may learn of a tensor that a result was computed from."""
        return id(leaf) in self._shared_as

    def keep(self, number: int, value: Any, for_good: bool = False) -> Any:
        """Remember what stands for the other end's object, for as long as it is in use here."""
        key = id(value)

        def forget(_: object) -> None:
            del self.borrowed[number], self._borrowed_as[key]
            self._dropped.append(number)

        self.borrowed[number] = (lambda: value) if for_good else weakref.ref(value, forget)
        self._borrowed_as[key] = number
        if len(self.borrowed) > MAX_HANDLES:
            raise Malformed(f"it holds more than {MAX_HANDLES} objects")
        return value

    def is_borrowed(self, value: Any) -> bool:
        return id(value) in self._borrowed_as

    def pack(self, body: Any) -> bytes:
        """Raise Malformed past a limit. The two ends are then out of step, and the link is of no more use."""
        out: list[Any] = []
        earlier = list(self._shared.items())
        self._write(body, out, 0)
        for number, shared in earlier:
            head, items = shared.kind.state(shared.value)
            if head != shared.head or len(items) != len(shared.items) or _differ(items, shared.items):
                out += [_CHANGED, number, len(head), *head]
                self._write_items(shared, head, items, out, 0)
        head = items = ()
        # Containers come before what they hold, so one pass lets go of both.
        for number, shared in earlier:
            if not is_held_elsewhere(shared):
                out += [_UNSHARED, number]
                self._unshare(number)
        while self._dropped:
            out += [] if (number := self._dropped.pop()) in self.borrowed else [_RELEASED, number]
        if len(out) > MAX_VALUES:
            raise Malformed(f"it holds more than {MAX_VALUES} values")
        return encode([Ext(0, token) if type(token) is bytes else token for token in out])

    def unpack(self, message: bytes) -> Any:
        """Whatever the bytes, the result is data and stand-ins, or Malformed."""
        try:
            tokens = _decode(message)
            if len(tokens) > MAX_VALUES:
                raise Malformed(f"it holds more than {MAX_VALUES} values")
            stream = iter([token.data if type(token) is Ext else token for token in tokens])
            body = self._read(stream, 0)
            for tag in stream:
                number: Any = next(stream)
                if tag == _CHANGED:
                    self._fill(self._shared[number], _head(stream), stream, 0)
                elif tag == _UNSHARED:
                    self._unshare(number)
                elif tag == _RELEASED:
                    del self._lent_as[id(self.lent.pop(number))]
                else:
                    raise ValueError(tag)
            return body
        except Malformed:
            raise
        except Exception as error:
            raise Malformed("it is not in the format that the grader reads") from error

    def _unshare(self, number: int) -> None:
        shared = self._shared.pop(number)
        del self._shared_as[id(shared.value)]
        shared.value, shared.items = None, ()

    def _write(self, value: Any, out: list[Any], depth: int) -> None:
        if _stands_for_itself(value):
            out.append(value)
        elif type(value) is bytes:
            out += [BYTES, value]
        elif depth > MAX_DEPTH:
            raise Malformed(f"it is nested more than {MAX_DEPTH} levels deep")
        elif (number := self._shared_as.get(id(value))) is not None and not _is_computed(value):
            out += [SHARED, number]
        elif (number := self._borrowed_as.get(id(value))) is not None:
            out += [YOURS, number]
        else:
            self._write_new(value, out, depth + 1)

    def _write_new(self, value: Any, out: list[Any], depth: int) -> None:
        base = base_of(value)
        if base and _is_computed(value):
            pull, head = gradients.Pull(value, self.may_tell), tensor_head(value)
            out += [COMPUTED, len(head), *head]
            self._write((pull, *pull.sources), out, depth)
            return
        if base is not type(value) and (extra := self.class_of(value, base)) is not None:
            out.append(RICH)
            (self._write_lent if extra is value else self._write)(extra, out, depth)
        elif not base:
            self._write_lent(value, out, depth)
            return
        kind = KINDS[base] if base else OBJECT
        if isinstance(kind, Fixed):
            parts = kind.parts(value)
            out += [FIXED, _NUMBERS[base], len(parts)]  # type: ignore[index]
            for part in parts:
                self._write(part, out, depth)
        else:
            number = self._shared_as[id(value)] = next(self._numbers)
            shared = self._shared[number] = _Shared(value, kind)
            head, items = kind.state(value)
            out += [NEW, _NUMBERS[base] if base else None, number, len(head), *head]
            self._write_items(shared, head, items, out, depth)

    def _write_lent(self, value: Any, out: list[Any], depth: int) -> None:
        if (number := self._lent_as.get(id(value))) is None:
            number = self._lent_as[id(value)] = next(self._numbers)
            self.lent[number] = value
        out += [THEIRS, number]
        self._write(self.describe(value), out, depth)

    def _write_items(self, shared: _Shared, head: Any, items: Any, out: list[Any], depth: int) -> None:
        shared.head, shared.items = head, items
        out.append(len(items))
        for item in items:
            self._write(item, out, depth)

    def _read(self, stream: Iterator[Any], depth: int) -> Any:
        if type(tag := next(stream)) is not bytes:
            return tag
        if depth > MAX_DEPTH + 1:
            raise Malformed(f"it is nested more than {MAX_DEPTH} levels deep")
        if tag == BYTES:
            return b"" + next(stream)
        if tag == SHARED:
            return self._shared[next(stream)].value
        if tag == YOURS:
            return self.lent[next(stream)]
        if tag == THEIRS:
            return self.stand_in(next(stream), *_tuple(self._read(stream, depth + 1)))
        if tag == COMPUTED:
            values = tensor_from(_head(stream))
            pull, *sources = _tuple(self._read(stream, depth + 1))
            return gradients.arrived(values, pull, sources)
        extra = None
        if tag == RICH:
            extra, tag = self._read(stream, depth + 1), next(stream)
        base: Any = None if (index := next(stream)) is None else _BASES[index]
        kind = KINDS[base] if base else OBJECT
        made = base if extra is None else self.subclass(extra, base)
        if tag == FIXED and isinstance(kind, Fixed):
            value = kind.build(*[self._read(stream, depth + 1) for _ in range(next(stream))])
            return value if made is base else made(value)
        if tag != NEW or not isinstance(kind, Changing) or (number := next(stream)) in self._shared:
            raise ValueError(tag)
        head = _head(stream)
        shared = self._shared[number] = _Shared(kind.blank(made, head), kind)
        self._shared_as[id(shared.value)] = number
        self._fill(shared, head, stream, depth)
        return shared.value

    def _fill(self, shared: _Shared, head: tuple[Any, ...], stream: Iterator[Any], depth: int) -> None:
        shared.kind.fill(shared.value, head, [self._read(stream, depth + 1) for _ in range(next(stream))])
        shared.head, shared.items = shared.kind.state(shared.value)


def _stands_for_itself(value: Any) -> bool:
    if (kind := type(value)) is str:
        # MessagePack cannot hold a lone surrogate.
        return value.isascii() or value.isprintable()
    return value is None or kind is float or kind is bool or (kind is int and -(2**63) <= value < 2**63)


def _differ(items: tuple[Any, ...], before: tuple[Any, ...]) -> bool:
    """By identity, so that no method of a student's runs. What an item holds is shared in its own right."""
    return not all(map(operator.is_, items, before))


def _is_computed(value: Any) -> bool:
    return issubclass(type(value), Tensor) and value.grad_fn is not None


def _head(stream: Iterator[Any]) -> tuple[Any, ...]:
    return tuple(itertools.islice(stream, next(stream)))


def _tuple(value: Any) -> tuple[Any, ...]:
    """Unpacking anything else could call the sandbox in the middle of its message."""
    if type(value) is not tuple:
        raise TypeError(type(value))
    return value
