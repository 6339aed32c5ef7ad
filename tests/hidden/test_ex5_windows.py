import numpy as np
import torch

from grader.drawing import drawn
from grader.kit.api import check, expect, rule

from ..public import experiment_probes, inputs, protocols
from . import full_runs, replay
from .findings import question_checks

ERRORS = "ex5_windows.window_errors"


def follows_the_protocol(student, case, *probe):
    for window, (run, reported) in protocols.follows_window_protocol(student, case, *probe).items():
        replay.window_run_is_real(run, reported, case["series"], window)


# The test part is longer than a batch, so that a mean of batch means shows.
@check(
    ERRORS, drawn(inputs.window_study, length=[190, 12], windows=[(2,)], epochs=[2], seed=[None], examples=0)
)
def test_window_errors_trains_on_the_past_and_tests_on_the_future(student, case):
    follows_the_protocol(student, case)


@check(
    ERRORS, drawn(inputs.window_study, length=[27], windows=[(4, 1, 3)], epochs=[1], seed=[13], examples=0)
)
def test_window_errors_seeds_a_new_model_for_each_window(student, case):
    follows_the_protocol(student, case)


@rule(ERRORS, drawn(inputs.window_study, length=[24], windows=[(2,)], epochs=[3], seed=[1], examples=0))
def test_window_errors_reports_the_error_after_the_last_epoch(student, case):
    follows_the_protocol(student, case, experiment_probes.window_setback)


@rule(ERRORS, drawn(inputs.window_study, length=[110], windows=[(2,)], epochs=[1], seed=[1], examples=0))
def test_window_errors_has_the_right_defaults(student, case):
    for full in protocols.hidden_defaults(student, case):
        protocols.follows_window_protocol(student, full)


@rule(ERRORS, full=True)
def test_window_errors_on_the_full_protocol_fit_the_measured_table(student):
    noisy = np.sin(np.arange(1000) / 10) + 0.1 * np.random.default_rng(0).normal(size=1000)

    def fits(seeds):
        case = {"series": torch.tensor(noisy).float(), "seed": seeds[0]}
        errors = expect(student.run(case, experiment_probes.at_full_speed)).mapping(5, 30, 100)
        return all(
            full_runs.error_fits(expect(errors[size]).number(), f"window_{size}") for size in (5, 30, 100)
        )

    full_runs.fits_the_table(fits, "the errors")


globals().update(question_checks("ex5_windows.window_findings"))
