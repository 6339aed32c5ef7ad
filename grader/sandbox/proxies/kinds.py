"""The kinds of data that cross by value: how each is taken apart, and put together from untrusted parts."""

import collections
import ctypes
import datetime
import decimal
import fractions
import io
import itertools
import math
import pathlib
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from msgspec import msgpack
from torch import Tensor

from ...kit.loader.findings import message_of

# Set on the errors of the student's own code.
MAY_SPEAK = "_may_speak"
# Larger ones cost few bytes to send, and minutes to compute with.
_LONGEST_RANGE = 10**8
_LARGEST_EXPONENT = 10**5
_LONGEST_INT = 10**5
_DTYPES = {str(kind): kind for kind in vars(torch).values() if isinstance(kind, torch.dtype)}


class Fixed(NamedTuple):
    """A value that cannot change."""

    parts: Callable[[Any], Sequence[Any]]
    build: Callable[..., Any]


class Changing(NamedTuple):
    """A value that can change in place. Its state is a head of bytes and numbers, and the values in it."""

    state: Callable[[Any], tuple[tuple[Any, ...], tuple[Any, ...]]]
    fill: Callable[[Any, Any, list[Any]], None]
    blank: Callable[[type, Any], Any] = lambda kind, head: kind()


class Generator(NamedTuple):
    """Global state, which crosses whenever a quick `look` shows that it has changed."""

    look: Callable[[], Any]
    get: Callable[[], bytes]
    put: Callable[[bytes], object]


def _bounded(value: Any, size: int, limit: int) -> Any:
    if abs(size) > limit:
        raise ValueError("it is too large")
    return value


def _range(*ends: int) -> range:
    return _bounded(made := range(*ends), len(made), _LONGEST_RANGE)


def _decimal(text: str) -> decimal.Decimal:
    return _bounded(made := decimal.Decimal(text), made.adjusted(), _LARGEST_EXPONENT)


def _dtype(name: str) -> np.dtype:
    # An array of objects made from bytes would be an array of pointers.
    if (found := np.dtype(str(name))).kind not in "biufcSUMm":
        raise ValueError(name)
    return found


def _sized(shape: Sequence[int]) -> Sequence[int]:
    """An empty array costs no bytes, yet a loop over its other axes would cost time."""
    return _bounded(shape, math.prod(max(size, 1) for size in shape), _LONGEST_RANGE)


def _array(head: Any) -> np.ndarray:
    name, content, _, *shape = head
    flat = np.frombuffer(content, _dtype(name))
    return (flat.view(np.uint8) != 0 if flat.dtype == bool else flat).reshape(_sized(shape))


def _array_state(array: np.ndarray) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    array = np.asarray(array)
    content, items = (b"", tuple(array.flat)) if array.dtype == object else (array.tobytes(), ())
    return (array.dtype.str, content, array.flags.writeable, *array.shape), items


def _blank_array(kind: type, head: Any) -> np.ndarray:
    if head[0] == "|O":
        return np.empty(_bounded(head[3:], math.prod(_sized(head[3:])), _LONGEST_INT), object)
    array = _array(head).copy()
    array.flags.writeable = bool(head[2])
    return array


def _fill_array(array: np.ndarray, head: Any, items: list[Any]) -> None:
    if array.dtype == object:
        for place, item in zip(np.ndindex(array.shape), items, strict=True):
            array[place] = item
    elif array.tobytes() != head[1]:
        array[...] = _array(head).reshape(array.shape)


def tensor_head(tensor: Tensor) -> tuple[Any, ...]:
    flat = Tensor.detach(tensor).cpu().resolve_conj().resolve_neg().contiguous().view(-1)
    content = flat.as_strided(flat.shape, (1,)).view(torch.uint8).numpy().tobytes()
    return (str(tensor.dtype), content, tensor.requires_grad, *tensor.shape)


def tensor_from(head: Any) -> Tensor:
    name, content, _, *shape = head
    if not content:
        return torch.empty(0, dtype=_DTYPES[name]).reshape(_sized(shape))
    raw = torch.frombuffer(bytearray(content), dtype=torch.uint8)
    return (raw != 0 if name == "torch.bool" else raw.view(_DTYPES[name])).reshape(shape).clone()


