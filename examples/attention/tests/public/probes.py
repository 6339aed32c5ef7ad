"""Test code that runs beside yours."""

from grader.kit.api import gradients_of


def gradients_through_exp(task, scores):
    """TASK(ARGUMENTS).exp(), then backward() on a weighted sum of that"""
    # Right answers differ in the gradient of a hidden entry. exp makes it 0 for all, as a softmax would.
    scores = scores.clone().requires_grad_()
    return gradients_of(task(scores=scores).exp(), {"scores": scores})
