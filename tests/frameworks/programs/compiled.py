"""Trains a model that torch.compile has turned into Triton kernels."""

import argparse

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20)
parser.add_argument("--mode", default="default", help="reduce-overhead replays CUDA graphs")
parser.add_argument("--extra-syncs", action="store_true", help="read the loss at every step")
options = parser.parse_args()

model = nn.Sequential(nn.Linear(256, 256), nn.GELU(), nn.Linear(256, 16)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
inputs = torch.ones(64, 256, device="cuda")


@torch.compile(mode=options.mode)
def loss_of(inputs):
    return model(inputs).square().mean()


for number in range(options.steps):
    with torch.cuda.nvtx.range(f"step {number}"):
        loss = loss_of(inputs)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if options.extra_syncs:
            loss.item()
torch.cuda.synchronize()
print("reserved_peak_bytes", torch.cuda.max_memory_reserved())
