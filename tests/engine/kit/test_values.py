"""The wire format: whatever a child sends is either a plain value or refused."""

import io
import json

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grader.kit.checks.compare import expect
from grader.kit.checks.failure import Failure, show
from grader.kit.checks.values import Malformed, Opaque, decode, encode, plain
from grader.kit.diagnosis.fingerprints import same_behaviour
from grader.sandbox.wire import Channel

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
tensors = st.builds(
    lambda shape, dtype, fill: torch.full(shape, fill).to(dtype),
    st.lists(st.integers(0, 3), min_size=1, max_size=3),
    st.sampled_from([torch.float32, torch.float64, torch.int64, torch.bool, torch.complex64]),
    st.floats(width=32),
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
values = st.recursive(
    scalars | tensors | st.complex_numbers() | st.just(Opaque("thing")),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3) | st.integers(), inner, max_size=3)
    ),
    max_leaves=8,
)
tags = st.sampled_from(["tensor", "dict", "complex", "opaque", "float32", "bool", "AAAAAA==", ""])
near_misses = st.recursive(
    scalars | tags | st.integers(-1, 2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tags, inner, max_size=2),
    max_leaves=10,
)


def survives(data):
    try:
        value = decode(data)
    except Malformed:
        return True
    return encode(decode(encode(value))) == encode(value)


@seeded
@given(values)
def test_a_value_comes_back_as_it_was_sent(value):
    assert encode(decode(encode(value))) == encode(value)
    assert show(decode(encode(value))) == show(value)


@seeded
@given(near_misses)
def test_any_json_is_a_value_or_refused(node):
    assert survives(json.dumps(node).encode())


@seeded
@given(tags, near_misses, near_misses)
def test_any_tensor_header_is_a_value_or_refused(dtype, shape, content):
    assert survives(json.dumps({"tensor": [dtype, shape, content]}).encode())


@seeded
@given(values, st.integers(0, 200), st.binary(max_size=3))
def test_damaged_bytes_are_a_value_or_refused(value, at, junk):
    data = encode(value)
    assert survives(data[:at] + junk + data[at + 1 :])


@seeded
@given(values, st.sampled_from([torch.ones(2), torch.eye(2), 1.5, 3, True, "a", [1.0, 2.0], {"a b": 1.0}]))
# Drawn values almost never come near the expected ones.
@example(torch.ones(2, dtype=torch.float64), torch.ones(2))
@example([1, 1], torch.ones(2))
@example(torch.full((2,), 1.01), torch.ones(2))
@example(torch.ones(2, 2), torch.eye(2))
def test_any_value_can_be_judged_and_shown(got, expected):
    try:
        expect(got).close_to(expected)
    except Failure as failure:
        assert "What happened" in failure.describe()
    else:
        # A list may stand for a vector, and either float type for the other.
        as_list = [item.tolist() if isinstance(item, torch.Tensor) else item for item in (got, expected)]
        assert same_behaviour([[as_list[0]]], [[as_list[1]]])
    assert not same_behaviour([[got]], [["no such mark"]])
    assert same_behaviour([[got]], [[got]])


@pytest.mark.parametrize(
    "data",
    [
        b"[" * 100_000,
        b"[" * 20 + b"]" * 20,
        b"[" + b"0," * 200_000 + b"0]",
        b"9" * 5000,
        b'{"tensor":["object",[1],"AAAAAAAAAAA="]}',
        b'{"tensor":["float32",[-1],"AAAAAA=="]}',
        b'{"tensor":["float32",[0,99999999999],""]}',
        b'{"dict":[[[1],2]]}',
        b"\x80\x04K\x01.",
    ],
    ids=range(9),
)
def test_refused(data):
    with pytest.raises(Malformed):
        decode(data)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.float32(0.5), 0.5),
        (np.int64(3), 3),
        (np.bool_(True), True),
        (torch.tensor(2.0, requires_grad=True), 2.0),
        (zip([1], [2], strict=True), [[1, 2]]),
        ({np.int64(5): torch.tensor(True)}, {5: True}),
        (object(), Opaque("object")),
    ],
)
def test_everyday_results_become_python_values(value, expected):
    assert repr(plain(value)) == repr(expected)


def test_a_view_arrives_as_the_values_it_shows():
    view = torch.arange(6.0).reshape(2, 3).T[1:]
    assert decode(encode(plain(view))).tolist() == [[1, 4], [2, 5]]


def test_a_message_past_the_limit_is_refused_unread():
    with pytest.raises(Malformed, match="larger than 1 MB"):
        Channel(io.BytesIO(b"\x7f\0\0\0"), io.BytesIO(), 2**20).receive()
