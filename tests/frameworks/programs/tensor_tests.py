"""A user's GPU tests, for the pytest plugin. Each tensor's size is known."""

import pytest
import torch

MIB = 1 << 20


def zeros(mib):
    return torch.zeros(mib * MIB, dtype=torch.uint8, device="cuda")


@pytest.fixture(scope="session")
def weights():
    return torch.ones(MIB, dtype=torch.uint8).cuda()


def test_before_cuda():
    assert not torch.cuda.is_initialized()


def test_large():
    zeros(64)


def test_small_in_the_cached_block():
    zeros(16)


@pytest.mark.parametrize("reads", [2, 3])
def test_reads(weights, reads):
    for _ in range(reads):
        assert weights[0].item() == 1


def test_that_does_not_wait():
    zeros(16)
