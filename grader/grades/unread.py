"""Files in the output folder that were probably meant to take effect, and do not, or not as typed."""

from collections.abc import Iterator
from pathlib import Path

from . import groups, overrides, policy
from .tables import decode
from .values import fold


def unread_files(out: Path) -> Iterator[str]:
    paths = sorted(path for path in out.glob("[!.~]*") if not path.name.endswith(("~", ".bak")))
    for real in (out / module.FILE for module in (overrides, groups, policy)):
        for path in paths:
            is_like = real.stem in fold(path.name) and path.is_file()
            if is_like and not (real.exists() and path.samefile(real)):
                yield f"{path.name} is not read. Only {real.name} is."
        if real.is_file() and not decode(real).encoding.startswith(("utf", "ascii")):
            yield f"The encoding of {real.name} is not UTF-8, so it was read as Western European."
