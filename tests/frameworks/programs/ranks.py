"""Data-parallel training over gloo. Start it with torchrun."""

import argparse
import os
import queue
import time

import torch
from torch import distributed, nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=10)
parser.add_argument("--late-rank", type=int, help="the rank that dawdles before each step")
parser.add_argument("--late-ms", type=float, default=50)
parser.add_argument("--extra-syncs-rank", type=int, help="the rank that reads each step's loss")
parser.add_argument("--lost-rank", type=int, help="the rank whose fourth batch never comes")
options = parser.parse_args()

torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
distributed.init_process_group("gloo")
rank = distributed.get_rank()
layers = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
model = nn.parallel.DistributedDataParallel(layers)
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.ones(64, 256, pin_memory=True)

for number in range(options.steps):
    with torch.cuda.nvtx.range(f"step {number}"):
        if rank == options.late_rank:
            time.sleep(options.late_ms / 1000)
        if options.lost_rank is not None and number == 3:
            os.write(1, f"last step of {os.getpid()}\n".encode())
            if rank == options.lost_rank:
                queue.Queue().get()
        loss = model(batch.cuda(non_blocking=True)).sum()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if rank == options.extra_syncs_rank:
            loss.item()
torch.cuda.synchronize()
distributed.destroy_process_group()
