"""What recurrent networks cannot do, however well they are trained."""

# In your own words: which of these limits would you remove first, and what would you give up for it?
LIMITS_EXPLANATION = ""


def limits_findings() -> dict[str, str | list[str]]:
    """Return what you conclude about the limits of RNNs, as {question: option}.

    Where a question says "all that hold", give a list. A question earns its share only when exactly
    the right options are chosen.

    side_by_side: Your rnn_states must run on a batch of long sequences, and you have processors to
            spare. What can they compute side by side? Choose all that hold.
        rows: The states of different sequences, at the same step.
        input_terms: W_xh x_t, for all the steps of one sequence.
        states: h_t, for all the steps of one sequence.
        outputs: y_t for all the steps, once every state is known.
        backward_steps: The whole gradient for h_t for all the steps, by one rnn_step_backward each.

    bottleneck: An LSTM with 64 units reads a document, and a head answers questions about it from the
            final state alone. What holds as the documents grow longer? Choose all that hold.
        same_room: The head gets as many numbers for 10,000 words as for 10.
        state_grows: The cell state gains entries, since each step adds to it.
        no_second_look: A detail that the state has dropped cannot be fetched back when a question needs it.
        gates_cure_it: With every forget gate at 1, any detail of any document can be read back.
        hard_limit: Nothing that lies more than 64 steps back can affect the answer.

    forecasting: You make CharModel's LSTM bidirectional, widen its head to fit, and train it with
            next_token_loss. What happens? Choose one.
        better_text: The loss falls lower, and the text that it generates is better too.
        copies: The loss falls almost to 0, and the text that it generates is worse.
        no_change: Nothing much, since the backward direction has nothing to say about the next id.
        no_training: The loss stays high, since the two directions' gradients cancel.

    two_directions: Where is it sound to read in both directions? Choose all that hold.
        whole_review: Judging a review that is already complete.
        tagging: Marking each word of a finished sentence as a noun or not.
        past_window: Forecasting tomorrow from one window that holds past days only.
        every_step: Training on a whole series at once, with the output at each day forecasting the next.
        live_captions: Giving each spoken word its final label before the next is heard.

    >>> sorted(limits_findings())
    ['bottleneck', 'forecasting', 'side_by_side', 'two_directions']
    """
    # BEGIN SOLUTION
    return {
        "side_by_side": ["rows", "input_terms", "outputs"],
        "bottleneck": ["same_room", "no_second_look"],
        "forecasting": "copies",
        "two_directions": ["whole_review", "tagging", "past_window"],
    }
    # END SOLUTION
