from torch import nn

from grader.drawing import drawn
from grader.kit.api import check, exactly, expect, rule

from ..public import experiment_probes, inputs, protocols
from . import extremes, full_runs, replay, short_runs
from .findings import question_checks

TRAIN, COMPARE = "ex4_clipping.train_clipped", "ex4_clipping.compare_clipping"
# Every row is right well before the last step, which tempts a loop to stop.
SOON_LEARNED = {"seeds": [9], "length": 1, "n": 6, "steps": 8, "max_norm": 0.5}


@check(
    TRAIN,
    drawn(
        inputs.reader_training,
        N=[5, 2100],
        T=[3],
        steps=[4, 2],
        lr=[0.07, None],
        size=[6, 50],
        max_norm=[0.1, None],
        examples=0,
    ),
    weight=3,
)
def test_train_clipped_clips_the_joint_norm_before_each_update(student, case):
    protocols.takes_the_same_steps(student, case)


@check(TRAIN, drawn(inputs.reader_training, N=[4], T=[2], steps=[3], size=[6], max_norm=[500.0], examples=0))
def test_train_clipped_trains_as_usual_below_the_limit(student, case):
    protocols.takes_the_same_steps(student, case)


@check(TRAIN)
def test_train_clipped_learns_a_short_memory_task(student):
    short_runs.learns_to_remember(student, max_norm=short_runs.MAX_NORM)


@rule(TRAIN, drawn(extremes.confident, logit=[-25.0, 15.0], examples=0))
def test_train_clipped_learns_from_a_confident_wrong_answer(student, case):
    protocols.takes_the_same_steps(student, case)


@rule(TRAIN, drawn(inputs.nothing_to_learn, steps=[None], examples=0))
def test_train_clipped_does_not_stop_early_or_go_back(student, case):
    protocols.runs_to_the_end(student, case)


def follows_the_protocol(student, case, *probe):
    plain, clipped, seen = protocols.follows_clipping_protocol(student, case, *probe)
    replay.memory_run_is_real(plain[-1], seen, nn.RNN)
    replay.memory_run_is_real(clipped[-1], seen, nn.RNN, case.get("max_norm", 1))


@check(COMPARE, exactly({"seeds": [12, 0], "length": 3, "n": 173, "steps": 4}, SOON_LEARNED))
def test_compare_clipping_trains_and_tests_both_arms_from_the_same_weights(student, case):
    # Only the last weights count, so a model that has learned is made to forget.
    follows_the_protocol(student, case, *[experiment_probes.memory_setback] * (case["length"] == 1))


# A limit far below Adam's epsilon stalls the clipped arm, so that the two arms' numbers differ.
@check(COMPARE, exactly({"seeds": [6, 41], "length": 2, "n": 229, "steps": 6, "max_norm": 1e-10}))
def test_compare_clipping_clips_one_arm_only_at_the_given_limit(student, case):
    follows_the_protocol(student, case)


@rule(COMPARE, exactly({"seeds": [1], "length": 1, "n": 2, "steps": 1}))
def test_compare_clipping_has_the_right_defaults(student, case):
    for full in protocols.hidden_defaults(student, case):
        protocols.trains_for_memory(student, full)


@rule(COMPARE, full=True)
def test_compare_clipping_on_the_full_protocol_fits_the_measured_table(student):
    def fits(seeds):
        result = expect(student.run({"seeds": seeds}, experiment_probes.at_full_speed)).mapping(
            "plain", "clipped"
        )
        return all(
            full_runs.accuracies_fit(expect(result[arm]).vector(len(seeds)).tolist(), arm) for arm in result
        )

    full_runs.fits_the_table(fits, "the accuracies")


globals().update(question_checks("ex4_clipping.clipping_findings"))
