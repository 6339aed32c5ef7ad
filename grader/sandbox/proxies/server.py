"""The sandbox's end: it does to the student's objects whatever the test asks."""

import collections
import contextlib
import copy
import functools
import importlib
import inspect
import io
import operator
import pickle
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor

from ...kit.checks.ordinary.notebooks import run_cell
from ...kit.checks.values import Malformed
from ...kit.loader.outline import PACKAGE
from ...kit.loader.work import Work
from .handles import ORIGINAL, new_error
from .kinds import MAY_SPEAK
from .link import GIVEN_UP, READY, Link

_PRINTED = 2**20
_WARNINGS = 20
# Data whose subclasses may have fields and methods that a test uses.
_EXTENDED = (int, float, str, tuple, frozenset, list, set, dict, collections.deque)
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": lambda function, args, keywords: function(*args, **dict(keywords)),
    "method": lambda self, owner, name, args, keywords: getattr(owner, name)(self, *args, **dict(keywords)),
    "iterate": iter,
    "item": operator.getitem,
    "get": getattr,
    "set": setattr,
    "delete": delattr,
    "names": lambda subject: tuple(dir(subject)),
    "source": inspect.findsource,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "equals anything": lambda subject: operator.eq(subject, object()) is True,
    "subclass": lambda *description: _class_from(*description),
}


class _Tee(io.TextIOBase):
    """Keeps what is printed for the test, which may be capturing it."""

    def __init__(self, meter: Any) -> None:
        self._meter, self._kept = meter, io.StringIO()

    def write(self, text: str) -> int:
        if self._kept.tell() < _PRINTED:
            self._kept.write(text[:_PRINTED])
        return self._meter.write(text)

    def taken(self) -> str:
        if text := self._kept.getvalue():
            self._kept = io.StringIO()
        return text


class _TestsError:
    def __init__(self, kind: type[BaseException]) -> None:
        self.kind = kind


