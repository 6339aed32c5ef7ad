"""The laboratory: it runs your own functions, and shows what they do. There is nothing to fill in here.

In a terminal, run a module, as in `python -m exercises.ex3_memory`; `--help` lists its options.
In a notebook, hand an experiment your names, as in `lab.memory_experiment(globals(), seeds=2)`.
"""

from .command import check, main
from .demonstrations import (
    forecast_experiment,
    forget_bias_experiment,
    rotation_experiment,
    spectral_experiment,
)
from .display import RUNS, present
from .experiments import clipping_experiment, length_experiment, memory_experiment, window_experiment
from .inside import eigenvalue_experiment, gates_experiment, gradient_experiment, spikes_experiment
from .runs import Run, collect
from .work import LabError, find

__all__ = [
    "RUNS",
    "LabError",
    "Run",
    "check",
    "clipping_experiment",
    "collect",
    "eigenvalue_experiment",
    "find",
    "forecast_experiment",
    "forget_bias_experiment",
    "gates_experiment",
    "gradient_experiment",
    "length_experiment",
    "main",
    "memory_experiment",
    "present",
    "rotation_experiment",
    "spectral_experiment",
    "spikes_experiment",
    "window_experiment",
]
