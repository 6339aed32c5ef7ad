"""The laboratory: it runs your own functions, and shows what they do. There is nothing to fill in here.

In a terminal, run a module, as in `python -m exercises.ex3_memory`; `--help` lists its options.
In a notebook, hand an experiment your names, as in `lab.memory_experiment(globals(), seeds=2)`.
"""

from .command import main
from .demonstrations import (
    forecast_experiment,
    forget_bias_experiment,
    rotation_experiment,
    spectral_experiment,
)
from .experiments import clipping_experiment, memory_experiment, window_experiment
from .work import LabError

__all__ = [
    "LabError",
    "clipping_experiment",
    "forecast_experiment",
    "forget_bias_experiment",
    "main",
    "memory_experiment",
    "rotation_experiment",
    "spectral_experiment",
    "window_experiment",
]
