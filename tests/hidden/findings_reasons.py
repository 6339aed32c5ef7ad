"""Why each wrong option of the findings tasks is wrong. No reason names the right option.

A question that is settled by a measurement has one reason for all its options.
"""

REASONS: dict[str, dict[str, str | dict[str, str]]] = {
    "rotation_findings": {
        "no_real_eigenvector": {
            "not_symmetric": "[[1, 5], [0, 2]] is not symmetric, and has two real eigenvectors.",
            "determinant_one": "diag(2, 0.5) has determinant 1, and two real eigenvectors.",
            "no_eigenvalues": "A polynomial of degree 2 always has roots, if complex ones count.",
        },
        "length": {
            "shrinks": "The real part of an eigenvalue is not the factor by which lengths change.",
            "oscillates": "Each coordinate rises and falls, but a coordinate is not the length.",
            "depends_on_x": "R treats every direction alike, so no x can fare differently from another.",
        },
        "radius_one": {
            "keeps_every_length": "diag(1, 0.5) has spectral radius 1. Apply it to [0, 1].",
            "stays_bounded": "[[1, 1], [0, 1]] has spectral radius 1. Apply it to [0, 1] fifty times.",
            "has_fixed_vector": "A modulus of 1 does not make the eigenvalue 1. Try minus the identity.",
        },
    },
    "memory_findings": {
        "learned": "Measured runs do not show that. Count the runs in your own table that reach 90%.",
        "failures": "Measured runs do not show that. Take the median of only those runs that fell short.",
        "forget_bias": {
            "wipes_noise": "The name misleads: look at where f stands in the update of the cell state.",
            "adds_capacity": "Both LSTMs have the same parameters, so either can take any weights.",
            "pins_gate": "sigmoid(3) is below 1, and the bias is trained like any other parameter.",
            "damps_growth": "The cell path multiplies by gates below 1, so it cannot explode.",
        },
        "evidence": {
            "a_is_better": "Two equally good models often differ by one success in five runs.",
            "mean_is_typical": "Where runs end near 100% or near 50%, none ends near their mean.",
            "b_has_a_bug": "Correct code can learn on some seeds and fail on others.",
        },
    },
    "clipping_findings": {
        "outcome": "Measured runs do not show that. Count the runs of each arm in your own table.",
        "effect": {
            "limits_weights": "Clipping changes the gradients, and puts no bound on the weights.",
            "evens_out": "Clipping is not the same as dividing every gradient by its norm.",
            "acts_per_step": "Clipping comes after backward has finished, and never sees a single step.",
        },
        "faded": {
            "lifts_it": "The threshold is a ceiling and not a floor: clipping makes no gradient larger.",
            "gains_share": "Clipping gets the sum over all steps, and cannot tell which gave which part.",
            "drops_it": "The threshold is compared with the whole norm, and never with one part.",
        },
    },
    "window_findings": {
        "best": "Measured runs do not show that. Compare the mean errors in your own table.",
        "gain": "Measured runs do not show that. Divide the two mean errors in your own table.",
        "short_window": {
            "under_a_period": "Without noise, two neighbouring values of this wave would fix the next one.",
            "few_weights": "An LSTM uses the same weights at every step, however few steps there are.",
            "few_examples": "A shorter window cuts the series into more examples, not fewer.",
        },
        "long_window": {
            "more_weights": "Forecaster() is made without knowing the window, so its weights cannot grow.",
            "fixed_memory": "The number of units is the size of the state, and not a number of steps.",
            "test_leak": "Every training window and its target lie before the first test target.",
        },
    },
    "temperature_findings": {
        "cold": "Measured runs do not show that. Count the different sentences in your own table.",
        "hot": "Measured runs do not show that. Compare the two rows of your own table.",
        "dial": {
            "reorders": "Dividing every logit by one positive number keeps their order.",
            "edits_weights": "The temperature acts on the logits, after the model has computed them.",
            "spares_spelling": "Every character is drawn at the same temperature, inside a word too.",
        },
        "greedy": {
            "likeliest_sentence": "The likeliest first character may lead only to unlikely later ones.",
            "always_correct": "The likeliest character of a poorly trained model can be a wrong one.",
            "true_frequencies": "Matching frequencies takes random draws, and this choice makes none.",
        },
    },
    "direction_findings": {
        "one_way": "Measured runs do not show that. Read the medians in your own table, place by place.",
        "two_way": "Measured runs do not show that. Read the medians in your own table, place by place.",
        "cause": {
            "more_words": "Both models read every word of the review before they answer.",
            "more_weights": "More weights would help wherever the verdict stands. Is that what you measured?",
            "negation": "A forward model can carry a word over to the next one in its state.",
        },
        "failure": {
            "unable": "A run that finds no such weights does not show that there are none.",
            "half_understood": "With two classes, guessing alone gets 50%.",
            "noisy_labels": "The verdict decides the label, wherever in the review it stands.",
        },
    },
    "limits_findings": {
        "side_by_side": {
            "states": "Each state is computed from the one before it.",
            "backward_steps": "The gradient for a state needs that for the state after it.",
        },
        "bottleneck": {
            "state_grows": "A step adds to the entries that the cell state has, and makes no new ones.",
            "gates_cure_it": "Whatever the gates do, all details are added into the same 64 numbers.",
            "hard_limit": "The number of units is the size of the state, and not a number of steps.",
        },
        "forecasting": {
            "better_text": "While text is generated, the ids after the current one do not exist yet.",
            "no_change": "Think of which ids the backward direction has read when it reaches a position.",
            "no_training": "Each direction has weights of its own, so their gradients cannot cancel.",
        },
        "two_directions": {
            "every_step": "The backward direction would have read the very day that is to be forecast.",
            "live_captions": "The backward direction needs words that have not been spoken yet.",
        },
    },
}
