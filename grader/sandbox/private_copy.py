"""A submission's own files in the scratch folder, where its code may read, write and copy them."""

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from ..kit.loader.files import Sources, data_places, file_name, is_notebook
from ..kit.loader.outline import PACKAGE


def contents(sources: Sources, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Lay the work out as in a student's folder: the modules in their package, and the data beside both."""
    modules = {
        file_name(module, label): text.encode(errors="replace")
        for module, pieces in sources.items()
        for label, text in pieces
        if not is_notebook(module)
    }
    return {place: files[name] for place, name in data_places(files).items()} | modules


def extent(copy: Mapping[str, bytes]) -> tuple[int, int]:
    """Return at least the number of files and folders in a copy, and their size."""
    folders = len({folder for name in copy for folder in PurePosixPath(name).parents}) + 1
    return len(copy) + folders, sum(map(len, copy.values())) + folders * 2**16


def write(scratch: Path, sources: Sources, files: Mapping[str, bytes]) -> Path:
    """Write the copy, from inside the sandbox, and return the folder of the modules."""
    (scratch / PACKAGE).mkdir()
    for name, content in contents(sources, files).items():
        # A name that this file system refuses costs only its own file.
        with contextlib.suppress(OSError, ValueError):
            path = scratch / name
            if path.resolve().is_relative_to(scratch.resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    return scratch / PACKAGE


def ignore_modes_and_times(scratch: str) -> None:
    """Let `shutil.copy` and its kin finish, by making their last step do nothing inside the folder.

    The kernel goes on refusing these calls, since it cannot tell one path from another.
    """
    home = os.path.realpath(scratch) + os.sep

    def harmless(real: Callable[..., Any], result: object) -> Callable[..., Any]:
        def call(path: Any, *args: Any, **kwargs: Any) -> Any:
            if isinstance(path, int) or not os.path.realpath(os.fsdecode(path)).startswith(home):
                return real(path, *args, **kwargs)
            os.lstat(path)
            return result

        return call

    for name, result in [("chmod", None), ("utime", None), ("listxattr", ())]:
        if hasattr(os, name):
            setattr(os, name, harmless(getattr(os, name), result))
