"""Making a submission's modules importable from their text in memory."""

import sys
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

from .outline import PACKAGE


def loaded_modules() -> list[str]:
    """The package's modules among those imported. torch has thousands, so the cheap test goes first."""
    return [name for name in sys.modules if PACKAGE in name and name.partition(".")[0] == PACKAGE]


class _Loader(SourceFileLoader):
    """Its base class lets `importlib.resources` and `pkgutil` find the files beside a module."""

    fill: Callable[[ModuleType], None]

    def exec_module(self, module: ModuleType) -> None:
        self.fill(module)


class Importer:
    """Serves `exercises.name`, and plain `name` too. One importer is active at a time."""

    def __init__(
        self,
        names: Collection[str],
        own: Collection[str],
        fill: Callable[[str, ModuleType], None],
        folder: Path,
    ) -> None:
        """`fill` runs a module's code. Names in `own` win over installed packages; helpers do not."""
        self._own = own
        self._fill = fill
        self._folder = folder
        self._packages = {
            name[:at] for name in [*names, *own] for at, letter in enumerate(name) if letter == "."
        }
        self._names = {*names, *own, *self._packages}
        self._served: set[str] = set()
        self._parked: dict[str, ModuleType] = {}

    def activate(self) -> None:
        active = next((finder for finder in sys.meta_path if isinstance(finder, Importer)), None)
        if active is self:
            return
        if active:
            active._parked = {name: sys.modules.pop(name) for name in active._served if name in sys.modules}
            sys.meta_path.remove(active)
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
                top in self._own or top in self._served or not self._is_installed(top)
            )
        if not found:
            return None
        self._served.add(name)
        inner = rest if top == PACKAGE else name
        is_package = not inner or inner in self._packages
        module = f"{inner}.__init__".lstrip(".") if is_package else inner
        file = self._folder / f"{module.replace('.', '/')}.py"
        loader = _Loader(name, str(file))
        loader.fill = (lambda made: self._fill(module, made)) if top == PACKAGE else _share
        spec = ModuleSpec(name, loader, origin=str(file), is_package=is_package)
        spec.has_location = True
        if is_package and self._folder.is_absolute():
            spec.submodule_search_locations = [str(file.parent)]
        return spec

    def _is_installed(self, name: str) -> bool:
        """A student may have put their own folder on the path, which installs nothing."""
        own = {self._folder.absolute(), self._folder.absolute().parent}
        elsewhere = [entry for entry in sys.path if Path(entry).resolve() not in own]
        return name in sys.stdlib_module_names or PathFinder.find_spec(name, elsewhere) is not None


def _share(module: ModuleType) -> None:
    """Both spellings must give the same module."""
    __import__(f"{PACKAGE}.{module.__name__}")
    sys.modules[module.__name__] = sys.modules[f"{PACKAGE}.{module.__name__}"]
