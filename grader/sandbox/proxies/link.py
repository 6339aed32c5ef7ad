"""What both ends do alike. They take turns, and either may ask while it owes an answer.

A message is one flat list in MessagePack. A small number, a string, a bool or None stands for itself, and
anything else starts with a tag, which is bytes. After the body come the changes to shared data, and what
the sender no longer holds.
"""

import contextlib
import hashlib
import itertools
import operator
import sys
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from msgspec.msgpack import Decoder, Ext, encode
from torch import Tensor

from ...kit.checks.values import Malformed
from . import gradients
from .kinds import GENERATORS, KINDS, OBJECT, Changing, Fixed, base_of, tensor_from, tensor_head

# The sandbox is ready for a test, or gives one up. These are messages of their own.
READY, GIVEN_UP = b"ready", b"given up"
MAX_DEPTH = 200
MAX_VALUES = 3_000_000
MAX_HANDLES = 100_000

FIXED, BYTES, NEW, SHARED, COMPUTED, RICH, THEIRS, YOURS = (bytes([n]) for n in range(8))
CHANGED, UNSHARED, RELEASED = (bytes([n]) for n in range(8, 11))
_BASES = list(KINDS)
_NUMBERS: dict[type | None, int] = {base: number for number, base in enumerate(_BASES)}
# The decoder refuses any nesting. It cannot tell bytes from strings in a union, so bytes go as extensions.
_decode = Decoder(list[int | float | str | bool | Ext | None]).decode


@dataclass(slots=True)
class _Shared:
    """Data that both ends have, with its state when they last agreed."""

    value: Any
    kind: Changing
    head: tuple[Any, ...] = ()
    items: tuple[Any, ...] = ()

    def take_note(self) -> bool:
        """Remember the state as it is now, and tell whether it has changed."""
        head, items = self.head, self.items
        self.head, self.items = self.kind.state(self.value)
        # By identity, so that no method of a student's runs. What an item holds is shared in its own right.
        are_same = len(items) == len(self.items) and all(map(operator.is_, items, self.items))
        return head != self.head or not are_same

    def is_held_elsewhere(self) -> bool:
        """Tell whether anything else refers to the value, autograd's graph included."""
        if sys.getrefcount(self.value) > 2:
            return True
        if not isinstance(tensor := self.value, Tensor):
            return False
        # `.data` and `detach()` hold the numbers alone. Each view of a result is not worth keeping in step.
        has_aliases = torch._C._storage_Use_Count(tensor.untyped_storage()._cdata) > 2
        return (has_aliases and not tensor._is_view()) or tensor._use_count() > 1  # type: ignore[attr-defined]


