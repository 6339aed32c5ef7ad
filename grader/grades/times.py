"""times.json: times of submission that the download lacks, and that the gradebook gave."""

from datetime import datetime
from pathlib import Path

import msgspec

from ..errors import InputError
from ..files import write_atomically

FILE = "times.json"
# By the student and the digest of their work, so that a time never passes to a later submission.
Times = dict[tuple[str, str], datetime]


def read_times(out: Path) -> Times:
    path = out / FILE
    try:
        rows = msgspec.json.decode(
            path.read_bytes() if path.exists() else b"[]", type=list[tuple[str, str, datetime]]
        )
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it, and give the worksheet again.") from None
    return {(student, digest): time for student, digest, time in rows}


def add_times(out: Path, times: Times) -> None:
    rows = [(*key, time) for key, time in sorted((read_times(out) | times).items())]
    write_atomically(out / FILE, msgspec.json.encode(rows))
