"""A whole training step, captured once and replayed."""

import says
import torch
from torch_model import ROWS, STEPS, WIDTH, new_model, run_steps, training_step

step = training_step(new_model())
batch = torch.randn(ROWS, WIDTH, device="cuda")

# A capture may not be the first to use a library, so PyTorch asks for a warm-up on a side stream.
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    for _ in range(3):
        step(batch)
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    loss = step(batch)


def replay():
    graph.replay()
    return loss


says.say("regions/step/graph_launches", STEPS)
run_steps(replay)
