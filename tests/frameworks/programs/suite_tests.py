"""A user's GPU tests, whose work depends on their order in the usual ways.

Copy it to test_gpu.py. SUITE_ORDER is "reversed", a seed, or "random" for another order in each
run. SUITE_CHANGES is a list of words, with commas between:

    item     test_inference reads one more number from the GPU
    no-item  test_metrics reads one fewer
    grow     test_attention[64] takes a larger batch
    shrink   test_large_batch takes a smaller one
    add      there is a test more, test_new
    remove   test_inference is gone
"""

import functools
import os
import random
import threading

import pytest
import torch
from torch import nn
from torch.autograd.profiler import emit_nvtx
from torch.utils.data import DataLoader, TensorDataset

CHANGES = os.environ.get("SUITE_CHANGES", "").split(",")
WIDTH = 256


@pytest.fixture(scope="session")
def weights():
    return torch.ones(WIDTH, WIDTH).cuda()


@pytest.fixture(scope="class")
def table():
    """Set up again whenever another test comes between two of its class."""
    return torch.arange(1 << 18, dtype=torch.int32).cuda().neg_()


@functools.cache
def pretrained():
    """The first test that needs it builds it, and warms it up."""
    model = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
    model.cuda().requires_grad_(False)
    model(batch(8))
    return model


def batch(rows):
    return torch.ones(rows, WIDTH, device="cuda")


def test_inference():
    scores = pretrained()(batch(64))
    scores.sum().item()
    if "item" in CHANGES:
        scores[0, 0].item()


def test_large_batch():
    rows = 64 if "shrink" in CHANGES else 8192
    assert pretrained()(batch(rows)).shape == (rows, WIDTH)


def test_backward(weights):
    layer = nn.Linear(WIDTH, WIDTH).cuda()
    with emit_nvtx():
        layer(batch(32) @ weights).sum().backward()
    assert layer.weight.grad is not None


@pytest.mark.parametrize("length", [64, 512])
def test_attention(weights, length):
    rows = batch(length * (2 if "grow" in CHANGES and length == 64 else 1)) @ weights
    state = {"scores": (rows @ rows.T).softmax(-1)}
    state["self"] = state  # A cycle: the scores stay until the collector runs, in some later test.


def test_loader(weights):
    data = TensorDataset(torch.ones(256, WIDTH))
    for (rows,) in DataLoader(data, 16, num_workers=1, pin_memory=True):
        rows.cuda(non_blocking=True) @ weights
    torch.cuda.synchronize()


def reduce_on_a_thread(tensor):
    def reduce():
        with torch.cuda.nvtx.range("ncclAllReduce"):
            tensor.add_(1)
            torch.cuda.synchronize()

    worker = threading.Thread(target=reduce)
    worker.start()
    worker.join()


class TestTable:
    def test_lookup(self, table):
        reduce_on_a_thread(table[:1024].clone())

    def test_metrics(self, table):
        table[0].item()
        if "no-item" not in CHANGES:
            table[1].item()


if "add" in CHANGES:

    def test_new(table):
        rows = batch(4096).requires_grad_()
        with emit_nvtx():
            pretrained()(rows).sum().backward()
        reduce_on_a_thread(table[:16].clone())
        rows.grad.sum().item()


if "remove" in CHANGES:
    del test_inference


class Order:
    def pytest_collection_modifyitems(self, items):
        order = os.environ.get("SUITE_ORDER")
        if order == "reversed":
            items.reverse()
        elif order:
            random.Random(None if order == "random" else order).shuffle(items)


def pytest_generate_tests(metafunc):
    """The one hook that a test file may have. It saves this one a conftest.py."""
    if not metafunc.config.pluginmanager.has_plugin("order"):
        metafunc.config.pluginmanager.register(Order(), "order")
