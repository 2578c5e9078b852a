"""Captures a whole training step in a CUDA graph, and replays it."""

import argparse

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=50)
parser.add_argument("--extra-syncs", action="store_true", help="read the loss at every step")
parser.add_argument("--no-pinning", action="store_true", help="copy batches from pageable memory")
options = parser.parse_args()

model = nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Dropout(), nn.Linear(512, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), capturable=True)
batch = torch.ones(64, 256, pin_memory=not options.no_pinning)
inputs = batch.cuda()
labels = torch.zeros(64, dtype=torch.long, device="cuda")


def step():
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(inputs), labels)
    loss.backward()
    optimizer.step()
    return loss.detach()


# The optimizer makes its state in its first step, which must not be in the graph.
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.nvtx.range("warm-up"), torch.cuda.stream(side):
    step()
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.nvtx.range("capture"), torch.cuda.graph(graph):
    loss = step()

for number in range(options.steps):
    with torch.cuda.nvtx.range(f"step {number}"):
        inputs.copy_(batch, non_blocking=True)
        graph.replay()
        if options.extra_syncs:
            loss.item()
torch.cuda.synchronize()
print("reserved_peak_bytes", torch.cuda.max_memory_reserved())
