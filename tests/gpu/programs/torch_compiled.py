"""torch.compile, with the CUDA graphs that it makes by itself."""

import says
import torch
from torch_model import ROWS, STEPS, WIDTH, new_model, run_steps

model = new_model()
batch = torch.randn(ROWS, WIDTH, device="cuda")


@torch.compile(mode="reduce-overhead")
def step(rows):
    return model(rows).square().mean()


with torch.no_grad():
    # The first call compiles, and the second records the graph.
    for _ in range(3):
        step(batch)
    says.say("least/regions/step/graph_launches", STEPS)
    run_steps(lambda: step(batch).clone())
