"""What reading, loading and running a submission bring to light beside the verdicts, and the words for it."""

import errno
import os
import re
import traceback
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from types import ModuleType

from .text import shorten

_SHOWN = 3
_CONFINED = "While it is graded, code can use its own folder only: no other files, processes or network."

# What a student's own machine may have given their code, and this one did not.
LACKS = {
    "file": "a file that grading does not have",
    "module": "a module that grading does not have",
    "permission": "something that grading refuses: a file outside its own folder, a process or the network",
    "memory": "more memory than grading allows",
    "gpu": "a GPU, which grading does not have",
    "limit": "more than a limit of grading allows",
    "time": "more time than grading allows, though the code was still giving answers",
    "old": "Python 2 or an older library",
    "maybe_old": "a mend, unless it was written for Python 2 or an older library",
}
WORDS = {
    # Of a submission's files.
    "problem": "The submission could not be read. {detail}",
    "refused": "{place} was not read: {detail}.",
    "refused_many": "{place} were not read: {detail}.",
    "unread": "{place} was not read: {detail}. It may hold {names}.",
    "stray_bytes": "{place} is not UTF-8 text. The file was graded with \ufffd for each stray byte, "
    "so a string in it may read wrongly.",
    "other_copy": "{place} was not graded, and has another answer for {names}.",
    "not_code": "{place} holds an answer for {names}, but was not graded: {detail}.",
    "text_beside": "{names} is not answered in code, but the text in {place} may be its answer.",
    "text_taken": "{names} is empty, so the text in {place}, which is not a code cell, was taken for it.",
    "attached": "No answer was found for {names}. It may be in {place}, which only a person can read.",
    "other_part": "This looks like work for the part {detail}, which is graded with --part {detail}.",
    "main_part": "This looks like work for the lesson's main part, which is graded without --part.",
    "other_lesson": "This does not look like work for this lesson. Was the wrong file handed in? "
    "It holds {place}.",
    # Of loading them.
    "unloadable": "The code could not be loaded at all, so no task was run.",
    "skipped": "Skipped {place}: {detail}",
    "syntax": "Syntax error in {place}: {detail}",
    "setting": "{place} sets {detail}. That was undone: tasks run with torch's defaults.",
    "deleted": "{names} is defined, but {place} deletes it, so it was not graded.",
    "undeleted": "{names} is defined, but {place} deletes it, and it was graded all the same.",
    "replaced": "{names} is defined, but {place} binds the name again, and that was graded.",
    "nested": "{names} at {place} is inside another block, so it was not graded. Move it to the left margin.",
    "renamed": "{names} is not answered, but {detail} at {place} may be meant for it. Give it its name back.",
    "garbled": "{names} in {place} is not a valid string; a stray quote may be the cause. "
    "Its words were taken from the source, and some may be missing.",
    # Of running the tasks.
    "not_run": "Earlier code used up the submission's time, so {names} could not be run.",
    "entangled": "{names} cannot be judged apart from {detail}, which does not pass and hands it something "
    "of its own making. It may be right, so a person has to look.",
    "misfit": "{names} fails on what {detail} hands it, and works with what the reference's does. "
    "The fault may lie in either.",
    "left_out": "The code for {names} failed because it needs {place}, which was handed in but left out: "
    "{detail}.",
    **{
        kind: f"The code for {{names}} failed because it needs {lack}{{aside}}."
        for kind, lack in LACKS.items()
    },
}
# Errors of general classes, which only their words tell apart. The group is what was missed.
_TELLING = {
    "gpu": r"support for (\w+) devices|from the '(MPS|CUDA|XPU)' backend|not compiled with (\w+) enabled"
    r"|(MPS) backend|no (NVIDIA) driver|No (CUDA) GPUs",
    "old": r"name '(xrange|unicode|unichr|raw_input|reduce|long|basestring|cmp)' is not defined"
    r"|no attribute '(iter(?:items|keys|values)|has_key|maxint|itemset|ptp|izip|imap)'"
    r"|'numpy[\w.]*' has no attribute '(int|float|complex|object|str"
    r"|product|cumproduct|pad|trapz|in1d|asscalar)'"
    r"|cannot import name '(izip|imap|imread|imresize|Iterable|Mapping)'"
    r"|(\w+)` was removed in|is now removed|argument '(newshape)'"
    r"|Missing parentheses in call to '(\w+)'|exception types must be parenthesized",
    # Students of today make these too. The first three lines follow from `/`, which once gave an integer.
    "maybe_old": r"float(?:64)?' object cannot be interpreted as an integer"
    r"|indices must be integers.*(?:float|__index__)|only integers, slices|single integer, got '\d+\.0'"
    r"|used as indices must be of integer|of integral type|sequence by non-int of type 'float'"
    r"|only 0-dimensional arrays can be converted|inconsistent use of tabs"
    r"|'(?:zip|map|filter|range|dict_\w+)'(?: and '| object is not subs| has no len| object does not supp)",
}


