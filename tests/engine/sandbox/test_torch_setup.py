"""The sandbox's changes to torch save time, and change no result."""

import subprocess
import sys

import pytest

from grader.grading.grader import Grader
from grader.sandbox.torch_setup import slow_imports

from ..support import small

EVERY_OPTIMISER = """
import sys, torch
from grader.sandbox.torch_setup import lighten_optimisers
if sys.argv[1] == "changed":
    lighten_optimisers()
for name in ("SGD", "Adam", "AdamW", "RMSprop", "Adagrad", "LBFGS"):
    weight = torch.tensor([3.0, -1.0], requires_grad=True)
    optimiser = getattr(torch.optim, name)([weight], lr=0.1)
    def closure():
        optimiser.zero_grad()
        (loss := weight.pow(4).sum()).backward()
        return loss
    for _ in range(3):
        optimiser.step(closure)
    optimiser.load_state_dict(optimiser.state_dict())
    print(weight.tolist(), torch.is_grad_enabled())
for options in ({}, {"eps": 1e-3, "betas": (0.5, 0.9)}, {"weight_decay": 0.1}, {"amsgrad": True}):
    torch.manual_seed(0)
    model, x, updates = torch.nn.LSTM(1, 16), torch.randn(3, 7, 1), []
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, **options)
    optimiser.register_step_post_hook(lambda *_: updates.append(1))
    for _ in range(30):
        optimiser.zero_grad()
        model(x)[0].square().sum().backward()
        optimiser.step()
    print(len(updates), [weight.tolist() for weight in model.parameters()])
print("torch._dynamo" in sys.modules)
"""


def test_optimisers_take_the_same_steps_without_importing_the_compiler():
    changed, plain = (
        subprocess.check_output([sys.executable, "-c", EVERY_OPTIMISER, way], text=True).splitlines()
        for way in ("changed", "plain")
    )
    assert changed[:-1] == plain[:-1]
    assert (changed[-1], plain[-1]) == ("False", "True")


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("jacobian = torch.func.jacrev(step)", 1),
        ("import torch.func", 1),
        ("from torch.func import vjp", 1),
        ("output.backward(weights)", 1),
        ("loss.backward(retain_graph=True)", 0),
        ("def rnn_backward(dh, xs): 'Derive it: autograd (backward, torch.func) is not allowed.'", 0),
        ("import functools", 0),
    ],
)
def test_only_code_that_uses_a_slow_import_has_it_made_beforehand(code, count):
    assert len(slow_imports([code])) == count


@pytest.mark.long
def test_code_that_needs_the_compiler_earns_its_points_whether_or_not_that_was_foreseen(tmp_path):
    lesson = small.copy_lesson(tmp_path / "lesson", "cpu_seconds = 60\n")
    with Grader(lesson) as grader:
        for compiler in ("getattr(torch, 'compile')", "torch.compile"):
            layers = small.LAYERS.replace("x @ W.T + b", f"{compiler}(lambda: x @ W.T + b)()")
            result = grader.grade(small.submission(layers=layers))
            assert result.score == 10, small.task(result, "affine").detail
