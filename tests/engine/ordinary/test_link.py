"""The messages between a test and the sandbox."""

import collections
import random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec.msgpack import Ext, decode, encode

from grader.kit.checks.values import Malformed
from grader.sandbox.proxies.client import Client
from grader.sandbox.proxies.server import Server

QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)
KEYS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(st.characters()),
    st.binary(),
    st.complex_numbers(allow_nan=False),
    st.fractions(),
    st.decimals(allow_nan=False, places=3),
    st.dates(),
    st.datetimes(),
    st.timedeltas(),
)
VALUES = st.recursive(
    KEYS | st.sets(KEYS, max_size=3) | st.frozensets(KEYS, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3).flatmap(lambda i: st.sampled_from([i, tuple(i), collections.deque(i)]))
        | st.dictionaries(KEYS, inner, max_size=3).flatmap(
            lambda d: st.sampled_from([d, collections.OrderedDict(d)])
        )
    ),
    max_leaves=8,
)


def ends():
    return Client(lambda module: False, None), Server(None, 2**24)


@QUICK
@given(VALUES)
def test_data_arrives_as_it_was_in_either_direction(value):
    for sender, receiver in (ends(), ends()[::-1]):
        arrived = receiver.unpack(sender.pack(value))
        assert arrived == value and type(arrived) is type(value)


@QUICK
@given(
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)
    )
)
def test_an_array_keeps_its_dtype_and_shape(array):
    client, server = ends()
    np.testing.assert_array_equal(client.unpack(server.pack(array.T)), array.T, strict=True)


@pytest.mark.parametrize("dtype", [torch.bool, torch.int8, torch.bfloat16, torch.float64, torch.complex64])
def test_a_tensor_keeps_its_dtype_and_shape(dtype):
    client, server = ends()
    for tensor in (
        torch.arange(6).reshape(2, 3).T,
        torch.tensor(1),
        torch.zeros(0, 2),
        torch.ones(1).expand(3),
    ):
        arrived = client.unpack(server.pack(tensor.to(dtype)))
        assert arrived.dtype == dtype and torch.equal(arrived, tensor.to(dtype))


def test_shared_data_stays_in_step_until_one_end_lets_go():
    client, server = ends()
    mine = [[1], np.zeros(2)]
    mine.append(mine[0])
    theirs = server.unpack(client.pack(mine))
    theirs[0].append(2)
    theirs[1] += 1
    client.unpack(server.pack(None))
    assert mine[0] == [1, 2] and mine[2] is mine[0] and mine[1].tolist() == [1, 1]
    del theirs
    client.unpack(server.pack(None))
    assert not client._shared and not server._shared


class Sample(list):
    def more(self): ...


def test_damaged_messages_are_refused_or_read_as_data():
    weight = torch.ones(2, requires_grad=True)
    sample = [
        {"a": (1, 2**70, b"x")},
        np.eye(2),
        weight * 2,
        Sample([1]),
        torch.nn.ReLU(),
        KeyError(1),
        range(3),
        len,
    ]
    tokens, rng, refused = decode(ends()[1].pack(sample)), random.Random(0), 0
    spares = [*tokens, -1, 2**40, 1.5, None, "O", "|O", "object", *(Ext(0, bytes([n])) for n in range(12))]
    for _ in range(1500):
        damaged = list(tokens)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.randint(0, 2)] = rng.choices(spares, k=rng.randint(0, 2))
        client = ends()[0]
        client.exchange = lambda message: pytest.fail("It asked the sandbox in the middle of a message.")
        try:
            client.unpack(encode(damaged))
        except Malformed:
            refused += 1
    assert 500 < refused < 1500
