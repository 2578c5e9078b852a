"""gpuprof beside torch.profiler: each must count the same kernels, undisturbed by the other."""

import json
import tempfile

import says
import torch
from torch_model import ROWS, STEPS, WIDTH, new_model

model = new_model()
batch = torch.randn(ROWS, WIDTH, device="cuda")
kinds = torch.profiler.ProfilerActivity

# With no backward pass, every kernel comes from this thread, and so from inside its range.
with torch.no_grad():
    model(batch)
    torch.cuda.synchronize()
    profiler = torch.profiler.profile(activities=[kinds.CPU, kinds.CUDA])
    with profiler, torch.cuda.nvtx.range("profiled"):
        _, loop_ns = says.repeat(lambda: model(batch), STEPS, torch.cuda.synchronize)

with tempfile.TemporaryDirectory() as folder:
    profiler.export_chrome_trace(f"{folder}/trace.json")
    with open(f"{folder}/trace.json") as trace:
        kernels = sum(event.get("cat") == "kernel" for event in json.load(trace)["traceEvents"])
if kernels:
    says.say("regions/profiled/launches", kernels)
else:
    says.say("unfit", "torch.profiler saw no kernel")
says.say("result", kernels)
says.say("loop_ns", loop_ns)
