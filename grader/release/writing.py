"""Putting a release on disk without overwriting anybody's work."""

from pathlib import Path

from ..errors import InputError


def require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} already exists and is not an empty folder. Choose another, so that nothing is lost."
        )


def write_files(out: Path, files: dict[str, bytes], private: bool = False) -> None:
    if private:
        out.mkdir(parents=True, exist_ok=True)
        out.chmod(0o700)
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
