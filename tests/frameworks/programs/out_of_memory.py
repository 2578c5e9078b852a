"""Keeps each step's loss, and with it the step's activations, until the GPU's memory runs out."""

import argparse
import itertools

import torch
from torch import nn

WIDTH = 4096

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--batch", type=int, default=4096)
parser.add_argument("--recover", action="store_true", help="catch the error, let go, and go on")
options = parser.parse_args()

with torch.cuda.nvtx.range("model"):
    model = nn.Sequential(*(nn.Linear(WIDTH, WIDTH, device="cuda") for _ in range(4)))  # model
with torch.cuda.nvtx.range("scratch"):
    # The tensor is dropped at once, and the allocator keeps its block.
    torch.empty(1 << 30, dtype=torch.uint8, device="cuda")  # scratch


def evaluate():
    return model(torch.ones(options.batch, WIDTH, device="cuda")).mean()  # step


losses = []
try:
    for number in itertools.count():
        with torch.cuda.nvtx.range(f"step {number}"):
            losses.append(evaluate())
except torch.OutOfMemoryError:
    print("steps", len(losses))
    print("reserved_peak_bytes", torch.cuda.max_memory_reserved())
    if not options.recover:
        raise

losses.clear()
torch.cuda.empty_cache()
with torch.cuda.nvtx.range("recovered"):
    evaluate().item()
print("reserved_bytes", torch.cuda.memory_reserved())
