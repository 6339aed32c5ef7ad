"""The test's end: it gives the test handles, and hands the student's code what the test passes it."""

import builtins
import contextlib
import functools
import io
import pickle
import sys
import types
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from ...kit.checks.values import Malformed
from . import handles
from .handles import GUARDED, is_remote, original_of
from .link import GIVEN_UP, Link

_MOST_CLASSES = 2000
# The test's own objects of these classes are kept in step with their copies, attribute by attribute.
_KEPT_IN_STEP = (torch.nn.Module, torch.optim.Optimizer, types.SimpleNamespace)
# What tests replace most often, whether or not through a library.
_WATCHED = [(builtins, "input"), (builtins, "print"), (builtins, "open"), (sys, "stdin")]


class Ended(BaseException):
    """The talk is over, so the test fails. It is no Exception, so that no test takes it for an answer."""


@dataclass
class Call:
    name: str
    args: tuple[Any, ...]
    keywords: dict[str, Any]
    result: list[Any] = field(default_factory=list)


class Client(Link):
    def __init__(self, is_tests: Callable[[str], bool], usual: Collection[str] | None) -> None:
        """`is_tests` tells the tests' own modules by name. `usual` is what `done` held for the reference.

        An object that the reference has no like of gets no data from the test, since it could claim any
        verdict (`result - expected` is always 0), and would learn what is expected.
        """
        super().__init__(0)
        self.done = set[str]()
        # What ended the talk, and what a test asked for that a handle cannot do.
        self.ending: BaseException | None = None
        self.doubt = ""
        self.last_call: Call | None = None
        self.before_call: Callable[[list[Any]], None] = lambda arguments: None
        self.watched: dict[tuple[Any, str], Any] = {place: getattr(*place) for place in _WATCHED}
        self._is_tests, self._usual = is_tests, usual
        self._patches: list[tuple[Any, str, Any]] = []
        self._classes = 0
        # The names by which the test came to each handle, and to the one in use.
        self._routes: dict[int, set[str]] = {}
        self._route: Collection[str] = ()
        self._callable: set[int] = set()

    def begin_test(self) -> None:
        """The sandbox starts from this end's generators and patches, so the next message has them all."""
        self.doubt, self.last_call, self._seen, self._patches = "", None, {}, []

    def _talk(self, question: Any) -> tuple[str, Any]:
        if self.ending:
            raise Ended
        try:
            kind, body = super()._talk(question)
            if kind == "stopped":
                raise Ended
            return kind, body
        except BaseException as error:
            self.ending = self.ending or error
            raise Ended from None

    def read(self, message: bytes) -> tuple[str, Any, bool]:
        if message.startswith(GIVEN_UP):
            raise Malformed(message[len(GIVEN_UP) :][:100].decode(errors="replace"))
        return super().read(message)

    def ends_the_talk(self, error: BaseException) -> bool:
        return bool(self.ending) or isinstance(error, KeyboardInterrupt)

    def fetch(self, name: str, *question: Any) -> Any:
        """Ask for something that the test knows by this name."""
        self._route = (name,)
        return self.ask(*question)

    def get(self, subject: Any, name: str) -> Any:
        return self.fetch(name, "get", subject, name)

    def about(self, operation: str, subject: Any, *more: Any) -> Any:
        """Ask for something that the test then knows by the names of `subject`."""
        self._route = tuple(self._routes.get(id(subject), ()))
        return self.ask(operation, subject, *more)

    def call(self, subject: Any, args: Any, keywords: dict[str, Any]) -> Any:
        self._guard(subject, "__call__", [*args, *keywords.values()])
        self.before_call([*args, *keywords.values()])
        call = self.last_call = Call(min(self._routes.get(id(subject), ()), default=""), args, keywords)
        call.result.append(self.about("call", subject, args, tuple(keywords.items())))
        return call.result[0]

    def call_method(self, subject: Any, owner: type, name: str, args: Any, keywords: dict[str, Any]) -> Any:
        """Call a handle's method as the class `owner` has it."""
        compares = name in ("__eq__", "__ne__")
        if compares and not all(map(is_remote, [*args, *keywords.values()])):
            if owner.__module__ != "builtins":
                self._note_doubt(subject, "==")
            return NotImplemented
        self._guard(subject, name, [*args, *keywords.values()])
        # A traceback belongs to this process.
        args = (*args[:2], None) if name == "__exit__" else args
        result = self.about("method", subject, owner, name, args, tuple(keywords.items()))
        is_equal = compares and result is (name == "__eq__")
        return not result if is_equal and self._equals_anything(subject) else result

    def _guard(self, subject: Any, method: str, arguments: list[Any]) -> None:
        if method in GUARDED and not all(map(is_remote, arguments)):
            route = sorted(self._routes.get(id(subject), ()))
            if not self._is_usual([f"{name} {method}" for name in route]):
                self._note_doubt(subject, route[0] if method == "__call__" and route else method)
                raise TypeError(f"The test expects data here, and not a {type(subject).__name__}.")

    def _is_usual(self, uses: list[str]) -> bool:
        self.done.update(uses)
        return self._usual is None or any(use in self._usual for use in uses)

    def may_take(self, state: str) -> bool:
        """A state of the student's making could turn the test's random inputs into zeros."""
        return self._is_usual([state])

    def _equals_anything(self, subject: Any) -> bool:
        try:
            return self.ask("equals anything", subject) is True
        except Exception:
            return False

    def _note_doubt(self, subject: Any, use: str) -> None:
        if not self.doubt and not self._equals_anything(subject):
            self.doubt = f"the test uses {use} with its own data on a {type(subject).__name__}"

    def perform(self, function: Any = None, args: Any = (), keywords: Any = (), *more: Any) -> Any:
        """Call a function that the test handed over. Nothing else can be asked of this end."""
        if id(function) not in self._callable or id(function) not in self._lent_as or more:
            raise Malformed("it asks for what the test did not hand over")
        route = self._route
        try:
            return function(*args, **dict(keywords))
        finally:
            self._route = route

    def news(self) -> Any:
        changed = (place for place, was in self.watched.items() if getattr(*place, was) is not was)
        patches = [(*place, getattr(*place)) for place in changed]
        if [id(item[2]) for item in patches] == [id(item[2]) for item in self._patches]:
            return None
        self._patches = patches
        return tuple(patches)

    def hear(self, news: Any) -> None:
        # Whatever is no tuple or no text raises TypeError here.
        printed, complained, *warned = tuple.__iter__(news)
        sys.stdout.write("" + printed)
        sys.stderr.write("" + complained)
        for words, kind in map(tuple.__iter__, warned):
            with contextlib.suppress(Warning):
                is_built_in = not is_remote(kind) and issubclass(kind, Warning)
                warnings.warn("" + words, kind if is_built_in else UserWarning, stacklevel=1)

    def stand_in(self, number: int, *description: Any) -> Any:
        if number in self.borrowed:
            made = self.borrowed[number]()
        else:
            made = self.keep(number, self._new(*description))
            self._routes[id(made)] = set()
        self._routes[id(made)].update(self._route)
        return made

    def _new(self, *description: Any) -> Any:
        match description:
            case ("object", kind) if issubclass(type(kind), type):
                return handles.new_handle(self, kind)
            case ("class", str(module), str(name), tuple(bases), tuple(methods)):
                self._classes += 1
                if self._classes > _MOST_CLASSES:
                    raise Malformed(f"it holds more than {_MOST_CLASSES} classes")
                if any(not issubclass(type(base), type) or id(base) in self._lent_as for base in bases):
                    bases = ()
                return handles.mirror(self, module, name, bases, tuple("" + method for method in methods))
        raise ValueError(description)

    def subclass(self, extra: Any, base: type | None) -> Any:
        is_own_error = base is BaseException and issubclass(type(extra), BaseException)
        return (lambda parts: extra) if is_own_error else handles.builder(extra, base)

    def class_of(self, value: Any, base: type | None) -> Any:
        kind = type(value)
        if base is BaseException or (base and original_of(value) is not value):
            return original_of(value)
        if base:
            return kind if base is tuple and hasattr(kind, "_fields") else None
        is_own = self._is_own(kind) and not callable(value) and not isinstance(value, Iterator)
        return kind if isinstance(value, _KEPT_IN_STEP) or (is_own and hasattr(value, "__dict__")) else None

    def can_hand_over(self, value: Any) -> bool:
        """Try it on a link of its own, since a failure leaves a link out of step."""
        trial = Client(self._is_tests, None)
        trial._borrowed_as = self._borrowed_as
        with contextlib.suppress(Malformed):
            return len(trial.pack(value)) > 0
        return False

    def describe(self, value: Any) -> tuple[Any, ...]:
        self._callable.discard(id(value))
        if isinstance(value, BaseException):
            return ("error", type(value))
        if isinstance(value, types.ModuleType):
            return ("module", value.__name__)
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            return ("fields", value.__name__, value._fields)
        if isinstance(value, type) and self._is_own(value):
            bases = tuple(base for base in value.__bases__ if base is not object)
            return ("class", value.__name__, bases, self.members(dict(vars(value))))
        if isinstance(value, Iterator) and not callable(value):
            return ("iterator", functools.partial(next, value))
        if callable(value) and not self._is_in_a_library(value):
            self._callable.add(id(value))
            return ("function", str(getattr(value, "__name__", "callback")))
        writer = _Writer(self, value)
        try:
            writer.dump(value)
        except Exception:
            raise Malformed(f"the test hands over a {type(value).__name__}, which cannot be copied") from None
        return ("copy", writer.content.getvalue(), tuple(writer.parts))

    def members(self, space: dict[str, Any]) -> tuple[Any, ...]:
        """Describe the body of a class that the test defines."""
        members: list[Any] = []
        for name, item in space.items():
            if isinstance(item, staticmethod | classmethod):
                members.append((name, type(item), (item.__func__,)))
            elif isinstance(item, property):
                members.append((name, property, (item.fget, item.fset)))
            elif isinstance(item, types.FunctionType) or not name.startswith(("__", "_abc")):
                members.append((name, None, (item,)))
        return tuple(members)

    def _is_own(self, kind: type) -> bool:
        return self._is_tests(kind.__module__) or "<locals>" in kind.__qualname__

    def _is_in_a_library(self, value: Any) -> bool:
        """Such a function runs in the sandbox. Here it could be `open`."""
        module, name = (getattr(value, fact, None) for fact in ("__module__", "__name__"))
        if isinstance(value, type | np.ufunc) or getattr(value, "__objclass__", None):
            return True
        if not isinstance(module, str) or not isinstance(name, str) or self._is_tests(module):
            return False
        found = (sys.modules.get(module), name)
        return self.watched.get(found, getattr(*found, None)) is value


class _Writer(pickle.Pickler):
    """Copies a library's object, such as a random generator. What the link can send is not pickled."""

    def __init__(self, client: Client, whole: Any) -> None:
        self.content = io.BytesIO()
        self.parts: list[Any] = []
        self._client, self._whole = client, whole
        super().__init__(self.content)

    def persistent_id(self, value: Any) -> int | None:
        client = self._client
        is_code = isinstance(value, type | types.FunctionType) and client._is_own(value)  # type: ignore[arg-type]
        is_apart = is_remote(value) or is_code or isinstance(value, (torch.Tensor, *_KEPT_IN_STEP))
        if value is self._whole or not is_apart:
            return None
        self.parts.append(value)
        return len(self.parts) - 1
