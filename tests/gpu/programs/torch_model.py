"""What the programs that use PyTorch share. Its kernels are long enough for their times to be
judged."""

import says
import torch

STEPS = 40
ROWS, WIDTH = 1024, 4096

if not torch.cuda.is_available():
    says.leave_out(f"PyTorch {torch.__version__} sees no GPU")
torch.manual_seed(0)


def new_model():
    layers = []
    for _ in range(3):
        layers += [torch.nn.Linear(WIDTH, WIDTH, device="cuda"), torch.nn.GELU()]
    return torch.nn.Sequential(*layers)


def training_step(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step(batch):
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def run_steps(step):
    """Runs each step in an NVTX range, and says what PyTorch itself knows of the run."""

    def in_range():
        with torch.cuda.nvtx.range("step"):
            return step()

    value, loop_ns = says.repeat(in_range, STEPS, torch.cuda.synchronize)
    says.say("regions/step/calls", STEPS)
    # Libraries may reserve more, outside PyTorch's allocator.
    says.say("least/totals/peak_bytes", torch.cuda.max_memory_reserved())
    says.finish(value, loop_ns)