@dataclass
class Finding:
    """Logic reads its fields, and only `str` makes words of them."""

    kind: str
    # A file or a cell, and `line` is counted in it.
    where: str = ""
    # The tasks or explanations that it bears on.
    names: list[str] = field(default_factory=list)
    detail: str = ""
    line: int = 0

    def __post_init__(self) -> None:
        # It may have come from the sandbox.
        if self.kind not in WORDS:
            raise ValueError("no such kind of finding")

    @property
    def place(self) -> str:
        return f"{self.where}, line {self.line}" if self.line else self.where

    def __str__(self) -> str:
        aside = f" ({self.detail})" if self.detail else ""
        return WORDS[self.kind].format(
            place=self.place, names=listed(self.names), detail=self.detail, aside=aside
        )


def listed(names: Sequence[str], most: int = 4) -> str:
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def folded(notes: Sequence[Finding], unfinished: Collection[str], count: int = 0) -> list[str]:
    """List the notes that bear on an `unfinished` task, and fold the others into one line.

    `count` is the number of notes in all, if only some are given.
    """
    kept = [note for note in notes if note.kind == "setting" or set(note.names) & set(unfinished)]
    harmless = [note for note in notes if note not in kept]
    number = max(count, len(notes)) - len(kept)
    if number < 2:
        return list(map(str, notes))
    examples = "; ".join(shorten(f"{note.place}: {note.detail}", 120) for note in harmless[:_SHOWN])
    summary = f"Skipped {number} top-level statements that no failed task uses"
    return [*map(str, kept), f"{summary}: {examples}{'; ...' * (number > _SHOWN)}" if examples else summary]


def message_of(error: BaseException) -> str:
    """Return what an exception says, without the parts that differ from run to run."""
    try:
        text = str(error)[:2000]
    except Exception:
        text = ""
    if _is_out_of_memory(error):
        return "It asked for more memory than the limit allows."
    if isinstance(error, PermissionError):
        text += f" ({_CONFINED})"
    return _without_scratch(re.sub(r"0x[0-9a-fA-F]{6,}", "0x...", text))


def _without_scratch(text: str) -> str:
    return text.replace(os.environ.get("GRADER_SCRATCH", "\0"), ".")


def _is_out_of_memory(error: BaseException) -> bool:
    # torch has no class of its own for this on the CPU.
    is_torchs = type(error) is RuntimeError and "can't allocate memory" in str(error)[:2000]
    return isinstance(error, MemoryError) or is_torchs


def hindrance_of(error: BaseException, lacking: dict[str, Finding], causes: int = 4) -> Finding | None:
    """Tell which of LACKS an error or its cause shows. `lacking` has the names that one left undefined."""
    if isinstance(error, ModuleNotFoundError):
        return Finding("module", detail=shorten(error.name or "", 200))
    if isinstance(error, FileNotFoundError | PermissionError):
        name = shorten(_without_scratch(str(error.filename or "")), 200)
        return Finding("file" if isinstance(error, FileNotFoundError) else "permission", detail=name)
    if isinstance(error, OSError) and error.errno in (errno.EFBIG, errno.EMFILE):
        return Finding("limit")
    if _is_out_of_memory(error):
        return Finding("memory")
    is_of_a_module = isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)
    if (is_of_a_module or type(error) is NameError) and (
        found := lacking.get(getattr(error, "name", None) or "") or lacking.get("*")
    ):
        return found
    # These raise errors of general classes, so only the place tells.
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][-1:]
    match [(frame.f_globals.get("__name__"), frame.f_code.co_name) for frame in frames]:
        case [("torch.cuda" | "torch.mps" | "torch.xpu", _)]:
            return Finding("gpu")
        case [("torch.serialization", "__init__")] if type(error) is RuntimeError:
            return Finding("permission")
        case [("socket", _)]:
            return Finding("permission")
    if error.args and isinstance(error.args[0], str) and (found := hindrance_in(error.args[0])):
        return found
    cause = error.__cause__ or error.__context__
    return hindrance_of(cause, lacking, causes - 1) if causes and cause is not None else None


def hindrance_in(message: str) -> Finding | None:
    for kind, pattern in _TELLING.items():
        if found := re.search(pattern, message[:500]):
            return Finding(kind, detail=found[found.lastindex] if found.lastindex else "")
    return None
