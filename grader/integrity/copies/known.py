"""known/: the fingerprints of the reference, and of solutions that the instructor knows to be about."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ...files import write_atomically
from ...grades.results import read_json
from ...kit.loader.definitions import Code
from .fingerprints import Work, fingerprint

REFERENCE = "reference"


class Known(msgspec.Struct, kw_only=True):
    solutions: dict[str, Work]
    # Beside the reference: what the stubs hold.
    handed_out: Work = {}


def known_path(out: Path, name: str) -> Path:
    return out / "known" / (re.sub(r"[^\w.+-]", "_", name).lstrip(".") + ".json")


def keep_reference(out: Path, tasks: list[str], solutions: Code, stubs: Code) -> None:
    handed_out = fingerprint(stubs, tasks)
    work = fingerprint(solutions, tasks, handed_out)
    _write(known_path(out, REFERENCE), Known(solutions={REFERENCE: work}, handed_out=handed_out))


def keep_known(out: Path, name: str, tasks: list[str], solutions: Iterable[tuple[str, Code]]) -> int:
    """Store one set of solutions, in place of any of this name. Return how many held an answer."""
    handed_out = _read(known_path(out, REFERENCE)).handed_out
    found = {label: work for label, code in solutions if (work := fingerprint(code, tasks, handed_out))}
    if found:
        _write(known_path(out, name), Known(solutions=found))
    return len(found)


def known_files(out: Path) -> list[Path]:
    return sorted((out / "known").glob("[!.]*.json"))


def read_known(out: Path) -> list[Known]:
    return [_read(path) for path in known_files(out)]


def _read(path: Path) -> Known:
    return read_json(path, Known, "Delete it, and give --known again.") or Known(solutions={})


def _write(path: Path, known: Known) -> None:
    write_atomically(path, msgspec.json.encode(known, order="deterministic"))
