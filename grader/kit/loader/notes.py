"""What loading has to report, as typed values."""

import errno
import traceback
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Literal

from .text import shorten

_SHOWN = 3


@dataclass
class Hindrance:
    """Something that a student's own machine may have given their code, and this one did not."""

    kind: Literal["file", "module", "permission", "memory", "gpu", "limit", "time"]
    # The name of the file or module, where it is known.
    subject: str = ""


@dataclass
class Note:
    """A statement that was skipped, a syntax error, or a setting of torch that was put back."""

    kind: Literal["skipped", "syntax", "setting"]
    # The place and the cause, in words.
    text: str
    # The tasks whose code uses what the statement would have made.
    tasks: list[str] = field(default_factory=list)
    hindrance: Hindrance | None = None

    def __str__(self) -> str:
        return {"skipped": "Skipped ", "syntax": "Syntax error in ", "setting": ""}[self.kind] + self.text


@dataclass
class Stray:
    """An answer that is written down, but is not what the task's name stands for after loading."""

    kind: Literal["deleted", "replaced", "nested", "renamed"]
    place: str
    # What it is called, if renamed.
    name: str = ""


def folded(notes: Sequence[Note], unfinished: Collection[str], count: int = 0) -> list[str]:
    """List the notes that bear on an `unfinished` task, and fold the others into one line.

    `count` is the number of notes in all, if only some are given.
    """
    listed = [note for note in notes if note.kind == "setting" or set(note.tasks) & set(unfinished)]
    harmless = [note for note in notes if note not in listed]
    number = max(count, len(notes)) - len(listed)
    if number < 2:
        return list(map(str, notes))
    examples = "; ".join(shorten(note.text, 120) for note in harmless[:_SHOWN])
    summary = f"Skipped {number} top-level statements that no failed task uses"
    return [*map(str, listed), f"{summary}: {examples}{'; ...' * (number > _SHOWN)}" if examples else summary]


def is_out_of_memory(error: BaseException) -> bool:
    # torch has no class of its own for this on the CPU.
    is_torchs = type(error) is RuntimeError and "can't allocate memory" in str(error)[:2000]
    return isinstance(error, MemoryError) or is_torchs


def hindrance_of(error: BaseException, lacking: dict[str, Hindrance]) -> Hindrance | None:
    """Tell what an error shows to be missing. `lacking` has the names that a hindrance left undefined."""
    for cause in _causes(error):
        if isinstance(cause, ModuleNotFoundError):
            return Hindrance("module", shorten(cause.name or "", 200))
        if isinstance(cause, FileNotFoundError | PermissionError):
            name = shorten(str(cause.filename or ""), 200)
            return Hindrance("file" if isinstance(cause, FileNotFoundError) else "permission", name)
        if isinstance(cause, OSError) and cause.errno in (errno.EFBIG, errno.EMFILE):
            return Hindrance("limit")
        if is_out_of_memory(cause):
            return Hindrance("memory")
        is_of_a_module = isinstance(cause, AttributeError) and isinstance(cause.obj, ModuleType)
        if (is_of_a_module or type(cause) is NameError) and (
            found := lacking.get(getattr(cause, "name", None) or "") or lacking.get("*")
        ):
            return found
        # These raise errors of general classes, so only the place tells.
        frames = [frame for frame, _ in traceback.walk_tb(cause.__traceback__)][-1:]
        match [(frame.f_globals.get("__name__"), frame.f_code.co_name) for frame in frames]:
            case [("torch.cuda", _)]:
                return Hindrance("gpu")
            case [("torch.serialization", "__init__")] if type(cause) is RuntimeError:
                return Hindrance("permission")
            case [("socket", _)]:
                return Hindrance("permission")
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(5):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__
