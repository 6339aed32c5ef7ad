"""An attempt's files, kept in a zip, so that it can be graded again or added to when its download is gone."""

import hashlib
import json
import zipfile
from pathlib import Path

from ..files import replacing
from ..kit.loader.files import ATTACHMENT_BYTES, DATA_BYTES
from . import limits
from .limits import Unreadable
from .tree import Archive, File, Item, Refused, is_zip, on_disk
from .walk import Walk

# What was not read, and why. As a hidden file, it is never taken for the student's.
_UNREAD = ".unread.json"


def keep(walk: Walk, folder: Path) -> str:
    """Store all that intake could take from a walk, and return the digest that names it."""
    files, unread = {}, [(fault.where, fault.detail) for fault in walk.faults]
    others = [found for found in walk.others if not is_zip(found.file)][: limits.OTHER_FILES]
    for group, room in (
        ([*walk.code, *walk.saved], limits.READ_BYTES),
        (others, DATA_BYTES + ATTACHMENT_BYTES),
    ):
        for found in group:
            try:
                files["/".join(found.path)] = content = found.file.read(min(room, limits.NOTEBOOK_BYTES))
                room -= len(content)
            except Unreadable as error:
                unread.append(("/".join(found.path), str(error)))
    files[_UNREAD] = json.dumps(unread).encode()
    digests = ascii(sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items()))
    digest = hashlib.sha256(digests.encode()).hexdigest()[:16]
    if not (path := folder / f"{digest}.zip").exists():
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return digest


def restore(folder: Path, digest: str) -> list[Item]:
    try:
        if not isinstance(file := on_disk(folder / f"{digest}.zip"), File):
            raise Unreadable("it is missing")
        items = Archive(file, limits.MEMBERS, limits.INNER_ZIP_BYTES).children()
        listing = next(item for item in items if item.name == _UNREAD and isinstance(item, File))
        unread = [Refused(name, cause) for name, cause in json.loads(listing.read(limits.METADATA_BYTES))]
    except Unreadable as error:
        return [Refused("The kept copy of this attempt", str(error))]
    return [*(item for item in items if item is not listing), *unread]
