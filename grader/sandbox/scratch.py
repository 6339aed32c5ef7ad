"""A child's own folder: measuring it, and emptying it whatever was built there."""

import contextlib
import os
import shutil
import stat
import subprocess
from pathlib import Path


def exceeds(folder: Path, files: int, size: int) -> bool:
    """Tell whether a folder holds too much. One that cannot be measured does."""
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    files -= 1
                    size -= entry.stat(follow_symlinks=False).st_size
                    if files < 0 or size < 0:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True
    return False


def listing(folder: Path, most: int) -> dict[str, tuple[int, int] | None] | None:
    """Map each path below a folder to its size and time of change, or to None if it is a folder.

    Return None if there are more than `most`, or they cannot be listed.
    """
    found: dict[str, tuple[int, int] | None] = {}
    waiting = [str(folder)]
    try:
        while waiting:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        found[entry.path] = None
                        waiting.append(entry.path)
                    else:
                        status = entry.stat(follow_symlinks=False)
                        found[entry.path] = status.st_size, status.st_mtime_ns
                    if len(found) > most:
                        return None
    except OSError:
        return None
    return found


def remove_within(folder: Path, path: Path) -> bool:
    """Remove a path below a folder that a child may be changing, and never by way of a link."""
    if os.name != "posix":
        remove(path)
        return not os.path.lexists(path)
    *above, name = path.relative_to(folder).parts
    with contextlib.ExitStack() as opened:
        try:
            at = None
            for part in [str(folder), *above]:
                at = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=at)
                opened.callback(os.close, at)
            if stat.S_ISDIR(os.lstat(name, dir_fd=at).st_mode):
                shutil.rmtree(name, dir_fd=at)
            else:
                os.unlink(name, dir_fd=at)
        except (OSError, RecursionError) as error:
            return isinstance(error, FileNotFoundError)
    return True


def remove(path: Path) -> None:
    with contextlib.suppress(OSError, RecursionError):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    if os.path.lexists(path) and os.name == "posix":
        # Folders without permissions, or nested deeper than Python recurses.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, str(path)], stderr=subprocess.DEVNULL, check=False)
