"""One end of the talk. The ends take turns, and either may ask while it owes an answer."""

import ctypes
import hashlib
import random
from abc import abstractmethod
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ...kit.checks.values import Malformed
from .link import Link

# The sandbox is ready for a test, or gives one up. These are messages of their own.
READY, GIVEN_UP = b"ready", b"given up"
# The attribute by which data or an error knows what stands for its original at the other end.
ORIGINAL = "_original"
# The bytes of a Mersenne Twister's words, and of its position.
_TWISTER = 624 * 4 + 4
_NUMPY: Any = np.random


def _numpy_state() -> Any:
    _, words, *rest = _NUMPY.get_state()
    return (words.tobytes(), *rest)


def _python_state() -> Any:
    version, words, spare = random.getstate()
    return version, array("L", words).tobytes(), spare


# For each global generator: a quick look at its state, the state to send, and how to set that.
_GENERATORS: dict[str, tuple[Callable[[], Any], Callable[[], Any], Callable[..., Any]]] = {
    "random": (
        random.getstate,
        _python_state,
        lambda version, words, spare: random.setstate((version, tuple(array("L", words)), spare)),
    ),
    "numpy": (
        # get_state() takes as long as the rest of a call.
        lambda: ctypes.string_at(_NUMPY.get_bit_generator().ctypes.state_address, _TWISTER),
        _numpy_state,
        lambda words, *rest: _NUMPY.set_state(("MT19937", np.frombuffer(words, np.uint32), *rest)),
    ),
    "torch": (
        lambda: torch.default_generator.get_state().numpy().tobytes(),
        lambda: (torch.default_generator.get_state().numpy().tobytes(),),
        lambda state: torch.default_generator.set_state(
            torch.frombuffer(bytearray(state), dtype=torch.uint8)
        ),
    ),
    "dtype": (torch.get_default_dtype, lambda: (torch.get_default_dtype(),), torch.set_default_dtype),
}


class End(Link):
    # Sends a message, and returns the other end's next.
    exchange: Callable[[bytes], bytes]

    def __init__(self, first_number: int) -> None:
        super().__init__(first_number)
        self._seen: dict[str, Any] = {}

    @abstractmethod
    def perform(self, *question: Any) -> Any:
        """Do what the other end asks."""

    @abstractmethod
    def news(self) -> Any:
        """Return what else has happened here since the last message."""

    @abstractmethod
    def hear(self, news: Any) -> None: ...

    def forget_states(self, is_sender: bool) -> None:
        """Have the next message carry every generator's state, or none."""
        self._seen = {} if is_sender else {name: look() for name, (look, *_) in _GENERATORS.items()}

    def may_take(self, state: str) -> bool:
        """Tell whether to take over a state of a generator, given as its digest."""
        return True

    def ask(self, *question: Any) -> Any:
        kind, body = self.talk("ask", question)
        if kind == "error":
            try:
                raise body
            finally:
                del body
        return body

    def talk(self, kind: str, body: Any) -> tuple[str, Any]:
        """Say something, answer what is asked in return, and return the first message that asks nothing."""
        message = self.write(kind, body)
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
        except Malformed:
            raise
        except BaseException as error:
            reply = "error", self.passed_on(error)
        return self.write(*reply)

    def passed_on(self, error: BaseException) -> BaseException:
        """Return an error for the other end, or raise one that must end the talk."""
        return error

    def write(self, kind: str, body: Any) -> bytes:
        states = []
        for name, (look, state, _) in _GENERATORS.items():
            if (now := look()) != self._seen.get(name):
                self._seen[name] = now
                states.append((name, *state()))
        return self.pack((kind, body, torch.is_grad_enabled(), self.news(), *states))

    def read(self, message: bytes) -> tuple[str, Any, bool]:
        match self.unpack(message):
            case tuple((str(kind), body, bool(wants_gradients), news, *states)):
                try:
                    for name, *state in states:
                        self._take(name, state)
                    self.hear(news)
                except (ValueError, TypeError, LookupError, RuntimeError, OverflowError):
                    pass
                else:
                    return kind, body, wants_gradients
        raise Malformed("it has the wrong form")

    def _take(self, name: str, state: list[Any]) -> None:
        look, _, put = _GENERATORS[name]
        parts = (part if type(part) is bytes else repr(part).encode() for part in state)
        if self.may_take(hashlib.sha256(b"".join(parts)).hexdigest()[:16]):
            put(*state)
            self._seen[name] = look()
