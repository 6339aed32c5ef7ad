"""The global state that every task starts from."""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

_entropy = random.Random()
_SCRIPTERS: dict[str, Callable[..., Any]] = {"script": torch.jit.script, "trace": torch.jit.trace}


def seed_everything(seed: int = 0) -> None:
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)
    _entropy.seed(seed)
    # This is where an unseeded default_rng() gets its entropy.
    np.random.bit_generator.__dict__["randbits"] = _entropy.getrandbits


def as_it_stands() -> Callable[[], object]:
    """Return a function that puts the generators and the default dtype back as they are now."""
    states = [
        (random.setstate, random.getstate()),
        (np.random.set_state, np.random.get_state()),
        (torch.set_rng_state, torch.get_rng_state()),
        (torch.set_default_dtype, torch.get_default_dtype()),
    ]
    return lambda: [put(state) for put, state in states]  # type: ignore[operator]


def restore_settings() -> None:
    """Undo what top-level code or an earlier task may have set in torch."""
    torch.set_default_dtype(torch.float32)
    torch.set_default_device(None)
    torch.set_grad_enabled(True)
    torch.set_anomaly_enabled(False)
    torch.set_flush_denormal(False)
    torch.set_float32_matmul_precision("highest")
    if torch.are_deterministic_algorithms_enabled():
        torch.use_deterministic_algorithms(False)
    # One thread: sums then round alike on every machine, and tests are too small to gain from more.
    if torch.get_num_threads() != 1:
        torch.set_num_threads(1)
    np.seterr(divide="warn", over="warn", under="ignore", invalid="warn")


def changed_setting() -> str:
    """Name a setting that `restore_settings` would undo, of those that can change a result."""
    if torch.get_default_dtype() != torch.float32:
        return f"the default dtype to {torch.get_default_dtype()}"
    return "" if torch.is_grad_enabled() else "gradients off"


def keep_scripts_in_python() -> None:
    """Make `torch.jit.script` and `trace` return what they are given. The checks cannot watch a script."""
    torch.jit._state.disable()
    for name, real in _SCRIPTERS.items():
        setattr(torch.jit, name, functools.partial(_unscripted, real))


def _unscripted(real: Callable[..., Any], subject: Any, *args: Any, **kwargs: Any) -> Any:
    if torch.jit._state._enabled.enabled:
        return real(subject, *args, **kwargs)
    if isinstance(subject, torch.nn.Module) and not hasattr(type(subject), "save"):
        vars(subject)["save"] = functools.partial(
            _save_as_script, functools.partial(real, subject, *args, **kwargs)
        )
    return subject


def _save_as_script(make: Callable[[], Any], *args: Any, **kwargs: Any) -> None:
    """A model becomes a real script only to be saved, so that `torch.jit.load` can read the file."""
    torch.jit._state.enable()
    try:
        make().save(*args, **kwargs)
    finally:
        torch.jit._state.disable()


def tune_for_grading() -> None:
    """Set up a process that does nothing but run small tests on the CPU."""
    restore_settings()
    # oneDNN compiles a kernel for every new shape, which costs more than these small tests do.
    torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    # Each torch.manual_seed would queue a seed for every kind of GPU, with a whole traceback.
    for device in (torch.cuda, torch.xpu, torch.mtia):
        vars(device)["manual_seed_all"] = lambda seed: None
