"""What comes along with the code: data files for it to open, and attachments for a person."""

from pathlib import PurePosixPath

from ..kit.loader import files
from ..kit.loader.findings import Finding
from . import limits, names, source
from .attachments import is_text, may_be_an_answer
from .code import Code
from .limits import Unreadable
from .submission import Submission
from .walk import Found, Walk
from .wanted import Wanted

_LEFT_OUT = 100


def bring_along(submission: Submission, walk: Walk, chosen: list[Code], wanted: Wanted) -> None:
    """Fill in a submission's `files`, `attachments` and `left_out`."""
    code = "\n".join(text for item in chosen for text in item.texts)
    homes = list(dict.fromkeys(item.home for item in chosen if item.module or item.tasks)) or [()]
    by_path: dict[str, Found] = {}
    for found in walk.others:
        path = _path_from(homes, found.path)
        if found.path[-1] not in files.KIT_FILES and path not in wanted.given_files:
            # The newest attempt comes first.
            by_path.setdefault(path, found)
    ours = {path for path in by_path if files.KIT_FOLDER in path.split("/")[:-1]}
    theirs = {path: by_path[path] for path in list(by_path)[: limits.OTHER_FILES] if path not in ours}
    _take_data(submission, theirs, code)
    _take_attachments(submission, theirs, code, chosen, wanted)
    for item in chosen:
        made = {path: text.encode() for path, text in item.writes.items() if not path.endswith(".py")}
        submission.files |= made
    for path, content in [*submission.files.items(), *submission.attachments.items()]:
        is_plain = is_text(path) or not PurePosixPath(path).suffix or path.lower().endswith((".pyw", ".ipy"))
        if is_plain and (
            answered := wanted.answered_in(content[: limits.SOURCE_BYTES].decode(errors="replace"))
        ):
            name = names.printable(path.removeprefix("../"))
            submission.doubts.append(Finding("not_code", name, answered, "its name does not end in .py"))
    _list_left_out(submission, walk, chosen, code, [by_path[path] for path in sorted(ours)])


def _path_from(homes: list[tuple[str, ...]], path: tuple[str, ...]) -> str:
    """Name a file from the nearest folder of work. One that lies somewhere else is put beside the work."""
    for prefix, folders in [("", homes), ("../", [home[:-1] for home in homes if home])]:
        for folder in folders:
            if path[: len(folder)] == folder:
                return prefix + "/".join(path[len(folder) :])
    return f"../{path[-1]}"


def _take_data(submission: Submission, found: dict[str, Found], code: str) -> None:
    sizes = {path: item.file.size for path, item in found.items()}
    for path, fits in files.data_among(sizes, code).items():
        try:
            if not fits:
                raise Unreadable(files.TOO_MUCH_DATA)
            submission.files[path] = found[path].file.read(sizes[path])
        except Unreadable as error:
            _leave_out(submission, found[path].shown, str(error))


def _take_attachments(
    submission: Submission, found: dict[str, Found], code: str, chosen: list[Code], wanted: Wanted
) -> None:
    given_code = "\n".join(wanted.given.values())
    # A notebook that was printed holds nothing that the notebook does not.
    printed = {PurePosixPath(item.name).stem for item in chosen if names.is_notebook(item.name)}
    paths = [
        path
        for path in found
        if PurePosixPath(path).stem not in printed
        and may_be_an_answer(path.removeprefix("../"), code, given_code)
    ]
    room = files.ATTACHMENT_BYTES
    for path in paths[: limits.ATTACHMENTS]:
        name = PurePosixPath(path)
        stem = names.safe_student(name.stem)
        taken = [PurePosixPath(other).stem for other in submission.attachments if other.endswith(name.suffix)]
        try:
            content = found[path].file.read(room)
        except Unreadable as error:
            _leave_out(submission, found[path].shown, str(error))
        else:
            room -= len(content)
            submission.attachments[names.unique_students([*taken, stem])[-1] + name.suffix] = content


def _list_left_out(
    submission: Submission, walk: Walk, chosen: list[Code], code: str, ours: list[Found]
) -> None:
    """Record what the code names but will not find, so that a task that misses it can say why."""
    for fault in walk.faults:
        _leave_out(submission, fault.where, fault.detail)
    graded, imported = {item.name for item in chosen}, source.import_words([code])
    in_tests = f"the folder {files.KIT_FOLDER} is not graded"
    for found in [*ours[: limits.OTHER_FILES], *walk.code]:
        name = found.path[-1]
        word = name.removesuffix(".py")
        if name not in graded and (name in code if word == name else word in imported):
            is_ours = files.KIT_FOLDER in found.path[:-1]
            _leave_out(submission, found.shown, in_tests if is_ours else "it was not taken for a helper")


def _leave_out(submission: Submission, path: str, cause: str) -> None:
    if len(submission.left_out) < _LEFT_OUT:
        submission.left_out.setdefault(path, cause)
