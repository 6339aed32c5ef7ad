"""Files that only a person can read, such as a scanned proof."""

import re
from pathlib import PurePosixPath

_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".tex", ".html", ".htm")
_PHOTOS = (".jpg", ".jpeg", ".heic")
# These are as often a plot or a note that answers nothing.
_PICTURES = (".png", ".gif", ".webp", ".tif", ".tiff", ".bmp")
_TEXTS = (".txt", ".md")
_NO_ANSWER = re.compile(
    r"readme|licen[cs]e|requirements|(?<![a-z])(?:fig|plot|loss|curve|log(?![a-z]))", re.I
)


def is_document(name: str) -> bool:
    """Tell whether somebody took the trouble to write or photograph it."""
    return name.lower().endswith(_DOCUMENTS + _PHOTOS)


def is_text(name: str) -> bool:
    return name.lower().endswith(_TEXTS)


def is_for_a_person(name: str) -> bool:
    return name.lower().endswith(_DOCUMENTS + _PHOTOS + _PICTURES + _TEXTS)


def may_be_an_answer(path: str, code: str, given_code: str) -> bool:
    """Tell an attachment from what the code reads or made, such as its plots."""
    file = PurePosixPath(path)
    if not is_for_a_person(path) or _NO_ANSWER.search(file.stem):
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
