"""Making a submission's modules importable, though they are only text in memory."""

import sys
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from .outline import PACKAGE


def loaded_modules() -> list[str]:
    """The package's modules among those imported. torch has thousands, so the cheap test goes first."""
    return [name for name in sys.modules if PACKAGE in name and name.partition(".")[0] == PACKAGE]


class Importer:
    """Serves `exercises.name`, and plain `name` too. One importer is active at a time."""

    def __init__(
        self, names: Collection[str], own: Collection[str], fill: Callable[[str, ModuleType], None]
    ) -> None:
        """`fill` runs a module's code. Names in `own` win over installed packages; helpers do not."""
        self._own = own
        self._fill = fill
        self._packages = {name[:at] for name in names for at, letter in enumerate(name) if letter == "."}
        self._names = {*names, *own, *self._packages}
        self._served: set[str] = set()
        self._parked: dict[str, ModuleType] = {}

    def activate(self) -> None:
        active = sys.meta_path[0]
        if active is self:
            return
        if isinstance(active, Importer):
            active._parked = {name: sys.modules.pop(name) for name in active._served if name in sys.modules}
            del sys.meta_path[0]
        for name in loaded_modules():
            del sys.modules[name]
        sys.modules.update(self._parked)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        top, _, rest = name.partition(".")
        if top == PACKAGE:
            found = not rest or rest in self._names
        else:
            found = name in self._names and (
                top in self._own or top in self._served or not _is_installed(top)
            )
        if not found:
            return None
        self._served.add(name)
        return ModuleSpec(name, self, is_package=name == PACKAGE or rest in self._packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        top, _, rest = module.__name__.partition(".")
        if top != PACKAGE:
            # Both spellings must give the same module.
            __import__(f"{PACKAGE}.{module.__name__}")
            sys.modules[module.__name__] = sys.modules[f"{PACKAGE}.{module.__name__}"]
        else:
            is_package = not rest or rest in self._packages
            self._fill(f"{rest}.__init__".lstrip(".") if is_package else rest, module)


def _is_installed(name: str) -> bool:
    return name in sys.stdlib_module_names or PathFinder.find_spec(name) is not None
