"""Which of a student's files come along to grading, and how they are named and read.

Intake and the students' own tools both go by these rules.
"""

import io
import linecache
import os
import re
import tokenize
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from .outline import NOTEBOOK, PACKAGE

# For each module, its pieces: (label for messages, source).
Sources = dict[str, list[tuple[str, str]]]

MB = 1 << 20
SOURCE_BYTES = 1 * MB
# All of a submission's data files together.
DATA_BYTES = 8 * MB
DATA_FILES = 200
# All its files for a person to open, such as a scanned proof.
ATTACHMENT_BYTES = 32 * MB
TOO_MUCH_DATA = f"data files may hold {DATA_BYTES // MB} MB in all, in {DATA_FILES} files at most"
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".tex", ".html", ".htm")
PHOTOS = (".jpg", ".jpeg", ".heic")
# These are as often a plot that answers nothing.
PICTURES = (".png", ".gif", ".webp", ".tif", ".tiff", ".bmp")

ZIP = "hand-in.zip"
# Says which lesson and part the work was written for.
RECORD = "hand-in.json"
# What a handout holds beside the work. A student's copy of it is not graded.
KIT_FOLDER = "tests"
KIT_FILES = {"conftest.py", "run_file.py", "pytest.ini", "README.md", ZIP, RECORD}
RUN_BUTTON = f"{PACKAGE}/{PACKAGE}.py"
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r"}
_NOT_OWN = {KIT_FOLDER, "site-packages", "node_modules"}


def is_litter(name: str) -> bool:
    return name.lower() in _LITTER or (name.startswith(".") and not name.startswith("../"))


def is_notebook(module: str) -> bool:
    """Further notebooks are numbered, as in `__notebook__2`."""
    return module.rstrip("0123456789") == NOTEBOOK


def file_name(module: str, label: str) -> str:
    """Return the name that tracebacks know a piece of source by."""
    return f"<{label}>" if is_notebook(module) else f"{PACKAGE}/{module.replace('.', '/')}.py"


def remember(file: str, text: str) -> None:
    """Let tracebacks and `inspect` find a source that is not on disk under this name."""
    linecache.cache[file] = (len(text), None, [f"{line}\n" for line in text.split("\n")], file)


def decode(data: bytes) -> str:
    """Read source as Python does, except that a stray byte costs one character and not the file."""
    declaration = io.BytesIO(data.decode(errors="replace").encode())
    encoding, _ = tokenize.detect_encoding(declaration.readline)
    # These two take quadratic time, and nobody writes a program in them.
    if "punycode" in encoding.lower() or "idna" in encoding.lower():
        raise SyntaxError(f"unknown encoding: {encoding}")
    return io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read()


def data_places(files: Iterable[str]) -> dict[str, str]:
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


def data_among(sizes: Mapping[str, int], code: str) -> dict[str, bool]:
    """Pick out the files that code may open, and tell for each whether it is within the limits.

    The limits cut off those that the code is least likely to open.
    """
    fits, room, count = {}, DATA_BYTES, 0
    unnamed = {path: PurePosixPath(path).name not in code for path in sizes}
    for path in sorted(sizes, key=lambda path: (unnamed[path], path.count("/"), path)):
        if not (unnamed[path] and path.lower().endswith((".zip", *DOCUMENTS, *PHOTOS, *PICTURES))):
            fits[path] = sizes[path] <= room and count < DATA_FILES
            room, count = room - sizes[path] * fits[path], count + fits[path]
    return fits


def own_files(root: Path, top: str = "") -> Iterator[str]:
    """Yield the paths of a student's files: no litter, no Python environment, and nothing of the kit's."""
    for place, folders, files in os.walk(root / top):
        here = Path(place)
        is_environment = here != root and ("pyvenv.cfg" in files or "conda-meta" in folders)
        names = [] if is_environment else sorted(name for name in folders + files if not is_litter(name))
        # A link to a folder is not followed, and so counts as a file.
        leaves = [name for name in names if name in files or (here / name).is_symlink()]
        folders[:] = [name for name in names if name in folders and name not in _NOT_OWN]
        paths = ((here / name).relative_to(root).as_posix() for name in leaves if name not in KIT_FILES)
        yield from (path for path in paths if path != RUN_BUTTON)


