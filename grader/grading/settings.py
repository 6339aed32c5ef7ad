"""How a run grades. Plain data, so that it can be sent to a worker."""

import contextlib
import hashlib
import ipaddress
import platform
from importlib import metadata
from typing import Literal
from urllib.parse import urlsplit

import msgspec

from ..lesson import Feedback


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    # These two replace the lesson's own.
    seed: int | None = None
    feedback: Feedback | None = None
    full: bool = False
    # Search for each failure's smallest input and faulty line. No score depends on it.
    search: bool = True
    # "user" is what root falls back to without Landlock.
    confinement: Literal["best", "user", "none"] = "best"
    route: Literal["fork", "spawn"] | None = None
    # Paths beside the lesson that students' code must not read: the class and the results.
    secrets: tuple[str, ...] = ()

    def digest(self, lesson_digest: str) -> str:
        """Identify all that a result depends on, apart from the submission."""
        facts = [lesson_digest, self.seed, self.feedback, self.full, self.search, self.confinement == "none"]
        facts += [platform.python_version(), *map(metadata.version, ("torch", "numpy", "hypothesis"))]
        return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()


def is_private(address: str) -> bool:
    """Whether what is sent to an address is encrypted, or never leaves this machine."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(address.strip() if "://" in address else f"//{address.strip()}")
        if parts.scheme in ("tls", "wss", "https", "inproc") or parts.hostname == "localhost":
            return True
        return ipaddress.ip_address(parts.hostname or "").is_loopback
    return False
