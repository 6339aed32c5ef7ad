"""Students' files as a marking page offers them. Their content decides how, never their names."""

import base64
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from ..files import write_atomically
from ..kit.loader.text import printable, shorten

# Past this, a page would be slow to open and too big to mail, so further files go in a folder beside it.
EMBEDDED_BYTES = 15 * 2**20
_LONGEST_TEXT = 100_000
_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": ("image/png", ".png"),
    b"\xff\xd8\xff": ("image/jpeg", ".jpg"),
    b"GIF8": ("image/gif", ".gif"),
    b"%PDF-": ("application/pdf", ".pdf"),
}
# No browser runs these, and they hold no macros. Any other file is saved as .bin.
_INERT = {".heic", ".heif", ".tif", ".tiff", ".bmp", ".docx", ".odt"}


class Attachments:
    def __init__(self, folder: Path, alias: Callable[[str], str]) -> None:
        self.folder, self._alias = folder, alias
        self.files: dict[str, dict[str, str]] = {}
        self._room = EMBEDDED_BYTES

    def add(self, path: Path, label: str, hide: Callable[[str], str]) -> str:
        """`label` is the name to show, without its ending."""
        # Not a running number, or an older page would link to another student's file.
        id = self._alias("/".join(path.parts[-3:]))
        if id not in self.files:
            self.files[id] = self._describe(id, path, label, hide)
        return id

    def _describe(self, id: str, path: Path, label: str, hide: Callable[[str], str]) -> dict[str, str]:
        content = path.read_bytes()
        kind, ending = _kind(content, path)
        if kind == "text/plain":
            text = shorten(content.decode("utf-8-sig", "replace").replace("\r\n", "\n"), _LONGEST_TEXT)
            return {"name": label + hide(path.suffix), "type": kind, "text": printable(hide(text))}
        file = {"name": label + ending, "type": kind}
        if len(content) <= self._room:
            self._room -= len(content)
            return file | {"data": base64.b64encode(content).decode()}
        write_atomically(self.folder / (id + ending), content)
        return file | {"href": quote(f"{self.folder.name}/{id}{ending}")}


def _kind(content: bytes, path: Path) -> tuple[str, str]:
    for start, kind in _SIGNATURES.items():
        if content.startswith(start):
            return kind
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        return "image/webp", ".webp"
    if b"\0" not in content[:4096]:
        return "text/plain", ".txt"
    return "application/octet-stream", path.suffix.lower() if path.suffix.lower() in _INERT else ".bin"
