"""The files that a student's code may read: Python's libraries, and nothing that holds an answer."""

import importlib.util
import site
import sys
from collections.abc import Iterator
from pathlib import Path

_SYSTEM = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
    "/dev/urandom",
    "/dev/random",
)


def library_roots() -> list[Path]:
    """Not all of sys.path: an editable install puts the lesson there."""
    prefixes = [Path(prefix) for prefix in {sys.prefix, sys.base_prefix, site.getuserbase()}]
    roots = [Path(entry) for entry in sys.path if any(prefix in Path(entry).parents for prefix in prefixes)]
    for name in ("torch", "numpy"):
        spec = importlib.util.find_spec(name)
        roots += [Path(spec.origin).parents[1]] if spec and spec.origin else []
    roots += [Path(sys.base_prefix) / "lib", *map(Path, _SYSTEM)]
    return sorted({root.resolve() for root in roots if root.exists()})


def readable_paths(roots: list[Path], secrets: list[Path]) -> list[Path]:
    """Cover the roots but not the secrets. Landlock can only allow, so a root that holds one is split."""
    # Another installed copy of the kit holds the same answers as this one.
    patterns = ("grader", "python*/*-packages/grader")
    copies = [copy for root in roots if root.is_dir() for pattern in patterns for copy in root.glob(pattern)]
    hidden = {path.resolve() for path in [*secrets, *copies]}
    above = {parent for path in hidden for parent in path.parents}

    def cover(path: Path) -> Iterator[Path]:
        if path in above and path not in hidden:
            for entry in path.iterdir():
                # A link is readable if and only if its target is.
                if not entry.is_symlink():
                    yield from cover(entry)
        elif path not in hidden:
            yield path

    return sorted({path for root in roots for path in cover(root)})
