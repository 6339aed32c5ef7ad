"""What comes along with the code: data files for it to open, and attachments for a person."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..kit.loader import files
from ..kit.loader.findings import Finding
from . import limits, names, source
from .code import Code
from .limits import Unreadable
from .submission import Submission
from .walk import Found, Walk
from .wanted import Wanted

_LEFT_OUT = 100
_TEXTS = (".txt", ".md")
_FOR_A_PERSON = files.DOCUMENTS + files.PHOTOS + files.PICTURES + _TEXTS
_NO_ANSWER = re.compile(
    r"readme|licen[cs]e|requirements|(?<![a-z])(?:fig|plot|loss|curve|log(?![a-z]))", re.I
)


def bring_along(submission: Submission, walk: Walk, chosen: list[Code], wanted: Wanted) -> None:
    """Fill in a submission's `files`, `attachments` and `left_out`."""
    code = "\n".join(item.text for item in chosen)
    homes = list(dict.fromkeys(item.home for item in chosen if item.module or item.tasks)) or [()]
    by_path: dict[str, Found] = {}
    for found in walk.others:
        if found.name not in files.KIT_FILES and (path := _path_from(homes, found)) not in wanted.given_files:
            # The newest attempt comes first.
            by_path.setdefault(path, found)
    ours = {path for path in by_path if files.KIT_FOLDER in path.split("/")[:-1]}
    theirs = {path: by_path[path] for path in list(by_path)[: limits.OTHER_FILES] if path not in ours}
    _take_data(submission, theirs, code)
    for item in chosen:
        made = {path: text.encode() for path, text in item.writes.items() if not path.endswith(".py")}
        submission.files |= made
    # A notebook that was printed holds nothing that the notebook does not.
    printed = {PurePosixPath(item.name).stem for item in chosen if names.is_notebook(item.name)}
    unprinted = (path for path in theirs if PurePosixPath(path).stem not in printed)
    _attach(submission, [theirs[path] for path in unprinted if _may_be_an_answer(path, code, wanted)])
    submission.doubts += _misnamed_code([*submission.files.items(), *submission.attachments.items()], wanted)
    for fault in walk.faults:
        submission.left_out.setdefault(fault.where, fault.detail)
    behind = [*(by_path[path] for path in sorted(ours)[: limits.OTHER_FILES]), *walk.code]
    _list_missed(submission, behind, code, graded={item.name for item in chosen})
    submission.left_out = dict(list(submission.left_out.items())[:_LEFT_OUT])


def _path_from(homes: list[tuple[str, ...]], found: Found) -> str:
    """Name a file from the nearest folder of work. One that lies somewhere else is put beside the work."""
    for prefix, folders in [("", homes), ("../", [home[:-1] for home in homes if home])]:
        for folder in folders:
            if found.path[: len(folder)] == folder:
                return prefix + "/".join(found.path[len(folder) :])
    return f"../{found.name}"


def _read(submission: Submission, found: Found, limit: int) -> bytes | None:
    try:
        return found.file.read(limit)
    except Unreadable as error:
        submission.left_out.setdefault(found.shown, str(error))
        return None


def _take_data(submission: Submission, found: dict[str, Found], code: str) -> None:
    sizes = {path: item.file.size for path, item in found.items()}
    for path, fits in files.data_among(sizes, code).items():
        if not fits:
            submission.left_out.setdefault(found[path].shown, files.TOO_MUCH_DATA)
        elif (content := _read(submission, found[path], sizes[path])) is not None:
            submission.files[path] = content


def _may_be_an_answer(path: str, code: str, wanted: Wanted) -> bool:
    """Tell an attachment from what the code reads or made, such as its plots."""
    file = PurePosixPath(path.removeprefix("../"))
    if not path.lower().endswith(_FOR_A_PERSON) or _NO_ANSWER.search(file.stem):
        return False
    folder, stem, suffix = map(re.escape, (file.parts[0], file.stem, file.suffix))
    all_code = code + "\n".join(wanted.given.values())
    if file.parts[1:] and re.search(rf"""['"](?:\./)?{folder}['"/]""", all_code):
        return False
    if path.lower().endswith(_TEXTS):
        return not re.search(rf"""['"/]{stem}{suffix}['"]""", code)
    return not re.search(rf"savefig\([^\n]{{0,200}}(?:\}}|{stem}){suffix}", code)


def _attach(submission: Submission, answers: list[Found]) -> None:
    room = files.ATTACHMENT_BYTES
    for found in answers[: limits.ATTACHMENTS]:
        if (content := _read(submission, found, room)) is not None:
            room, name = room - len(content), PurePosixPath(found.name)
            taken = [PurePosixPath(n).stem for n in submission.attachments if n.endswith(name.suffix)]
            stem = names.unique_students([*taken, names.safe_student(name.stem)])[-1]
            submission.attachments[stem + name.suffix] = content


def _misnamed_code(contents: list[tuple[str, bytes]], wanted: Wanted) -> Iterator[Finding]:
    for path, content in contents:
        if not PurePosixPath(path).suffix or path.lower().endswith((*_TEXTS, ".pyw", ".ipy")):
            name = names.printable(path.removeprefix("../"))
            if tasks := wanted.answered_in(content[: limits.SOURCE_BYTES].decode(errors="replace")):
                yield Finding("not_code", name, tasks, "its name does not end in .py")


def _list_missed(submission: Submission, behind: list[Found], code: str, graded: set[str]) -> None:
    """Record what the code names but will not find, so that a task that misses it can say why."""
    imported, in_tests = source.import_words(code), f"the folder {files.KIT_FOLDER} is not graded"
    for found in behind:
        word = found.name.removesuffix(".py")
        if found.name not in graded and (word in code if word == found.name else word in imported):
            cause = in_tests if files.KIT_FOLDER in found.path[:-1] else "it was not taken for a helper"
            submission.left_out.setdefault(found.shown, cause)
