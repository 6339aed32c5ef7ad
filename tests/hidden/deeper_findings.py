"""The key to the second homework's findings, and why each wrong option is wrong.

tests/lesson/test_deeper_experiments.py derives the answers to the measured questions from their table.
"""

from .findings import KEY, REASONS, question_checks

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

_PLACE_BY_PLACE = "Measured runs do not show that. Go through that model's column, place by place."
REASONS |= {
    "temperature_findings": {
        "cold": "Measured runs do not show that. Turn the varied share back into a count of forty tries.",
        "hot": "Measured runs do not show that. Compare both shares in the two rows of your table.",
        "dial": {
            "reorders": "Dividing all logits by one positive number keeps their order.",
            "edits_weights": "The temperature acts on the logits after the model has made them.",
            "spares_spelling": "The sampler knows nothing of words, and treats every character alike.",
        },
        "greedy": {
            "likeliest_sentence": "A choice of 0.6 that then splits evenly loses to a sure path of 0.4.",
            "always_correct": "The likeliest character is only the model's opinion. Try --steps 5.",
            "true_frequencies": "For that, a choice with a chance of 0.3 must be made three times in ten.",
        },
    },
    "direction_findings": {
        "one_way": _PLACE_BY_PLACE,
        "two_way": _PLACE_BY_PLACE,
        "cause": {
            "more_words": "Both models read every word of the review before the head sees anything.",
            "more_weights": "The verdict is a single bit, and the extra weights are there for every place.",
            "negation": "A model that reads forwards can remember a word for one step.",
        },
        "failure": {
            "unable": "An open forget gate, and an input gate that shuts for remarks, would keep a verdict.",
            "half_understood": "With two labels that are equally common, tossing a coin earns 50%.",
            "noisy_labels": "The label is worked out from the verdict's words, wherever it stands.",
        },
    },
    "limits_findings": {
        "side_by_side": {
            "states": "The steps share their weights, but each needs the state that the one before it gave.",
            "backward_steps": "The whole gradient for a state includes what the next step sends back.",
        },
        "bottleneck": {
            "state_grows": "A step adds to the values of the cell state's entries, and not to their number.",
            "gates_cure_it": "Open gates make no room: 64 floats cannot tell all long documents apart.",
            "hard_limit": "Units are not slots for steps. One unit can hold a fact for any number of steps.",
        },
        "forecasting": {
            "better_text": "What has the backward direction read in training, and what while it writes?",
            "no_change": "At position t, the backward direction has read every id from the end down to t.",
            "no_training": "Each direction has weights of its own, so their gradients cannot cancel.",
        },
        "two_directions": {
            "every_step": "The backward direction reaches each day by way of the next, which is its target.",
            "live_captions": "The backward direction starts at the last word, which is not spoken yet.",
        },
    },
}
