"""Which of a student's files come along to grading, and how they are named and read.

Intake and the students' own tools both go by these rules.
"""

import io
import tokenize
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from .outline import NOTEBOOK, PACKAGE

# For each module, its pieces: (label for messages, source).
Sources = Mapping[str, Sequence[Sequence[str]]]

MB = 1 << 20
SOURCE_BYTES = 1 * MB
# All of a submission's data files together.
DATA_BYTES = 8 * MB
DATA_FILES = 200
# What a handout holds beside the work. A student's copy of it is not graded.
KIT_FOLDER = "tests"
KIT_FILES = {"conftest.py", "run_file.py", "pytest.ini", "README.md", "hand-in.zip"}
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r"}


def is_litter(name: str) -> bool:
    return name.lower() in _LITTER or (name.startswith(".") and not name.startswith("../"))


def is_notebook(module: str) -> bool:
    """Further notebooks are numbered, as in `__notebook__2`."""
    return module.rstrip("0123456789") == NOTEBOOK


def file_name(module: str, label: str) -> str:
    """Return the name that tracebacks know a piece of source by."""
    return f"<{label}>" if is_notebook(module) else f"{PACKAGE}/{module.replace('.', '/')}.py"


def decode(data: bytes) -> str:
    """Read source as Python does, except that a stray byte costs one character and not the file."""
    declaration = io.BytesIO(data.decode(errors="replace").encode())
    encoding, _ = tokenize.detect_encoding(declaration.readline)
    # These two take quadratic time, and nobody writes a program in them.
    if "punycode" in encoding.lower() or "idna" in encoding.lower():
        raise SyntaxError(f"unknown encoding: {encoding}")
    return io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read()


def data_order(paths: Iterable[str], code: str) -> list[str]:
    """Sort data files so that the limits cut off those that the code is least likely to open."""
    return sorted(paths, key=lambda path: (PurePosixPath(path).name not in code, path.count("/"), path))


def places_of(files: Iterable[str]) -> dict[str, str]:
    """Map each path in the private copy to the data file that goes there.

    A file's name counts from the folder of the modules, and "../" leads to the working folder above it.
    Uploading loses the difference, so a file is put in both unless another has the same name.
    """
    places: dict[str, str] = {}
    for name in files:
        inner = name.removeprefix("../")
        if not PurePosixPath(inner).is_absolute() and ".." not in PurePosixPath(inner).parts:
            own, other = (inner, f"{PACKAGE}/{inner}")[:: -1 if inner == name else 1]
            places[own] = name
            places.setdefault(other, name)
    return places


@dataclass
class Folder:
    """A student's folder, as grading will take it."""

    sources: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    # Data files, by their path from the folder of the modules.
    files: dict[str, Path] = field(default_factory=dict)
    # Each file that stays behind, with the reason.
    left_out: list[tuple[Path, str]] = field(default_factory=list)


def read_sources(package: Path) -> Sources:
    return read_folder(package, with_data=False).sources


def read_folder(package: Path, with_data: bool = True) -> Folder:
    """Read the modules in `package`, and the helper modules and data files in the folder above it."""
    folder, data = Folder(), dict[str, Path]()
    paths = {path.relative_to(package).as_posix(): path for path in _files_in(package)}
    if package.name == PACKAGE:
        above = package.parent
        outer = _files_in(above, skip={PACKAGE}) if with_data else sorted(above.glob("*.py"))
        paths |= {f"../{path.relative_to(above).as_posix()}": path for path in outer}
    for name, path in paths.items():
        parts = name.removeprefix("../").removesuffix(".py").split("/")
        if path.name in KIT_FILES or path.suffix == ".ipynb":
            continue
        if path.is_symlink():
            folder.left_out.append((path, "it is a link, and links are not followed"))
        elif path.suffix != ".py":
            data[name] = path
        elif path.stat().st_size > SOURCE_BYTES:
            folder.left_out.append((path, f"it is larger than the limit of {SOURCE_BYTES // MB} MB"))
        elif all(map(str.isidentifier, parts)):
            folder.sources.setdefault(".".join(parts), [(path.name, _source_of(path))])
    room = DATA_BYTES
    for name in data_order(data, "".join(pieces[0][1] for pieces in folder.sources.values())):
        if (size := data[name].stat().st_size) > room or len(folder.files) == DATA_FILES:
            folder.left_out.append((data[name], too_much_data()))
        else:
            folder.files[name], room = data[name], room - size
    return folder


def too_much_data() -> str:
    return f"data files may hold {DATA_BYTES // MB} MB in all, in {DATA_FILES} files at most"


def _files_in(folder: Path, skip: Iterable[str] = ()) -> list[Path]:
    skipped = {*skip, KIT_FOLDER, "site-packages", "node_modules"}
    found: list[Path] = []
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        is_environment = path.is_dir() and any(
            (path / mark).exists() for mark in ("pyvenv.cfg", "conda-meta")
        )
        if not (is_litter(path.name) or path.name in skipped or is_environment):
            found += _files_in(path) if path.is_dir() and not path.is_symlink() else [path]
    return found


def _source_of(path: Path) -> str:
    try:
        if "\0" not in (text := decode(path.read_bytes())):
            return text
    except (SyntaxError, ValueError, LookupError):
        pass
    return "raise ValueError('this file is not UTF-8 text. Save it as UTF-8')"
