"""Every accepted choice for each question of the findings tasks.

tests/lesson/test_findings.py derives the answers to the empirical questions from measured.json. Such a
question has several accepted choices where five seeds can honestly lead to any of them.
"""

KEY: dict[str, dict[str, list[set[str]]]] = {
    "rotation_findings": {
        "no_real_eigenvector": [{"turns_every_line"}],
        "length": [{"constant"}],
        "radius_one": [{"no_exponential_growth", "some_may_fade"}],
    },
    "memory_findings": {
        "learned": [{"some"}, {"none"}],
        "failures": [{"guessing"}],
        "forget_bias": [{"reaches_back"}],
        "evidence": [{"start_matters", "b_is_able"}],
    },
    "clipping_findings": {
        "outcome": [{"both"}],
        "effect": [{"tames_spikes", "can_be_idle"}],
        "faded": [{"same_share"}],
    },
    "window_findings": {
        "best": [{"window_30"}, {"window_100"}],
        "gain": [{"comparable"}],
        "short_window": [{"rough_estimate"}],
        "long_window": [{"fresh_noise", "little_news"}],
    },
}
