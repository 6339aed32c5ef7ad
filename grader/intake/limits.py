"""What one submission may cost to read. docs/reference.md lists these."""

from ..errors import InputError
from ..kit.loader.files import MB as MB
from ..kit.loader.files import SOURCE_BYTES as SOURCE_BYTES

NOTEBOOK_BYTES = 32 * MB
# JSON lists and objects cost some twenty times their size in memory.
NOTEBOOK_BRACKETS = 1_000_000
CELLS = 5000
# All the code of one submission, and all the bytes that it is taken from.
CODE_BYTES = 4 * MB
READ_BYTES = 128 * MB
CODE_FILES = 500
# Files other than code that are looked at, those nearest the top first.
OTHER_FILES = 1000
ATTACHMENTS = 20

# Zips inside zips are the only ones held in memory.
INNER_ZIP_BYTES = 512 * MB
INNER_ZIP_EXPANSION = 100
ZIPS = 50
ZIP_DEPTH = 4
MEMBERS = 200_000
CLASS_MEMBERS = 5_000_000
FOLDER_DEPTH = 40

METADATA_BYTES = 256 * MB
NOTES = 30
DOUBTS = 200


class Unreadable(InputError):
    """Why a file or folder was not read, worded to follow its name and a colon."""


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"it is larger than the limit of {limit / MB:.3g} MB")
