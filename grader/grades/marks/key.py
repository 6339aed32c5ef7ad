"""marks/key.json: what ties the marking pages to this folder. It never goes to a marker."""

import hashlib
import hmac
import secrets
from pathlib import Path

import msgspec

from ...files import write_atomically
from ..results import read_json

FILE = Path("marks", "key.json")


class Key(msgspec.Struct, kw_only=True):
    secret: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    # How the answers were last dealt out, so that new work moves nobody's pile.
    markers: list[str] = []
    by: str = ""
    dealt: dict[str, str] = {}

    @property
    def folder(self) -> str:
        return self.alias("")

    def alias(self, student: str) -> str:
        """Stands for a student in the pages and the saved files. A class list does not help to undo it."""
        return hmac.new(self.secret.encode(), student.encode(errors="replace"), hashlib.sha256).hexdigest()[
            :12
        ]

    def write(self, out: Path) -> None:
        write_atomically(out / FILE, msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n")


def read_key(out: Path) -> Key:
    """The folder's key, or a new one that no saved file fits."""
    return read_json(out / FILE, Key, "Restore it: the saved marks need it.") or Key()