class Server(Link):
    def __init__(self, work: Work, limit: int) -> None:
        """No message may have more than `limit` bytes."""
        super().__init__(1)
        names: Any = functools.cache(lambda module: work.names(module.removesuffix(".__init__")))

        def restart(notebook: str) -> None:
            work.restart(notebook)
            names.cache_clear()

        self._limit = limit
        self._operations: dict[str, Any] = _OPERATIONS | {
            "name": lambda module, name: (names(module)[name],) if name in names(module) else (),
            "bind": lambda module, name, value: names(module).__setitem__(name, value),
            "unbind": lambda module, name: names(module).pop(name, self) is not self,
            "all names": lambda module: tuple(names(module)),
            "restart": restart,
            "cell": lambda notebook, file, source: run_cell(names(notebook), file, source),
        }
        self._described: set[type] = set()
        self._copies: dict[int, tuple[bytes, Any]] = {}
        self._originals: dict[tuple[Any, str], Any] = {}
        self._is_new = True

    def serve(self, exchange: Callable[[bytes], bytes], test: int) -> Any:
        """Answer one test. Return how it went, or raise the student's error that ended it."""
        self.exchange = exchange
        # Each test starts from the generators at the test's end, so there is nothing to tell of these.
        self._seen = self._look()
        self._out, self._err, self._tracer = _Tee(sys.stdout), _Tee(sys.stderr), sys.gettrace()
        self._patches: dict[tuple[Any, str], Any] = {}
        with (
            contextlib.redirect_stdout(self._out),
            contextlib.redirect_stderr(self._err),
            warnings.catch_warnings(record=True) as self._warned,
        ):
            warnings.simplefilter("always")
            outcome = self._under({}, None, self._until_done, test)
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _until_done(self, test: int) -> Any:
        greeting, self._is_new = READY + b"%d" % test + b"!" * self._is_new, False
        message, stop = self.exchange(greeting), None
        while True:
            kind, body, wants_gradients = self.read(message)
            if kind != "ask":
                return stop or body
            try:
                reply = self.answer(body, wants_gradients)
                if len(reply) > self._limit:
                    raise Malformed(f"it is larger than {self._limit // 2**20} MB")
            except Malformed as cause:
                reply = GIVEN_UP + str(cause).encode()
            except BaseException as error:
                reply, stop = self.write("stopped", None), error
            del body
            message = self.exchange(reply)

    def perform(self, operation: str = "", *arguments: Any) -> Any:
        return self._under(self._patches, self._tracer, self._operations[operation], *arguments)

    def ends_the_talk(self, error: BaseException) -> bool:
        return not isinstance(error, Exception | SystemExit) and ORIGINAL not in vars(error)

    def _under(self, patches: dict[tuple[Any, str], Any], tracer: Any, function: Any, *args: Any) -> Any:
        """The test's patches and a `tracer` are for the student's code. Neither may disturb the talk."""
        before, outer = {place: getattr(*place) for place in patches}, sys.gettrace()
        self._originals = before | self._originals
        try:
            for place, value in patches.items():
                setattr(*place, value)
            sys.settrace(tracer)
            return function(*args)
        finally:
            sys.settrace(outer)
            for place, value in before.items():
                setattr(*place, value)

    def news(self) -> Any:
        warned = [(str(item.message), item.category) for item in self._warned[:_WARNINGS]]
        self._warned.clear()
        news = (self._out.taken(), self._err.taken(), *warned)
        return news if any(news) else None

    def hear(self, news: Any) -> None:
        self._patches = {(owner, name): value for owner, name, value in news}

    def may_tell(self, leaf: Tensor) -> bool:
        return True

    def describe(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, type):
            return ("object", type(value))
        if value in self._described:
            return ("class",)
        self._described.add(value)
        methods = (n for n, item in vars(value).items() if callable(item) or isinstance(item, classmethod))
        # Its module is named as the tests import it.
        module = str(value.__module__).removeprefix(f"{PACKAGE}.")
        return ("class", module, value.__qualname__, value.__bases__, tuple(methods))

    def class_of(self, value: Any, base: type | None) -> Any:
        if base is BaseException:
            vars(value)[MAY_SPEAK] = True
            return vars(value).get(ORIGINAL, value)
        if base and issubclass(base, _EXTENDED):
            own = set(dir(type(value))) - set(dir(base))
            return value if any(name[0] != "_" or name == "__missing__" for name in own) else None
        return None

    def subclass(self, extra: Any, base: type | None) -> Any:
        if isinstance(extra, _TestsError):
            return functools.partial(new_error, extra.kind, extra)
        if isinstance(extra, type):
            return extra._make if base is tuple else extra  # type: ignore[attr-defined]
        return lambda parts: extra

    def stand_in(self, number: int, *description: Any) -> Any:
        if number in self.borrowed:
            return self.borrowed[number]()
        match description:
            case ("function", name):
                return self.keep(number, self._callback(number, name))
            case ("iterator", advance):
                return self.keep(number, _drawn_from(advance))
            case ("error", kind):
                return self.keep(number, _TestsError(kind))
            case ("module", name):
                return importlib.import_module(name)
            case ("fields", name, fields):
                return self.keep(number, collections.namedtuple(name, fields))
            case ("class", *parts):
                return self.keep(number, _class_from(*parts))
        _, content, parts = description
        # A random generator goes on from where it was, unless the test has used it since.
        if self._copies.get(number, [None])[0] != content or parts:
            self._copies[number] = content, _Reader(content, parts).load()
        return self._copies[number][1]

    def _callback(self, number: int, name: str) -> Callable[..., Any]:
        def callback(*args: Any, **keywords: Any) -> Any:
            question = self.borrowed[number](), args, tuple(keywords.items())
            return self._under(self._originals, None, self.ask, *question)

        callback.__name__ = callback.__qualname__ = name
        return callback


class _Reader(pickle.Unpickler):
    def __init__(self, content: bytes, parts: tuple[Any, ...]) -> None:
        super().__init__(io.BytesIO(content))
        self._parts = parts

    def persistent_load(self, index: int) -> Any:
        return self._parts[index]


def _drawn_from(advance: Callable[[], Any]) -> Iterator[Any]:
    with contextlib.suppress(StopIteration):
        while True:
            yield advance()


def _class_from(name: str, bases: tuple[type, ...], members: tuple[tuple[str, Any, Any], ...]) -> type:
    """Build a class that the test defines. Its methods run at the test's end."""
    space = {name: wrap(*parts) if wrap else parts[0] for name, wrap, parts in members}
    return types.new_class(name, bases, exec_body=lambda made: made.update(space))