class Link(ABC):
    # Sends a message, and returns the other end's next.
    exchange: Callable[[bytes], bytes]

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
        # A look at each global generator, from when the ends last agreed on it.
        self._seen: dict[str, Any] = {}

    @abstractmethod
    def perform(self, *question: Any) -> Any:
        """Do what the other end asks."""

    @abstractmethod
    def ends_the_talk(self, error: BaseException) -> bool:
        """Tell whether an error of `perform` is one that the other end cannot be given for an answer."""

    @abstractmethod
    def news(self) -> Any:
        """Return what else has happened here since the last message, or None."""

    @abstractmethod
    def hear(self, news: Any) -> None: ...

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

    def may_take(self, state: str) -> bool:
        """Tell whether to take over a state of a generator, given as its digest."""
        return True

    def ask(self, *question: Any) -> Any:
        kind, body = self._talk(question)
        if kind == "error":
            try:
                raise body
            finally:
                del body
        return body

    def _talk(self, question: Any) -> tuple[str, Any]:
        """Ask, answer what is asked in return, and return the first message that asks nothing."""
        message = self.write("ask", question)
        while True:
            kind, body, wants_gradients = self.read(self.exchange(message))
            if kind in ("value", "stopped") or (kind == "error" and issubclass(type(body), BaseException)):
                return kind, body
            if kind != "ask":
                raise Malformed("it has the wrong form")
            message = self.answer(body, wants_gradients)

    def answer(self, question: Any, wants_gradients: bool) -> bytes:
        try:
            with torch.set_grad_enabled(wants_gradients):
                reply = "value", self.perform(*question)
        except BaseException as error:
            if isinstance(error, Malformed) or self.ends_the_talk(error):
                raise
            reply = "error", error
        return self.write(*reply)

    def write(self, kind: str, body: Any) -> bytes:
        before, self._seen = self._seen, self._look()
        states = [
            (name, GENERATORS[name].get()) for name in GENERATORS if self._seen[name] != before.get(name)
        ]
        return self.pack((kind, body, torch.is_grad_enabled(), self.news(), *states))

    def read(self, message: bytes) -> tuple[str, Any, bool]:
        match self.unpack(message):
            case tuple((str(kind), body, bool(wants_gradients), news, *states)):
                with contextlib.suppress(ValueError, TypeError, LookupError, RuntimeError, OverflowError):
                    for name, state in states:
                        look, _, put = GENERATORS[name]
                        if self.may_take(hashlib.sha256(state).hexdigest()[:16]):
                            put(bytes(state))
                            self._seen[name] = look()
                    if news is not None:
                        self.hear(news)
                    return kind, body, wants_gradients
        raise Malformed("it has the wrong form")

    def _look(self) -> dict[str, Any]:
        return {name: generator.look() for name, generator in GENERATORS.items()}

    def keep(self, number: int, value: Any) -> Any:
        """Remember what stands for the other end's object while it is in use here, and a class for good."""
        key = id(value)

        def forget(_: object) -> None:
            del self.borrowed[number], self._borrowed_as[key]
            self._dropped.append(number)

        self.borrowed[number] = (
            (lambda: value) if issubclass(type(value), type) else weakref.ref(value, forget)
        )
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
            if shared.take_note():
                out += [CHANGED, number, len(shared.head), *shared.head]
                self._write_all(shared.items, out, 0)
        # Containers come before what they hold, so one pass lets go of both.
        for number, shared in earlier:
            if not shared.is_held_elsewhere():
                out += [UNSHARED, number]
                self._unshare(number)
        while self._dropped:
            out += [] if (number := self._dropped.pop()) in self.borrowed else [RELEASED, number]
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
                if tag == CHANGED:
                    self._fill(self._shared[number], _head(stream), stream, 0)
                elif tag == UNSHARED:
                    self._unshare(number)
                elif tag == RELEASED:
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
            self._write_all((pull, *pull.sources), out, depth)
            return
        if base is not type(value) and (extra := self.class_of(value, base)) is not None:
            out.append(RICH)
            (self._write_lent if extra is value else self._write)(extra, out, depth)
        elif not base:
            self._write_lent(value, out, depth)
            return
        kind = KINDS[base] if base else OBJECT
        if isinstance(kind, Fixed):
            out += [FIXED, _NUMBERS[base]]
            self._write_all(kind.parts(value), out, depth)
        else:
            number = self._shared_as[id(value)] = next(self._numbers)
            shared = self._shared[number] = _Shared(value, kind)
            shared.take_note()
            out += [NEW, _NUMBERS.get(base), number, len(shared.head), *shared.head]
            self._write_all(shared.items, out, depth)

    def _write_lent(self, value: Any, out: list[Any], depth: int) -> None:
        if (number := self._lent_as.get(id(value))) is None:
            number = self._lent_as[id(value)] = next(self._numbers)
            self.lent[number] = value
        out += [THEIRS, number]
        self._write_all(self.describe(value), out, depth)

    def _write_all(self, values: Sequence[Any], out: list[Any], depth: int) -> None:
        out.append(len(values))
        for value in values:
            self._write(value, out, depth)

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
            return self.stand_in(next(stream), *self._read_all(stream, depth))
        if tag == COMPUTED:
            return gradients.arrived(tensor_from(_head(stream)), *self._read_all(stream, depth))
        extra = None
        if tag == RICH:
            extra, tag = self._read(stream, depth + 1), next(stream)
        base: Any = None if (index := next(stream)) is None else _BASES[index]
        kind = KINDS[base] if base else OBJECT
        made = base if extra is None else self.subclass(extra, base)
        if tag == FIXED and isinstance(kind, Fixed):
            value = kind.build(*self._read_all(stream, depth))
            return value if made is base else made(value)
        if tag != NEW or not isinstance(kind, Changing) or (number := next(stream)) in self._shared:
            raise ValueError(tag)
        head = _head(stream)
        shared = self._shared[number] = _Shared(kind.blank(made, head), kind)
        self._shared_as[id(shared.value)] = number
        self._fill(shared, head, stream, depth)
        return shared.value

    def _read_all(self, stream: Iterator[Any], depth: int) -> list[Any]:
        return [self._read(stream, depth + 1) for _ in range(next(stream))]

    def _fill(self, shared: _Shared, head: tuple[Any, ...], stream: Iterator[Any], depth: int) -> None:
        shared.kind.fill(shared.value, head, self._read_all(stream, depth))
        shared.head, shared.items = shared.kind.state(shared.value)


def _stands_for_itself(value: Any) -> bool:
    if (kind := type(value)) is str:
        # MessagePack cannot hold a lone surrogate.
        return value.isascii() or value.isprintable()
    return value is None or kind is float or kind is bool or (kind is int and -(2**63) <= value < 2**63)


def _is_computed(value: Any) -> bool:
    return issubclass(type(value), Tensor) and value.grad_fn is not None


def _head(stream: Iterator[Any]) -> tuple[Any, ...]:
    return tuple(itertools.islice(stream, next(stream)))
