"""Training as most people write it: a copy in, a step, and the loss read back."""

import says
import torch
from torch_model import ROWS, STEPS, WIDTH, new_model, run_steps, training_step

step = training_step(new_model())
batch = torch.randn(ROWS, WIDTH)
says.say("least/regions/step/syncs", STEPS)
says.say("least/copies/h2d/bytes", STEPS * batch.numel() * batch.element_size())
run_steps(lambda: step(batch.cuda()).item())
