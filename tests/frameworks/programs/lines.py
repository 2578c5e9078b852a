"""Syncs, allocates on autograd's thread and waits for loaders. Prints what PyTorch says of it."""

import json
import sys
import threading
import time
import warnings
from collections import Counter

import torch
from torch.utils.data import DataLoader, Dataset

BATCHES, LOAD_S = 5, 0.06
syncs, allocations = Counter(), Counter()


def count_sync(message, *_):
    """PyTorch names the innermost frame, which may be one of its own."""
    frame = sys._getframe(1)
    while frame.f_code.co_filename != __file__:
        frame = frame.f_back
    syncs[frame.f_lineno] += "called a synchronizing CUDA operation" in str(message)


class Checked(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return x * 2

    @staticmethod
    def backward(_, gradient):
        gradient.sum().item()  # custom
        return gradient * 2


def log_gradient(gradient):
    gradient.norm().item()  # hook


def sync_in_many_ways():
    x = torch.zeros(8).cuda()  # cuda
    for _ in range(3):
        x.sum().item()  # item
    x.cpu(), x.tolist()  # cpu
    x.nonzero()  # nonzero
    print(x, file=sys.stderr)  # print
    if x.any():  # bool
        pass
    x[x > 0]  # mask
    weights = torch.zeros(8, device="cuda", requires_grad=True)
    weights.register_hook(log_gradient)
    Checked.apply(weights).sum().backward()


def forward():
    """This loss's backward pass syncs and allocates, with no Python of its own."""
    loss = (torch.zeros(1 << 22, requires_grad=True).cuda() * 2).sum()
    gradient = torch.ones_like(loss)
    torch.cuda.empty_cache()
    return loss, gradient


def count_allocations(function, line):
    before = torch.cuda.memory_stats()["num_device_alloc"]
    function()
    allocations[line] += torch.cuda.memory_stats()["num_device_alloc"] - before


def backward_here(loss, gradient):
    loss.backward(gradient)  # main backward


def backward_there(loss, gradient):
    loss.backward(gradient)  # thread backward


def backward_on_two_threads():
    pair = forward()
    count_allocations(lambda: backward_here(*pair), "main backward")
    thread = threading.Thread(target=backward_there, args=forward())
    count_allocations(lambda: (thread.start(), thread.join()), "thread backward")


class Slow(Dataset):
    def __len__(self):
        return BATCHES

    def __getitem__(self, _):
        time.sleep(LOAD_S)  # reading
        return torch.zeros(1024)


def load():
    for batch in DataLoader(Slow(), num_workers=1, pin_memory=True):  # pinned loop
        batch.cuda(non_blocking=True).sum().item()  # pinned step
    for batch in DataLoader(Slow(), num_workers=1):  # workers loop
        batch.cuda().sum().item()  # workers step
    for batch in DataLoader(Slow()):
        batch.cuda().sum().item()  # alone step


warnings.simplefilter("always")
warnings.showwarning = count_sync
torch.cuda.set_sync_debug_mode("warn")
sync_in_many_ways()
backward_on_two_threads()
load()
print(json.dumps({"syncs": list((+syncs).items()), "allocations": allocations}))
