"""Takes as many steps as each line of input says. Answers with CPU ns a step, and its pid."""

import contextlib
import itertools
import os
import sys
import time

import torch
import train


def main():
    uses_torch_profiler = sys.argv[1:] == ["torch.profiler"]
    # With so little work in each kernel, the GPU is never what the step waits for.
    options = train.parse_arguments(["--layers=6", "--batch=1"])
    trainer = train.Trainer(options)
    batch = [each[None].pin_memory() for each in train.Sentences(options)[0]]
    numbers = itertools.count()
    for line in sys.stdin:
        count = int(line)
        profiler = contextlib.nullcontext()
        if uses_torch_profiler:
            profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])
        with profiler:
            start_ns = time.process_time_ns()
            for number in itertools.islice(numbers, count):
                with trainer.range(f"step {number}"):
                    trainer.step(*batch)
            ns = time.process_time_ns() - start_ns
        if uses_torch_profiler and not profiler.profiler.kineto_results.events():
            sys.exit("torch.profiler recorded nothing")
        print(ns / count, os.getpid(), flush=True)


if __name__ == "__main__":
    main()
