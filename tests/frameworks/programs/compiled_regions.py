"""gpuprof.region inside and around code that torch.compile must keep as one graph."""

import gpuprof
import torch


@gpuprof.region("traced function")
def double(tensor):
    return tensor * 2


@gpuprof.region("traced generator")
def parts(tensor):
    yield tensor


@gpuprof.region("step")
@torch.compile(fullgraph=True, backend="eager")
def step(tensor):
    with gpuprof.region("traced block"):
        return double(*parts(tensor)) + 1


@gpuprof.region("broken step")
@torch.compile(backend="eager")
def broken_step(tensor):
    with gpuprof.region("around a break"):
        tensor = tensor + 1
        torch._dynamo.graph_break()
        return tensor + 1


ones = torch.ones(8, device="cuda")
for _ in range(3):
    step(ones)
    broken_step(ones)

# More functions than one code object may be compiled for.
for number in range(torch._dynamo.config.recompile_limit + 1):
    function = gpuprof.region("traced")(eval(f"lambda tensor: tensor + {number}"))
    torch.compile(function, fullgraph=True, backend="eager")(ones)