def _fill_tensor(tensor: Tensor, head: Any, items: list[Any]) -> None:
    now = tensor_head(tensor)
    if (now[0], now[3:]) != (head[0], tuple(head[3:])):
        tensor.data = tensor_from(head)
    elif now[1] != head[1]:
        tensor.data.copy_(tensor_from(head))
    if tensor.is_leaf:
        tensor.requires_grad_(bool(head[2]))
        (tensor.grad,) = items


def _container(base: Any, add: Callable[[Any, list[Any]], None]) -> Changing:
    """The base's own methods are used, since a subclass may have others."""

    def fill(value: Any, head: Any, items: list[Any]) -> None:
        base.clear(value)
        add(value, items)

    return Changing(lambda value: ((), tuple(base.__iter__(value))), fill)


def _mapping(base: Any) -> Changing:
    def state(value: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        pairs = itertools.chain.from_iterable(base.items(value))
        return (), (value.default_factory if base is collections.defaultdict else None, *pairs)

    def fill(value: Any, head: Any, items: list[Any]) -> None:
        base.clear(value)
        if base is collections.defaultdict:
            value.default_factory = items[0]
        for key, item in zip(items[1::2], items[2::2], strict=True):
            base.__setitem__(value, key, item)

    return Changing(state, fill)


def _fill_file(file: Any, head: Any, items: list[Any]) -> None:
    if head:
        file.seek(0)
        file.truncate()
        file.seek(min(head[1], file.write(head[0])))
    else:
        file.close()


def _fill_attributes(value: Any, head: Any, items: list[Any]) -> None:
    # An attribute must not hide a method of the test's own object.
    pairs = zip(items[::2], items[1::2], strict=True)
    vars(value).update({name: item for name, item in pairs if not callable(getattr(type(value), name, None))})


def _error_parts(error: BaseException) -> list[Any]:
    """Return its words and its arguments. Those of a failed assertion would tell what a test expects."""
    is_verdict = isinstance(error, AssertionError) or not isinstance(error, Exception | SystemExit)
    if is_verdict and not vars(error).get(MAY_SPEAK):
        return [""]
    return [message_of(error), *error.args]


def _clock(moment: Any) -> list[Any]:
    offset = moment.utcoffset()
    zone = None if offset is None else datetime.timezone(offset)
    return [moment.hour, moment.minute, moment.second, moment.microsecond, zone]


def _torch_state() -> bytes:
    return torch.default_generator.get_state().numpy().tobytes()


GENERATORS = {
    "random": Generator(
        random.getstate,
        lambda: msgpack.encode(random.getstate()),
        lambda state: random.setstate(msgpack.decode(state, type=tuple[int, tuple[int, ...], Any])),
    ),
    "numpy": Generator(
        # The Mersenne Twister's words and position. get_state() takes as long as the rest of a call.
        lambda: ctypes.string_at(np.random.mtrand.get_bit_generator().ctypes.state_address, 624 * 4 + 4),
        lambda: msgpack.encode(np.random.get_state(), enc_hook=np.ndarray.tolist),
        lambda state: np.random.set_state(tuple(msgpack.decode(state))),
    ),
    "torch": Generator(
        _torch_state,
        _torch_state,
        lambda state: torch.set_rng_state(torch.frombuffer(bytearray(state), dtype=torch.uint8)),
    ),
    "dtype": Generator(
        torch.get_default_dtype,
        lambda: str(torch.get_default_dtype()).encode(),
        lambda name: torch.set_default_dtype(_DTYPES[name.decode()]),
    ),
}
_FILE = Changing(lambda file: (() if file.closed else (file.getvalue(), file.tell()), ()), _fill_file)
_TENSOR = Changing(
    lambda tensor: (tensor_head(tensor), (tensor.grad if tensor.is_leaf else None,)),
    _fill_tensor,
    lambda kind, head: tensor_from(head) if kind is Tensor else kind(tensor_from(head), False),
)
# For the test's own objects, such as a model or an optimiser. The test's end never builds one.
OBJECT = Changing(
    lambda value: ((), tuple(itertools.chain.from_iterable(vars(value).items()))),
    _fill_attributes,
    lambda kind, head: object.__new__(kind),
)
KINDS: dict[type, Fixed | Changing] = {
    # A message holds small numbers and ordinary text as they are. These are for the rest, and for subclasses.
    int: Fixed(lambda n: [int.__format__(n, "x")], lambda n: int(_bounded(n, len(n), _LONGEST_INT), 16)),
    float: Fixed(lambda number: [float.hex(number)], float.fromhex),
    str: Fixed(
        lambda text: [str.encode(text, errors="surrogatepass")],
        lambda content: bytes.decode(content, errors="surrogatepass"),
    ),
    bytes: Fixed(lambda content: [bytes.hex(content)], bytes.fromhex),
    complex: Fixed(lambda number: [number.real, number.imag], complex),
    tuple: Fixed(lambda items: tuple(tuple.__iter__(items)), lambda *items: items),
    frozenset: Fixed(tuple, lambda *items: frozenset(items)),
    type({}.keys()): Fixed(tuple, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.items()): Fixed(tuple, lambda *items: dict(items).items()),
    range: Fixed(lambda steps: [steps.start, steps.stop, steps.step], _range),
    slice: Fixed(lambda steps: [steps.start, steps.stop, steps.step], slice),
    type(...): Fixed(lambda value: [], lambda: ...),
    type(NotImplemented): Fixed(lambda value: [], lambda: NotImplemented),
    decimal.Decimal: Fixed(lambda number: [decimal.Decimal.__str__(number)], _decimal),
    fractions.Fraction: Fixed(lambda n: [n.numerator, n.denominator], lambda a, b: fractions.Fraction(a, b)),
    datetime.date: Fixed(lambda day: day.timetuple()[:3], datetime.date),
    datetime.time: Fixed(_clock, datetime.time),
    datetime.datetime: Fixed(lambda moment: [*moment.timetuple()[:3], *_clock(moment)], datetime.datetime),
    datetime.timedelta: Fixed(lambda span: [span.days, span.seconds, span.microseconds], datetime.timedelta),
    datetime.timezone: Fixed(lambda zone: [zone.utcoffset(None)], datetime.timezone),
    np.generic: Fixed(lambda n: [n.dtype.str, n.tobytes()], lambda *head: _array([*head, True])[()]),
    np.dtype: Fixed(lambda kind: [kind.str], _dtype),
    torch.Size: Fixed(tuple, lambda *sizes: torch.Size(sizes)),
    torch.dtype: Fixed(lambda kind: [str(kind)], _DTYPES.__getitem__),
    torch.device: Fixed(lambda device: [str(device)], torch.device),
    type(pathlib.Path()): Fixed(lambda path: [str(path)], pathlib.Path),
    BaseException: Fixed(_error_parts, lambda *parts: parts),
    list: _container(list, list.extend),
    set: _container(set, set.update),
    bytearray: _container(bytearray, bytearray.extend),
    collections.deque: Changing(
        lambda queue: ((queue.maxlen,), tuple(collections.deque.__iter__(queue))),
        _container(collections.deque, collections.deque.extend).fill,
        lambda kind, head: kind((), *head),
    ),
    **{base: _mapping(base) for base in (dict, collections.OrderedDict, collections.defaultdict)},
    collections.Counter: _mapping(dict),
    io.StringIO: _FILE,
    io.BytesIO: _FILE,
    np.ndarray: Changing(_array_state, _fill_array, _blank_array),
    Tensor: _TENSOR,
    torch.nn.Parameter: _TENSOR,
}


def base_of(value: Any) -> type | None:
    """Return the class in KINDS as which a value crosses, or None if it is no data."""
    kind = type(value)
    base = kind if kind in KINDS else next((base for base in kind.__mro__ if base in KINDS), None)
    if issubclass(kind, np.ndarray | np.generic | np.dtype):
        letter = getattr(value, "dtype", value).kind
        if letter not in "biufcSUMm" + "O" * issubclass(kind, np.ndarray):
            return None
        # np.str_ is a str first.
        return np.generic if issubclass(kind, np.generic) else base
    return None if issubclass(kind, Tensor) and value.layout != torch.strided else base
