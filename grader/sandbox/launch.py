"""Starting the sandbox's interpreter, with nothing of the grader's environment in it."""

import gc
import os
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any

import psutil

from ..lesson import PACKAGE_DIR

# What an interpreter or a numerical library may need in order to start.
_PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
_FIXED = {
    # A parent that has computed on several threads has children that hang.
    **ONE_THREAD,
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "CUDA_VISIBLE_DEVICES": "",
    "USER": "student",
    # There is no compiler in the sandbox; torch.compile then runs the code as it is.
    "TORCHDYNAMO_DISABLE": "1",
    # Each thread's own arena would count against the limit on address space.
    "GLIBC_TUNABLES": "glibc.malloc.arena_max=1",
}


def import_path() -> list[str]:
    """This interpreter's path without the working folder, which may be a student's."""
    path = [item for item in sys.path if item and Path(item) != Path.cwd()]
    # Run from its own checkout, this copy of the kit must win over another that is installed.
    own = str(PACKAGE_DIR.parent)
    return [own, *path] if PACKAGE_DIR.parent == Path.cwd() else [*path, own]


def clean_environment(folder: Path) -> dict[str, str]:
    passed_on = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    return {**passed_on, **_FIXED, "TORCHINDUCTOR_CACHE_DIR": str(folder)}


def launch(entry: str, folder: Path, **streams: Any) -> subprocess.Popen[bytes]:
    """Run a function of `parent` in a new interpreter."""
    code = "import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; "
    code += f"from {__package__} import parent; parent.{entry}()"
    return subprocess.Popen(
        [sys.executable, "-c", code, *import_path()],
        env=clean_environment(folder),
        cwd=folder,
        start_new_session=True,
        bufsize=0,
        **streams,
    )


def fork_parent(folder: Path, link: int, errors: int) -> psutil.Process:
    """Make the warm parent from this process, which must have `clean_environment` and have read no secret."""
    from . import parent

    # A collection on either side would otherwise copy all that the two share.
    gc.freeze()
    if pid := os.fork():
        return psutil.Process(pid)
    try:
        # The streams go first: a run that stops just now takes the folder away, which is no news to a user.
        for source, target in ((errors, 2), (link, 0), (os.open(os.devnull, os.O_WRONLY), 1)):
            os.dup2(source, target)
        os.closerange(3, 1024)
        os.setsid()
        os.chdir(folder)
        parent.serve_forks()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
