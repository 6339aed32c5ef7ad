"""Changes to torch in the grader's own processes. None of them changes a result."""

import functools
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.optim import Optimizer

# What torch imports on first use, for a second or two, and the words of code that is likely to need it.
_SLOW_IMPORTS = {
    "torch._dynamo": re.compile(
        r"\.func[. ]|import (torch\.)?func\b|functorch|\.compile|import compile|utils\.checkpoint"
    ),
    "torch.fx.experimental.symbolic_shapes": re.compile(
        r"grad_outputs|\.backward\(\s*(?!retain_graph|create_graph)[^\s)]|autograd\.func"
    ),
}
_ADAM_OPTIONS = ("weight_decay", "amsgrad", "maximize", "foreach", "fused", "capturable", "differentiable")


def slow_imports(texts: Iterable[str]) -> list[str]:
    """Guess what to import before this code's clock starts. A miss costs it part of one time limit."""
    code = "\n".join(texts)
    return [name for name, words in _SLOW_IMPORTS.items() if words.search(code)]


def keep_loaders_in_process() -> None:
    """A DataLoader with workers is a right answer, and gives the same batches without them."""
    original = torch.utils.data.DataLoader.__iter__

    def in_process(loader: Any) -> Any:
        vars(loader).update(num_workers=0, persistent_workers=False, timeout=0, prefetch_factor=None)
        return original(loader)

    torch.utils.data.DataLoader.__iter__ = in_process  # type: ignore[method-assign]


def lighten_optimisers() -> None:
    """Spare each update its labels for the profiler, and the first one an import as slow as torch's own."""
    label: Any = torch.autograd.profiler.record_function
    label.__enter__, label.__exit__ = lambda self: self, lambda self, *error: None
    _keep_compiler_out()
    adam: Any = torch.optim.Adam
    # Once an Adam has been made, its step holds the hooks, which `_lean` would pass by.
    if not hasattr(adam.step, "is_lean") and not hasattr(adam.step, "hooked"):
        adam.step = _lean(adam.step)


def _lean(step: Callable[..., Any]) -> Callable[..., Any]:
    """Make Adam's commonest update by the same operations, bit for bit, in half the time."""
    # For each Python number that it is given, torch makes a tensor and then converts it.
    constant = functools.lru_cache(4096)(lambda x: torch.tensor(x, dtype=torch.float32, device="cpu"))
    options = operator.itemgetter(*_ADAM_OPTIONS)

    @functools.wraps(step)
    def lean(self: Any, closure: Any = None) -> Any:
        group = self.param_groups[0]
        lr, eps, (decay, square_decay) = group["lr"], group["eps"], group["betas"]
        held = [(p, p.grad, self.state.get(p)) for p in group["params"] if p.grad is not None]
        if (
            closure
            or len(self.param_groups) > 1
            or any(options(group))
            or not type(lr) is type(eps) is type(decay) is type(square_decay) is float
            or not all(state and p.dtype is torch.float32 and not grad.is_sparse for p, grad, state in held)
        ):
            return step(self, closure)
        with torch.no_grad():
            for p, grad, state in held:
                count = state["step"].add_(constant(1.0)).item()
                mean = state["exp_avg"].lerp_(grad, 1 - decay)
                square = state["exp_avg_sq"].mul_(constant(square_decay))
                square.addcmul_(grad, grad, value=1 - square_decay)
                size = square.sqrt().div_(constant((1 - square_decay**count) ** 0.5)).add_(constant(eps))
                p.addcdiv_(mean, size, value=-lr / (1 - decay**count))
        return None

    vars(lean)["is_lean"] = True
    return lean


def _keep_compiler_out() -> None:
    """An optimiser imports torch's compiler, only to tell it to keep away.

    In a torch whose wrappers have other names, nothing matches and the import happens as usual.
    """
    for kind in [Optimizer, *Optimizer.__subclasses__()]:
        for name, method in list(vars(kind).items()):
            code = getattr(method, "__code__", None)
            if code and code.co_filename == torch._compile.__file__:
                setattr(kind, name, method.__wrapped__)
            elif code and code.co_name == "_use_grad":
                setattr(kind, name, _with_own_grad_mode(method.__wrapped__))


def _with_own_grad_mode(step: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(step)
    def wrapped(optimiser: Optimizer, *args: Any, **kwargs: Any) -> Any:
        with torch.set_grad_enabled(optimiser.defaults["differentiable"]):
            return step(optimiser, *args, **kwargs)

    return wrapped
