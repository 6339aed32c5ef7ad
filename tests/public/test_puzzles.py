from collections.abc import Callable

from grader.kit.api import Student, check

from . import puzzle_jobs
from .puzzle_judge import check_surge, judge, long, short, weights_of


def checks(task: str) -> tuple[Callable, Callable]:
    job = getattr(puzzle_jobs, task.partition(".")[2])

    def on_short(student: Student) -> None:
        """does the job on short sequences"""
        judge(student, job, short(job))

    def on_long(student: Student) -> None:
        """does the job on long sequences too"""
        judge(student, job, short(job), long(job, 0))

    return check(task)(on_short), check(task)(on_long)


test_echo_short, test_echo_long = checks("rnn_puzzles.echo")
test_latch_short, test_latch_long = checks("rnn_puzzles.latch")
test_swing_short, test_swing_long = checks("rnn_puzzles.swing")
test_parity_short, test_parity_long = checks("rnn_puzzles.parity")
test_store_short, test_store_long = checks("gate_puzzles.store")
test_follow_short, test_follow_long = checks("gate_puzzles.follow")
test_count_brackets_short, test_count_brackets_long = checks("gate_puzzles.count_brackets")
test_add_on_request_short, test_add_on_request_long = checks("gate_puzzles.add_on_request")
test_light_switch_short, test_light_switch_long = checks("gate_puzzles.light_switch")


@check("rnn_puzzles.surge")
def test_surge_grows_and_then_fades(student: Student) -> None:
    check_surge(weights_of(student, {"W_hh": (2, 2)})["W_hh"])
