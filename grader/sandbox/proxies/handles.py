"""What a test holds in place of a student's object or class. Each forwards to the sandbox."""

import contextlib
import functools
import numbers
import sys
import types
from typing import Any

import numpy as np

from .kinds import KINDS

# The attribute by which data or an error knows what stands for its original at the other end.
ORIGINAL = "_original"


def _special(names: str, sides: tuple[str, ...] = ("",)) -> set[str]:
    return {f"__{side}{name}__" for name in names.split() for side in sides}


# Given the test's own data, these could claim any verdict, and would learn what is expected.
GUARDED = _special("lt le gt ge contains call") | _special(
    "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor", ("", "r", "i")
)
# No other special method is forwarded. `__array_interface__`, for one, names an address in this process.
_SPECIAL = GUARDED | _special(
    "neg pos abs invert round floor ceil trunc bool int float complex index len iter next reversed hash "
    "getitem setitem delitem missing enter exit repr str format bytes array init eq ne"
)
_FACTS = _special("doc dict name qualname module code defaults kwdefaults annotations wrapped self func")
# The only classes that arrive as themselves, since a test may call whatever arrives.
_DATA_CLASSES = {
    (kind.__module__, kind.__qualname__): kind
    for kind in [*KINDS, object, type, bool, type(None), *np.sctypeDict.values()]
}
_BUILT_IN_TYPES = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}
_WORDS = "_words"
_LIBRARIES_OF_BASES = ("torch.nn.", "torch.optim.", "torch.utils.data.")
_LIBRARIES_OF_ERRORS = sys.stdlib_module_names | {"numpy", "scipy", "torch"}
# An error of a test framework would be taken for that framework's own word, such as "skip this".
_LIBRARIES_OF_ERRORS -= {"unittest", "bdb", "doctest"}


def _own(value: Any, name: str) -> Any:
    return (type if isinstance(value, type) else object).__getattribute__(value, name)


def _client(handle: Any) -> Any:
    return _own(type(handle), "_end")


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_made(kind: type) -> bool:
    """While a class is being made, its bases may look at it."""
    return bool(end := _own(kind, "_end")) and end.is_borrowed(kind)