def named_in(code: str, root: Path) -> list[str]:
    """Return the files that code imports or names in a string, and those that its helpers name in turn."""
    texts, found = [code], list[str]()
    for text in texts:
        names = re.findall(r"""["'](?:\./)?(\w[\w./ -]{0,200}\.\w+)["']""", text)
        imports = " ".join(re.findall(r"(?m)^\s*(?:from|import) +([\w., ]+)", text))
        for word in sorted(set(re.findall(r"\w+", imports)) - {PACKAGE}):
            names += [f"{word}.py", *(name for name in own_files(root, word) if name.endswith(".py"))]
        for name in names:
            if name not in found and ".." not in name and (root / name).is_file():
                found.append(name)
                texts += [_source_of(root / name)] if name.endswith(".py") else []
    return found


def sources_among(root: Path, paths: Iterable[str]) -> Sources:
    """Read the modules among some files. One in the package wins over its namesake in the folder above."""
    paths = sorted(paths, key=lambda path: path.startswith(f"{PACKAGE}/"))
    return {
        path.removeprefix(f"{PACKAGE}/")[:-3].replace("/", "."): [(Path(path).name, _source_of(root / path))]
        for path in paths
        if path.endswith(".py") and not _objection(root, path)
    }


def read_sources(package: Path) -> Sources:
    """Read the modules in `package`, and the helpers in the folder above it."""
    root = package.parent
    helpers = [path.name for path in sorted(root.glob("*.py")) if path.name not in KIT_FILES]
    return sources_among(root, [*helpers, *own_files(root, package.name)])


def left_out(root: Path, paths: Sequence[str], code: str) -> dict[str, str]:
    """Return those of a student's files that grading would not take, each with the reason."""
    reasons = {path: why for path in paths if (why := _objection(root, path))}
    for path in paths:
        folder = path.rpartition("/")[0].removeprefix(f"{PACKAGE}/").partition("/")[0]
        # It may be an old copy of the work, which grading could take for the real one.
        if path.endswith(".py") and folder not in ("", PACKAGE) and folder not in code:
            reasons[path] = "your code imports nothing from that folder"
    others = (path for path in paths if path not in reasons and not path.endswith(".py"))
    sizes = {path: (root / path).stat().st_size for path in others}
    fits, room = data_among(sizes, code), ATTACHMENT_BYTES
    for path, size in sizes.items():
        if path in fits:
            reasons |= {} if fits[path] else {path: TOO_MUCH_DATA}
        elif path.lower().endswith(".zip"):
            reasons[path] = "it is a zip that your code does not open"
        elif size > room:
            reasons[path] = f"documents and pictures may hold {ATTACHMENT_BYTES // MB} MB in all"
        else:
            room -= size
    return reasons


def _objection(root: Path, path: str) -> str:
    if (root / path).is_symlink():
        return "it is a link, and links are not followed"
    if path.endswith(".ipynb"):
        return "it is a notebook, and not the work that you are handing in"
    if path.endswith(".py") and not all(map(str.isidentifier, path[:-3].split("/"))):
        return "Python cannot import it under this name"
    is_large = path.endswith(".py") and (root / path).stat().st_size > SOURCE_BYTES
    return f"it is larger than the limit of {SOURCE_BYTES // MB} MB" * is_large


def _source_of(path: Path) -> str:
    try:
        if "\0" not in (text := decode(path.read_bytes())):
            return text
    except (SyntaxError, ValueError, LookupError):
        pass
    return "raise ValueError('this file is not UTF-8 text. Save it as UTF-8')"
