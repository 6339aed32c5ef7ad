"""Every accepted choice for each question of the second homework's findings.

tests/lesson/test_deeper_findings.py derives the answers to the empirical questions from measured_deeper.json.
"""

from .findings import KEY, question_checks

__all__ = ["question_checks"]

KEY |= {
    "temperature_findings": {
        "cold": [{"one"}],
        "hot": [{"broken"}],
        "dial": [{"evens_out", "lifts_the_rarest"}],
        "greedy": [{"same_start_same_text"}],
    },
    "direction_findings": {
        "one_way": [{"last"}],
        "two_way": [{"first", "last"}],
        "cause": [{"shorter_path"}],
        "failure": [{"not_found_yet"}],
    },
    "limits_findings": {
        "side_by_side": [{"rows", "input_terms", "outputs"}],
        "bottleneck": [{"same_room", "no_second_look"}],
        "forecasting": [{"copies"}],
        "two_directions": [{"whole_review", "tagging", "past_window"}],
    },
}
