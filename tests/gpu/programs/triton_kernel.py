"""A kernel of Triton's, which loads and launches it through the driver by itself."""

import says
import torch
import triton
import triton.language as tl
from torch_model import STEPS, run_steps

COUNT, BLOCK = 1 << 27, 1024


@triton.jit
def add_one(data, BLOCK: tl.constexpr):
    places = data + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places, tl.load(places) + 1)


def step():
    add_one[(COUNT // BLOCK,)](data, BLOCK=BLOCK)
    return data[-1]


data = torch.zeros(COUNT, device="cuda")
says.say("kernels/add_one/launches", STEPS)
run_steps(step)
