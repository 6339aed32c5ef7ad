"""Files that only a person can read, such as a scanned proof."""

import re
from pathlib import PurePosixPath

from ..kit.loader.files import DOCUMENTS, PHOTOS, PICTURES

_TEXTS = (".txt", ".md")
_NO_ANSWER = re.compile(
    r"readme|licen[cs]e|requirements|(?<![a-z])(?:fig|plot|loss|curve|log(?![a-z]))", re.I
)


def is_document(name: str) -> bool:
    """Tell whether somebody took the trouble to write or photograph it."""
    return name.lower().endswith(DOCUMENTS + PHOTOS)


def is_text(name: str) -> bool:
    return name.lower().endswith(_TEXTS)


def may_be_an_answer(path: str, code: str, given_code: str) -> bool:
    """Tell an attachment from what the code reads or made, such as its plots."""
    file = PurePosixPath(path)
    if not path.lower().endswith(DOCUMENTS + PHOTOS + PICTURES + _TEXTS) or _NO_ANSWER.search(file.stem):
        return False
    folder = re.escape(file.parts[0])
    if len(file.parts) > 1 and re.search(rf"""['"](?:\./)?{folder}['"/]""", code + given_code):
        return False
    if is_text(path):
        return not re.search(rf"""['"/]{re.escape(file.name)}['"]""", code)
    return not re.search(
        rf"savefig\([^\n]{{0,200}}(?:\}}|{re.escape(file.stem)}){re.escape(file.suffix)}", code
    )


def is_named_for(file: str, name: str) -> bool:
    """Tell whether a file is named after a task or an explanation."""

    def words(text: str) -> str:
        return " " + " ".join(re.findall(r"[^\W\d_]+", text.casefold())) + " "

    stem = words(PurePosixPath(file).stem)
    return words(name) in stem or (name.isupper() and " explanation" in stem)
