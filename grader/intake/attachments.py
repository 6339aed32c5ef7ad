"""Files that only a person can read, such as a scanned proof."""

from pathlib import PurePosixPath

_DOCUMENTS = {
    ".pdf",
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".pages",
    ".tex",
    ".html",
    ".htm",
    ".jpg",
    ".jpeg",
    ".heic",
}
# These are as often a plot or a note that answers nothing.
_PICTURES_AND_TEXTS = {".png", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".txt", ".md"}


def is_document(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _DOCUMENTS


def is_for_a_person(name: str) -> bool:
    return is_document(name) or PurePosixPath(name).suffix.lower() in _PICTURES_AND_TEXTS
