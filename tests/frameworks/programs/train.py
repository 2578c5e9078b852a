"""Trains a small transformer from a DataLoader. Flags add the usual mistakes."""

import argparse
import contextlib
import multiprocessing
import time
import zlib

import torch
from torch import nn
from torch.autograd.profiler import emit_nvtx
from torch.utils.data import DataLoader, Dataset

WORDS, WIDTH, LENGTH = 1000, 256, 128


def parse_arguments(words=None):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--steps", type=int, default=20)
    add("--warm-up", type=int, default=5, help="steps before torch.cuda.profiler.start()")
    add("--layers", type=int, default=2)
    add("--batch", type=int, default=16)
    add("--workers", type=int, default=2)
    add("--no-autocast", action="store_true")
    add("--no-ranges", action="store_true", help="no NVTX ranges")
    add("--emit-nvtx", action="store_true", help="an NVTX range around every operation")
    add("--no-pinning", action="store_true", help="copy batches from pageable memory")
    add("--extra-syncs", action="store_true", help="read each gradient's norm on the host")
    add("--leak", action="store_true", help="keep each step's output")
    add("--load-ms", type=float, default=0, help="a slow loader: the time to make one batch")
    add("--decode-ms", type=float, default=0, help="the same, but it computes meanwhile")
    return parser.parse_args(words)


class Sentences(Dataset):
    def __init__(self, options):
        self.count = options.steps * options.batch
        self.delay_s = options.load_ms / 1000 / options.batch
        self.decoding_s = options.decode_ms / 1000 / options.batch

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        time.sleep(self.delay_s)
        until = time.monotonic() + self.decoding_s
        while time.monotonic() < until:
            zlib.compress(bytes(100_000))
        words = (torch.arange(LENGTH + 1) + index) % WORDS
        return words[:-1], words[1:]


class Trainer:
    def __init__(self, options):
        self.options = options
        layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True)
        encoder = nn.TransformerEncoder(layer, options.layers)
        self.model = nn.Sequential(nn.Embedding(WORDS, WIDTH), encoder, nn.Linear(WIDTH, WORDS))
        self.model.cuda()
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        self.scaler = torch.amp.GradScaler(enabled=not options.no_autocast)
        self.kept = []

    def range(self, name):
        return contextlib.nullcontext() if self.options.no_ranges else torch.cuda.nvtx.range(name)

    def step(self, words, targets):
        words, targets = words.cuda(non_blocking=True), targets.cuda(non_blocking=True)
        with self.range("forward"), torch.autocast("cuda", enabled=not self.options.no_autocast):
            scores = self.model(words)
            loss = nn.functional.cross_entropy(scores.flatten(0, 1), targets.flatten())
        with self.range("backward"):
            self.scaler.scale(loss).backward()
        with self.range("optimizer"):
            if self.options.extra_syncs:
                for parameter in self.model.parameters():
                    parameter.grad.norm().item()
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.optimizer.zero_grad()
        if self.options.leak:
            self.kept.append(scores)
        return loss.item()


def main():
    options = parse_arguments()
    trainer = Trainer(options)
    loader = DataLoader(
        Sentences(options),
        options.batch,
        num_workers=options.workers,
        pin_memory=not options.no_pinning,
    )
    for number, batch in enumerate(loader):
        if number == options.warm_up:
            print("workers", len(multiprocessing.active_children()))
            torch.cuda.profiler.start()
        with trainer.range(f"step {number}"), emit_nvtx(options.emit_nvtx):
            trainer.step(*batch)
    torch.cuda.profiler.stop()
    print("parameters", len(list(trainer.model.parameters())))
    print("tensor_peak_bytes", torch.cuda.max_memory_allocated())
    print("reserved_peak_bytes", torch.cuda.max_memory_reserved())


if __name__ == "__main__":
    main()
