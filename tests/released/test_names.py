"""The import paths and flags that the released docs show still work."""

import importlib

import pytest
import typer

from grader.cli import make_app

NAMES = {
    "grader.kit.api": "Case Failure NeedsReview Numbers Refused Student Task Unsuitable check exactly expect "
    "gradients gradients_of listed plain require rule",
    "grader.kit.probes": "signature",
    "grader.kit.state": "seed_everything",
    "grader.drawing": "drawn",
    "grader.fixtures": "grader student",
    "grader.course.autograde": "KitExporter",
    "grader.course.feedback": "KitFeedback",
    "grader.course.export": "KitExport",
}
# exercises/lab is a copy of solutions/lab. Its own name belongs to whichever submission was loaded last.
LESSON_NAMES = {
    "solutions.lab": "LabError main clipping_experiment forecast_experiment forget_bias_experiment "
    "memory_experiment rotation_experiment spectral_experiment window_experiment",
    "tests.public.proofs": "CELL_PATH FAULTS Theorem Verdict check_proof",
}
POLICY = "--due --timezone --late-penalty --grace-minutes --late-cap --cutoff-days"
FLAGS = {
    "release": "--format --visibility --lesson",
    "check": "--json --feedback --full --unconfined --lesson",
    "grade": f"--out --jobs --scheduler --force --feedback --full --unconfined --lesson {POLICY}",
    "report": f"--lesson {POLICY}",
    "export": "--to --roster --column --scale --no-scale --lesson",
    "verify": "--task --seed --every-task --mutate --verbose --jobs --unconfined --lesson",
    "measure": "--lesson --jobs",
    "new": "--from",
    "stubs": "--lesson",
}


@pytest.mark.parametrize(("module", "names"), (NAMES | LESSON_NAMES).items())
def test_an_import_path(module, names):
    assert [name for name in names.split() if not hasattr(importlib.import_module(module), name)] == []


@pytest.mark.parametrize(("name", "flags"), FLAGS.items())
def test_a_commands_flags(name, flags):
    options = typer.main.get_command(make_app([name])).commands[name].params
    assert set(flags.split()) <= {
        flag for option in options for flag in [*option.opts, *option.secondary_opts]
    }