class Mirror(type):
    """The type of a class that stands for one of the student's."""

    def __new__(cls, name: str, bases: tuple[type, ...], space: dict[str, Any]) -> Any:
        if "_end" in space:
            return super().__new__(cls, name, bases, space)
        # The test derives a class of its own.
        end = next(_own(base, "_end") for base in bases if isinstance(base, Mirror))
        made = end.ask("subclass", name, bases, end.members(space))
        if cell := space.get("__classcell__"):
            cell.cell_contents = made
        return made

    def __getattribute__(cls, name: str) -> Any:
        is_local = _is_special(name) and name not in ("__doc__", "__init__", "__annotations__", "__members__")
        return _own(cls, name) if is_local or not _is_made(cls) else _own(cls, "_end").get(cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        _own(cls, "_end").ask("set", cls, name, value) if _is_made(cls) else super().__setattr__(name, value)

    def __delattr__(cls, name: str) -> None:
        _own(cls, "_end").ask("delete", cls, name)

    def __call__(cls, /, *args: Any, **keywords: Any) -> Any:
        return _own(cls, "_end").call(cls, args, keywords)

    def __instancecheck__(cls, value: Any) -> bool:
        return any(type.__subclasscheck__(cls, type(item)) for item in (value, original_of(value)))

    def __eq__(cls, other: object) -> bool:
        return cls is other or (other is not None and other is _own(cls, "_library"))

    def __hash__(cls) -> int:
        return hash(_own(cls, "_library") or id(cls))

    def __iter__(cls) -> Any:
        return _own(cls, "_end").about("iterate", cls)

    def __getitem__(cls, key: Any) -> Any:
        return _own(cls, "_end").about("item", cls, key)


class Handle(metaclass=Mirror):
    _end: Any = None
    # The class of a library that this one stands for, if it is one.
    _library: type | None = None

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return _own(type(self), "_library") or type(self)
        if _is_special(name) and name not in _FACTS:
            return object.__getattribute__(self, name)
        return _client(self).get(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        _client(self).ask("set", self, name, value)

    def __delattr__(self, name: str) -> None:
        _client(self).ask("delete", self, name)

    def __dir__(self) -> Any:
        return _client(self).ask("names", self)

    def __copy__(self) -> Any:
        return _client(self).about("copy", self)

    def __deepcopy__(self, memo: Any) -> Any:
        return _client(self).about("deepcopy", self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        raise TypeError("A student's object stays in the sandbox, so a test cannot pickle it.")


def is_remote(value: Any) -> bool:
    return issubclass(type(value), Handle | Mirror)


def original_of(value: Any) -> Any:
    """Return the handle behind an error, or behind data of a class of the student's."""
    return getattr(value, "__dict__", {}).get(ORIGINAL, value) if not is_remote(value) else value


def mirror(end: Any, module: str, name: str, bases: tuple[Any, ...], methods: tuple[str, ...]) -> type:
    """Return the class that stands for one in the sandbox. All that is said of that one may be false."""
    if (module, name) in _DATA_CLASSES:
        return _DATA_CLASSES[module, name]
    library = _library_class(module, name)
    is_error = any(issubclass(base, BaseException) for base in (*bases, library or object))
    if library and is_error and module == "builtins":
        # Others, such as KeyboardInterrupt, would end the run.
        return library if issubclass(library, Exception | SystemExit) else Exception
    made: type
    own_class = None if library and issubclass(library, (*KINDS, numbers.Number, type)) else library
    if is_error:
        real = [library] if library and module.partition(".")[0] in _LIBRARIES_OF_ERRORS else []
        bases = (*real, *(base for base in bases if issubclass(base, BaseException)))
        space: dict[str, Any] = {"__str__": lambda self: vars(self).get(_WORDS, ""), "__getattr__": _further}
    else:
        real = [own_class] if own_class and module.startswith(_LIBRARIES_OF_BASES) else []
        bases = (*([base for base in bases if isinstance(base, Mirror)] or [Handle]), *real)
        names = (n for n in methods if n in _SPECIAL or not (_is_special(n) or hasattr(Handle, n)))
        space = {method: _forwarding(method, lambda: made) for method in names}
        space.setdefault("__hash__", None if "__eq__" in space else _own(bases[0], "__hash__"))
    space |= {"_end": end, "_library": own_class, "__module__": module, "__qualname__": name}
    # A library's class may have a type of its own, or bases in another order.
    for chosen in (bases, bases[:1], (Exception if is_error else Handle,)):
        with contextlib.suppress(TypeError):
            made = Mirror(name.rpartition(".")[2], chosen, space)
            break
    return made


def _library_class(module: str, name: str) -> type | None:
    """Look among what is loaded already, since an import would run code of the sandbox's choosing."""
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    found = found or (module == "builtins" and _BUILT_IN_TYPES.get(name))
    return found if isinstance(found, type) and not isinstance(found, Mirror) else None


def _forwarding(name: str, owner: Any) -> Any:
    """It is found by Python's operators, and by `super()` in a class that the test derives."""

    def method(self: Any, /, *args: Any, **keywords: Any) -> Any:
        if name == "__call__":
            return _client(self).call(self, args, keywords)
        return _client(self).call_method(self, owner(), name, args, keywords)

    return method


def _further(value: Any, name: str) -> Any:
    """Fetch what an error or data has beyond its plain copy."""
    if (_is_special(name) and name != "__missing__") or ORIGINAL not in vars(value):
        raise AttributeError(name)
    return getattr(vars(value)[ORIGINAL], name)


def new_handle(end: Any, kind: Any) -> Any:
    """Return the handle for an object of the class that `kind` stands for."""
    is_ordinary = isinstance(kind, Mirror) and issubclass(kind, Handle)
    return object.__new__(kind if is_ordinary else _of_data_or_error(end, kind))


@functools.lru_cache(maxsize=256)
def _of_data_or_error(end: Any, kind: type) -> type:
    return Mirror(str(kind.__name__), (Handle,), {"_end": end, "_library": None, "_class": kind})


def builder(handle: Any, base: type | None) -> Any:
    """Return the function that makes an error or data from its plain copy, and ties it to its handle."""
    if not base or not issubclass(type(handle), Handle):
        raise ValueError(base)
    if base is BaseException:
        return functools.partial(new_error, _own(type(handle), "_class"), handle)
    return functools.partial(_new_data, handle, base)


def new_error(kind: Any, original: Any, parts: tuple[Any, ...]) -> BaseException:
    """Return the other end's error as its built-in class, or as a class of the same name."""
    words, *args = parts
    built_in = next(b for b in kind.__mro__ if b.__module__ == "builtins" and not isinstance(b, Mirror))
    error = built_in.__new__(kind, *args)
    error.args = tuple(args)
    if not isinstance(kind, Mirror):
        with contextlib.suppress(Exception):
            kind.__init__(error, *args)
    vars(error).update({ORIGINAL: original, _WORDS: "" + words})
    return error


def _new_data(handle: Any, base: type, *parts: Any) -> Any:
    """Return plain data that also has the further fields and methods of the student's class."""
    own = _own(handle, "__dict__")
    if "data" not in own:
        own["data"] = _extended(_own(handle, "__class__"), base)(*parts)
        vars(own["data"])[ORIGINAL] = handle
    return own["data"]


@functools.lru_cache(maxsize=256)
def _extended(kind: type, base: type) -> type:
    names = {name for mirrored in kind.__mro__[:-2] for name in vars(mirrored)}
    public = (name for name in names if name[0] != "_" or name == "__missing__")
    space = {name: property(functools.partial(_further, name=name)) for name in public}
    return type(kind.__name__, (base,), space | {"__getattr__": _further})
